/** `run --max-refusal-rate`: each requested model's share of runs with a refusal, counted as `scan` counts it. */

import type { Run } from "../../probes/reports/runs.ts";
import { type Rates, ratesByModel } from "../../probes/reports/tally.ts";
import { plural } from "../../probes/util/text.ts";
import { percent } from "../render/format.ts";

export const DEFAULT_MIN_RUNS = 20;

export interface Judgement {
  lines: string[];
  exitCode?: 1 | 3;
}

export class RefusalLimit {
  /** Says which model went over the limit first. */
  exceeded?: string;
  /** Whether each counted run had a refusal. */
  private readonly counted = new Map<string, boolean>();
  private readonly models = new Map<string | null, { count: number; of: number }>();

  constructor(
    private readonly rate: number,
    private readonly minRuns: number,
  ) {}

  has(runId: string): boolean {
    return this.counted.has(runId);
  }

  /** Takes a run as it goes on, to stop the command in time. It counts from its first answer or refusal. */
  take(id: string, { requestedModel: key, refused, verdict }: Run): void {
    if (verdict === "no-answer") return;
    const counts = this.models.get(key) ?? { count: 0, of: 0 };
    const earlier = this.counted.get(id);
    if (earlier === undefined) counts.of++;
    if (refused && !earlier) counts.count++;
    this.counted.set(id, refused || earlier === true);
    this.models.set(key, counts);
    if (counts.of >= this.minRuns && counts.count / counts.of > this.rate) this.exceeded ??= this.describe(key, counts);
  }

  /** At the end, any number of runs is judged. */
  judge(runs: readonly Run[]): Judgement {
    if (this.exceeded) return { lines: [`FAIL: ${this.exceeded}.`], exitCode: 1 };
    const models = ratesByModel(runs).filter(({ refused }) => refused.of > 0);
    if (models.length === 0)
      return { lines: ["No run was counted, so the refusal limit checked nothing."], exitCode: 3 };
    const isOver = ({ refused }: Rates): boolean => refused.rate > this.rate;
    const lines = models.map((it) => `${isOver(it) ? "FAIL: " : ""}${this.describe(it.key, it.refused)}.`);
    return { lines, exitCode: models.some(isOver) ? 1 : undefined };
  }

  private describe(model: string | null, { count, of }: { count: number; of: number }): string {
    const share = `${count} of ${plural(of, "run")} (${percent(count / of)})`;
    const standing = `${count / of > this.rate ? "above" : "within"} the limit of ${percent(this.rate)}`;
    return `${model ?? "An unnamed model"} had a refusal in ${share}, ${standing}`;
  }
}
