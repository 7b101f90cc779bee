/** `scan` and `effects` beside ccusage, which reads the same files for their token counts. */

import { join } from "node:path";
import { installPackage } from "../test/support/clients.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import { Author, type Corpus, writeCorpus } from "./corpus.ts";
import {
  inSandbox,
  memoryMb,
  millis,
  seconds,
  swapwatch,
  type Timed,
  timeCommands,
  untilHistoryIsRead,
} from "./measure.ts";

function ccusage(box: Sandbox): Timed {
  const program = join(installPackage("ccusage", "20.0.24"), ".bin/ccusage");
  return {
    program,
    args: ["claude", "daily", "--offline", "--json"],
    env: { CLAUDE_CONFIG_DIR: join(box.home, ".claude") },
  };
}

export function writeHistory(projects: string, megabytes: number, largeResults: number): Corpus {
  return writeCorpus(projects, new Author(7, { largeResults }), 20, ({ bytes }) => bytes >= megabytes * 1e6);
}

async function measure(box: Sandbox, megabytes: number, largeResults: number): Promise<string[]> {
  const { files, calls } = writeHistory(box.projects, megabytes, largeResults);
  const name = `${megabytes} MB, ${largeResults * 100}% large results (${files} files, ${calls} calls)`;
  const [scan = 0, peer = 0] = timeCommands(box, [swapwatch("scan", "--json", box.projects), ccusage(box)]);

  const start = performance.now();
  const daemon = await box.startDaemon();
  await untilHistoryIsRead(daemon);
  const backfill = `${seconds(performance.now() - start)}, peak ${memoryMb(daemon.pid, "VmHWM").toFixed(0)} MB`;
  await daemon.stop();
  const [effects = 0] = timeCommands(box, [swapwatch("effects")]);
  return [
    name,
    `  scan ${seconds(scan)}, ccusage ${seconds(peer)}: ${(scan / peer).toFixed(2)} times its time`,
    `  the daemon's backfill ${backfill}`,
    `  effects once stored ${millis(effects)}: ${(peer / effects).toFixed(1)} times as fast as ccusage`,
  ];
}

export async function benchScan(): Promise<string[]> {
  const lines: string[] = [];
  for (const [megabytes, share] of [
    [1000, 0.3],
    [100, 0.3],
    [250, 0.02],
  ] as const)
    lines.push(...(await inSandbox((box) => measure(box, megabytes, share))));
  return lines;
}
