import { type Command, Option } from "commander";
import { UserError } from "../../probes/util/errors.ts";
import { plural, size } from "../../probes/util/text.ts";
import { csvOption, examples, fraction, repeated, wholeNumber } from "../options.ts";
import { jsonPieces, note, printJson, printLines, printPieces, progressLine } from "../output.ts";
import { shortPath } from "../render/format.ts";
import { cellsToRunAgain } from "../render/plan.ts";
import { renderReport } from "../render/scan-report.ts";
import { checkManifestTarget, verifyManifest, writeManifest } from "../scan/manifest.ts";
import { scan } from "../scan/scan.ts";
import type { ScanOptions } from "../scan/scan-options.ts";
import { loadSettings } from "../settings.ts";

interface ScanCommandOptions
  extends Pick<
    ScanOptions,
    "expect" | "expectRuns" | "include" | "exclude" | "maxRefusalRate" | "allowRefusals" | "blind"
  > {
  plan?: string;
  rerun?: boolean;
  groupBy?: string;
  manifest?: string;
  verify?: string;
  all?: boolean;
  json?: boolean;
  csv?: boolean;
}

async function verify(manifest: string, json: boolean): Promise<void> {
  const result = await verifyManifest(manifest);
  const differences = (["added", "changed", "gone"] as const).flatMap((change) =>
    result[change].map((file) => `${change.padEnd(8)}${shortPath(file)}`),
  );
  process.exitCode = differences.length > 0 ? 1 : 0;
  if (json) printJson(result);
  else
    printLines([
      `${plural(result.unchanged, "file")} unchanged${differences.length > 0 ? `, ${plural(differences.length, "difference")}:` : "; none added, changed or gone."}`,
      ...differences,
    ]);
}

async function scanCommand(paths: string[], given: ScanCommandOptions): Promise<void> {
  const { verify: toVerify, manifest, all = false, json = false, csv, rerun, ...options } = given;
  if (toVerify !== undefined) {
    if (paths.length > 0) throw new UserError("--verify takes no paths; the manifest names them.");
    return verify(toVerify, json);
  }
  if (paths.length === 0)
    throw new UserError('Give the files or folders to scan, as in "swapwatch scan ~/.claude/projects".');
  if (rerun && options.plan === undefined) throw new UserError("--rerun needs the study's plan; add --plan FILE.");
  if (manifest !== undefined) checkManifestTarget(manifest);
  const progress = progressLine();
  const report = await scan(paths, {
    ...options,
    hashes: manifest !== undefined,
    settings: await loadSettings(),
    onProgress(read, inAll) {
      progress.update(`Reading: ${size(read)} of ${size(inAll)}`);
    },
  }).finally(progress.clear);
  if (manifest !== undefined) writeManifest(manifest, report);
  process.exitCode = report.exitCode;
  if (json) await printPieces(jsonPieces(report));
  else if (rerun) await printPieces(cellsToRunAgain(report));
  else if (csv) {
    const { runsCsv } = await import("../render/runs-csv.ts");
    await printPieces(runsCsv(report));
    if (!report.coverage.complete)
      note("swapwatch: Not all could be read, so runs may be missing; scan without --csv to see why.");
  } else printLines(renderReport(report, all));
}

export function define(command: Command): void {
  command
    .argument("[path...]", "transcripts, saved runs, journals, or folders and archives of them; - is standard input")
    .option(
      "--expect <model>",
      "the model that the runs were meant to use, or REGEX=MODEL for some files (repeatable)",
      repeated,
    )
    .option("--expect-runs <n>", "how many runs there should be", wholeNumber())
    .option("--include <glob>", "read only the files that match (repeatable)", repeated)
    .option("--exclude <glob>", "skip the files that match (repeatable)", repeated)
    .option("--group-by <regex>", "tally runs by one or two captures in each file's path")
    .option("--max-refusal-rate <rate>", "fail when a requested model's refusal rate is above this", fraction)
    .option("--allow-refusals", "let refusals within --max-refusal-rate exit 0")
    .option("--plan <file>", "check the runs against a study's grid of cells")
    .addOption(
      new Option("--rerun", "print only the plan's cells to run again, one to a line").conflicts(["json", "csv"]),
    )
    .option("--blind", "name no model")
    .option("--manifest <file>", "write each file's SHA-256 here")
    .addOption(
      new Option("--verify <file>", "report files added, changed or gone since this manifest").conflicts([
        "manifest",
        "csv",
      ]),
    )
    .option("--all", "shorten no list")
    .option("--json", "print the report as JSON")
    .addOption(csvOption("with a row for each run"))
    .addHelpText(
      "after",
      examples("scan ~/.claude/projects", "scan runs/ --expect claude-fable-5 --group-by 'case-(\\d+)'"),
    )
    .addHelpText(
      "after",
      "\nExits 0 when all is as requested, 1 on a warning or an exceeded limit,\n3 when something is unread or unverified, and 2 on wrong usage.",
    )
    .action(scanCommand);
}
