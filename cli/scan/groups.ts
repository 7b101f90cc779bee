/** `--group-by`: runs by the pattern's first capture, and by its first two. */

import type { Run } from "../../probes/reports/runs.ts";
import { tally } from "../../probes/reports/tally.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { compareText } from "../../probes/util/text.ts";
import { matchRun } from "./expected-models.ts";
import type { GroupedRun, Report } from "./report.ts";

export function withGroup(run: Run, pattern: RegExp | undefined): GroupedRun {
  const match = pattern && matchRun(pattern, run.files, run.name);
  return { ...run, group: match ? (match[1] ?? match[0]) : null, subgroup: match?.[2] ?? null };
}

export function tallySubgroups(runs: readonly GroupedRun[]): Report["subgroups"] {
  const matched = runs.filter(({ subgroup }) => subgroup !== null);
  return [...groupBy(matched, ({ group, subgroup }) => JSON.stringify([group, subgroup])).values()]
    .map((cell) => ({
      group: cell[0]?.group ?? "",
      subgroup: cell[0]?.subgroup ?? "",
      ...tally(cell),
      usable: cell.filter(({ usable }) => usable).length,
    }))
    .sort((a, b) => compareText(a.group, b.group) || compareText(a.subgroup, b.subgroup));
}
