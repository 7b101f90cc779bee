import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The fixtures are stamped long ago, and stand for live sessions. */
const env = { SWAPWATCH_HISTORY_AFTER_DAYS: "Infinity" };
/** Real clients and servers can stall on a shared machine. The report marks a test that needed its second try. */
const retry = process.env.CI ? 1 : 0;

/** In a new checkout Vitest runs the largest files first. These are small but slow, and would leave a core idle at the end. */
const SLOW = /\/(equals-scan|faults|usage|settings-reload|moved-node)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = (file: TestSpecification): number => Number(SLOW.test(file.moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    // Most tests wait for a process or a timer, so more workers than cores pay off.
    maxWorkers: Math.max(4, availableParallelism()),
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        test: {
          name: "unit",
          env,
          include: ["test/**/*.test.ts"],
          exclude: ["test/system/**"],
          testTimeout: 60_000,
          // Loading the source again for each file would be a fifth of the run.
          isolate: false,
          unstubEnvs: true,
          restoreMocks: true,
        },
      },
      // These need real clients and servers. One that is missing fails its test: nothing is skipped.
      {
        test: {
          name: "system",
          env,
          retry,
          include: ["test/system/**/*.test.ts"],
          testTimeout: 180_000,
          hookTimeout: 600_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
