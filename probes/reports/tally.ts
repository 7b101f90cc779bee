/** Counts over runs, with the uncertainty of each proportion. */

import { countBy, groupBy } from "../util/collections.ts";
import { compareText } from "../util/text.ts";
import type { Answers, Verdict } from "./answers.ts";

export interface Tally {
  runs: number;
  refused: number;
  verdicts: Partial<Record<Verdict, number>>;
}

export interface Proportion {
  count: number;
  of: number;
  rate: number;
  /** The Wilson 95% interval, which treats runs as independent. */
  interval: [low: number, high: number];
}

/** Runs with any answer text from another model, out of those not `unverified`; and runs with any refusal, out of those not `no-answer`. */
export interface Rates {
  key: string | null;
  otherModel: Proportion;
  refused: Proportion;
}

const Z_95 = 1.959964;

export function proportion(count: number, of: number): Proportion {
  if (of === 0) return { count, of, rate: 0, interval: [0, 1] };
  const rate = count / of;
  const pull = Z_95 ** 2 / of;
  const centre = (rate + pull / 2) / (1 + pull);
  const margin = Math.sqrt(pull * rate * (1 - rate) + pull ** 2 / 4) / (1 + pull);
  return { count, of, rate, interval: [count === 0 ? 0 : centre - margin, count === of ? 1 : centre + margin] };
}

type Counted = Pick<Answers, "refused" | "verdict">;

export function tally(runs: readonly Counted[]): Tally {
  return {
    runs: runs.length,
    refused: runs.filter((run) => run.refused).length,
    verdicts: countBy(runs, (run) => run.verdict),
  };
}

export function ratesOf(key: string | null, { runs, refused, verdicts }: Tally): Rates {
  const otherModel = (verdicts.substituted ?? 0) + (verdicts.mixed ?? 0);
  return {
    key,
    otherModel: proportion(otherModel, runs - (verdicts.unverified ?? 0)),
    // Runs that only met errors would lower the rate.
    refused: proportion(refused, runs - (verdicts["no-answer"] ?? 0)),
  };
}

export function tallyBy<Run extends Counted, Key extends string | null>(
  runs: readonly Run[],
  keyOf: (run: Run) => Key,
): (Tally & { key: Key })[] {
  return [...groupBy(runs, keyOf)]
    .map(([key, group]) => ({ key, ...tally(group) }))
    .sort((a, b) => compareText(a.key ?? "", b.key ?? ""));
}

export function ratesByModel(runs: readonly (Counted & Pick<Answers, "requestedModel">)[]): Rates[] {
  return tallyBy(runs, (run) => run.requestedModel).map((group) => ratesOf(group.key, group));
}
