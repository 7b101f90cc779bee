/** Beside saved runs, a run that only a journal has is one that the harness lost, overwrote or tried again. */

import type { Run } from "../../probes/reports/runs.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { plural } from "../../probes/util/text.ts";
import { isOutput } from "./coverage.ts";
import type { FileSummary } from "./read-input.ts";
import type { Problem } from "./report.ts";

/** Only journals were read, though another path was given: the harness saved nothing there. */
function isBesideEmptyFolder(files: readonly FileSummary[], paths: readonly string[]): boolean {
  return files.length < new Set(paths).size && files.every(({ input, format }) => input.named && format === "journal");
}

/** An attempt that only met errors gave nothing to save. */
export function findUnsaved(
  runs: Run[],
  files: readonly FileSummary[],
  paths: readonly string[],
): { saved: Run[]; unsaved: Run[] } {
  const hasOutput = files.some((file) => file.hasRuns && isOutput(file));
  if (!hasOutput && !isBesideEmptyFolder(files, paths)) return { saved: runs, unsaved: [] };
  const journals = new Set(files.filter(({ format }) => format === "journal").map(({ input }) => input.path));
  const isSaved = (run: Run): boolean => run.files.some((file) => !journals.has(file));
  return { saved: runs.filter(isSaved), unsaved: runs.filter((run) => !isSaved(run) && run.verdict !== "no-answer") };
}

export function describeUnsaved(unsaved: readonly Run[]): Problem[] {
  return [...groupBy(unsaved, ({ files }) => files[0] ?? "")].map(([file, runs]) => {
    const refused = runs.filter((run) => run.refused).length;
    const share = refused > 0 ? `, ${refused} with a refusal` : "";
    const reason = `it has ${plural(runs.length, "run")} that no saved file holds${share}: lost, overwritten, or an earlier job's`;
    return { file, line: null, reason };
  });
}
