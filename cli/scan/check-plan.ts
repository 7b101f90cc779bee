/** Holds a study's runs against its plan. */

import type { Run } from "../../probes/reports/runs.ts";
import { groupBy, unique } from "../../probes/util/collections.ts";
import { matchRun } from "./expected-models.ts";
import type { OpenCell, PlanReport } from "./report.ts";
import { type Axis, modelOf, pathOf, patternOf, type StudyPlan } from "./study-plan.ts";

function* cellsOf([axis, ...others]: readonly Axis[]): Generator<string[]> {
  if (!axis) yield [];
  else for (const value of axis.values) for (const rest of cellsOf(others)) yield [value, ...rest];
}

function problemOf(runs: readonly Run[], planned: number): OpenCell["problem"] | undefined {
  if (runs.length !== planned) return runs.length < planned ? "missing" : "repeated";
  return runs.every(({ usable }) => usable) ? undefined : "unusable";
}

export function checkPlan(plan: StudyPlan, runs: readonly Run[]): PlanReport {
  const pattern = patternOf(plan);
  const byCell = groupBy(runs, ({ files, name }) => {
    const groups = matchRun(pattern, files, name)?.groups;
    return plan.axes.map((_, index) => groups?.[`a${index}`]).join("\n");
  });
  const open: OpenCell[] = [];
  let cells = 0;
  for (const values of cellsOf(plan.axes)) {
    const found = byCell.get(values.join("\n")) ?? [];
    byCell.delete(values.join("\n"));
    cells++;
    const problem = problemOf(found, plan.runs);
    if (!problem) continue;
    open.push({
      cell: Object.fromEntries(plan.axes.map(({ name }, index) => [name, values[index] ?? ""])),
      path: pathOf(plan, values),
      model: modelOf(plan, values),
      problem,
      runs: found.map(({ id }) => id),
      unusableBecause: unique(found.flatMap((run) => run.unusableBecause)),
      // A refusal is a result. To run it until it answers would bias the study.
      runAgain: problem !== "repeated" && !found.some(({ refused }) => refused),
    });
  }
  return { cells, open, unplanned: [...byCell.values()].flat().map(({ id }) => id) };
}
