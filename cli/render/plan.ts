/** A study against its plan: for people, and for a script that runs cells again. */

import { plural, sanitize, withCommas } from "../../probes/util/text.ts";
import type { OpenCell, Report } from "../scan/report.ts";
import { atMost } from "./table.ts";

function whatIsWrong({ problem, runs, unusableBecause }: OpenCell): string {
  const reasons = unusableBecause.join(", ");
  if (problem === "unusable") return `unusable: ${reasons}`;
  const count =
    problem === "repeated"
      ? `run ${runs.length} times`
      : runs.length > 0
        ? `only ${plural(runs.length, "run")}`
        : "missing";
  return reasons ? `${count} (${reasons})` : count;
}

export function planLines({ plan }: Report, placeOf: (run: string) => string, most: number): string[] {
  if (!plan) return [];
  const { cells, open, unplanned } = plan;
  const again = open.filter(({ runAgain }) => runAgain).length;
  return [
    `${withCommas(cells - open.length)} of ${plural(cells, "cell")} as planned.`,
    ...atMost(
      most,
      open.map((cell) => `${sanitize(cell.path)}  ${whatIsWrong(cell)}`),
    ),
    ...atMost(
      most,
      unplanned.map((run) => `${placeOf(run)}  in no cell`),
    ),
    ...(again > 0 ? [`--rerun lists the ${plural(again, "cell")} to run again.`] : []),
    ...(again < open.length ? ["A refused or repeated cell is not one to run again: that would bias the result."] : []),
  ];
}

/** Each axis's value, then the model, with tabs between. */
export function* cellsToRunAgain({ plan }: Report): Generator<string> {
  for (const { cell, model, runAgain } of plan?.open ?? [])
    if (runAgain) yield `${[...Object.values(cell), ...(model ? [sanitize(model)] : [])].join("\t")}\n`;
}
