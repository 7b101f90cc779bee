/** Says what a scan read and what it could not. A file that should be a run and is not still counts as one. */

import { basename, dirname, extname } from "node:path";
import { HARBOR_SIDE_FILE } from "../../probes/harnesses/harbor.ts";
import { isHeadless } from "../../probes/jsonl/file-decoder.ts";
import { groupBy, sumOf } from "../../probes/util/collections.ts";
import type { Inputs } from "./find-inputs.ts";
import { enclosing, runsFolderOf } from "./folder-plans.ts";
import { isHarnessFile } from "./journal-evidence.ts";
import type { FileSummary } from "./read-input.ts";
import type { Coverage, Problem } from "./report.ts";

const RUN_FILE = /\.(jsonl|ndjson|json)(\.gz|\.zst)?$/;
const TRANSCRIPT_ENDING = /\.jsonl(\.gz|\.zst)?$/;
const ARCHIVE_FILE = /\.(zip|eval|tar|tgz|tzst|7z|rar|xz|bz2|br|lz4|lzma|tar\.\w+)$/i;
/** Stderr captures and the client's own side files are often empty. */
const NO_RUN_FILE = /^(agent-|journal\.|history\.)|(^|[^a-z])(std)?err(ors?)?([^a-z]|$)/i;
/** Endings that all kinds of files have. */
const COMMON_ENDING = /^(\.txt|\.log|\.md|)$/i;
const NOTES_FILE =
  /^(licen[cs]e|copying|notice|readme|notes?|changelog|requirements|rewards?|prompts?|rubric|commands?|return-code|exception|trial|job|harness|debug)(?![a-z])/i;

export const UNKNOWN_FORMAT = "it looks like model output, in an unknown format";

export interface CoverageResult {
  coverage: Coverage;
  /** Files that should have held a run, and gave no session. */
  lostRuns: string[];
}

export function isOutput({ format }: FileSummary): boolean {
  return isHeadless(format) || isHarnessFile({ format });
}

/** `run-7.txt` and `run-12.txt` have one shape. */
function shapeOf(file: string): string {
  return basename(file).replace(/\d+/g, "0");
}

/** Harnesses name their files freely, so the readable runs show what a run's file is called. */
class RunNames {
  private readonly shapes: Set<string>;
  private readonly endings: Set<string>;
  private readonly trials: Set<string>;
  /** Claude Code keeps a session's other files in a folder named as its transcript. */
  private readonly sessionFolders: Set<string>;

  constructor(readings: readonly FileSummary[]) {
    const outputs = readings.filter((it) => isOutput(it) && it.hasRuns).map(({ input }) => input.path);
    const withRuns = readings.filter(({ hasRuns }) => hasRuns).map(({ input }) => input.path.replaceAll("\\", "/"));
    this.shapes = new Set(outputs.map(shapeOf));
    this.endings = new Set(outputs.map(RunNames.endingOf));
    const transcripts = readings.filter((it) => it.hasRuns && !isOutput(it) && TRANSCRIPT_ENDING.test(it.input.path));
    this.sessionFolders = new Set(
      transcripts.map(({ input }) => input.path.replaceAll("\\", "/").replace(TRANSCRIPT_ENDING, "/")),
    );
    this.trials = new Set([
      ...withRuns.flatMap((file) => /^(|.*\/)agent\//.exec(file)?.[1] ?? []),
      ...readings.flatMap(({ plans }) => plans.map(({ folder }) => folder.replaceAll("\\", "/"))),
    ]);
  }

  /** A common ending says something only within one folder. */
  private static endingOf(file: string): string {
    return COMMON_ENDING.test(extname(file)) ? `${dirname(file)} ${extname(file)}` : extname(file);
  }

  private isSideFile(file: string): boolean {
    const match = HARBOR_SIDE_FILE.exec(file);
    return match !== null && this.trials.has(`${file.slice(0, match.index)}${match[1]}`.replaceAll("\\", "/"));
  }

  belongsToRun(file: string): boolean {
    return this.isSideFile(file) || enclosing(file, this.sessionFolders) !== undefined;
  }

  isNamedLikeRuns(file: string): boolean {
    return this.shapes.has(shapeOf(file)) && !this.isSideFile(file);
  }

  mayBeRun(file: string): boolean {
    if (this.isNamedLikeRuns(file)) return true;
    if (NO_RUN_FILE.test(basename(file)) || this.isSideFile(file)) return false;
    if (RUN_FILE.test(file)) return true;
    return extname(file) !== "" && this.endings.has(RunNames.endingOf(file)) && !NOTES_FILE.test(basename(file));
  }
}

function whyNoRun({ failure, parseErrors, unrecognised, unknownOutputAt, input }: FileSummary): string {
  if (failure) return `it could not be read (${failure})`;
  if (ARCHIVE_FILE.test(input.path)) return "it is named like an archive, and could not be opened as a zip or a tar";
  if (unknownOutputAt !== undefined) return UNKNOWN_FORMAT;
  if (unrecognised > 0) return "it holds JSON, in an unknown format";
  return parseErrors.length > 0 ? "it holds no whole record" : "it is empty";
}

function problemsIn(reading: FileSummary): Problem[] {
  const { input, failure, cutOff, lines, unknownOutputAt } = reading;
  const problems = [
    ...reading.parseErrors,
    failure && { line: null, reason: `it could not be read to its end (${failure})` },
    cutOff.size > 0 && { line: lines, reason: "the output ends before its result: the run was cut off" },
    unknownOutputAt !== undefined && { line: unknownOutputAt, reason: UNKNOWN_FORMAT },
  ];
  return problems.flatMap((it) => (it ? [{ file: input.path, line: it.line, reason: it.reason }] : []));
}

/** Only output can have stderr mixed in. Stray text in a transcript is damage. */
function lostBytes(reading: FileSummary): boolean {
  return (
    reading.failure !== undefined ||
    reading.parseErrors.some(({ lost }) => lost === "bytes" || (lost === "text" && !isOutput(reading)))
  );
}

/** What to make of a file in which no known format was found. `unread`: it may hold any number of runs. */
function classify(reading: FileSummary, names: RunNames): "lost-run" | "unread" | "skipped" {
  const { path: file, named } = reading.input;
  if (reading.isExcluded || (reading.isOwnReport && !named)) return "skipped";
  const isWholeJson = reading.unrecognised > 0 && !reading.parseErrors.some(({ lost }) => lost === "bytes");
  if (named || names.isNamedLikeRuns(file) || (names.mayBeRun(file) && !isWholeJson)) return "lost-run";
  const isUnknownOutput = reading.unknownOutputAt !== undefined && !names.belongsToRun(file);
  const isDamagedAgent = lostBytes(reading) && basename(file).startsWith("agent-");
  return reading.failure || isUnknownOutput || isDamagedAgent || ARCHIVE_FILE.test(file) ? "unread" : "skipped";
}

function whySkipped({ isExcluded, bytes }: FileSummary): string {
  if (isExcluded) return "it is excluded";
  return bytes === 0 ? "it is empty" : "it holds no client's records";
}

export function measureCoverage(inputs: Inputs, readings: readonly FileSummary[]): CoverageResult {
  const names = new RunNames(readings);
  const problems: Problem[] = inputs.unreadable.map(({ file, reason }) => ({
    file,
    line: null,
    reason: `it could not be read (${reason})`,
  }));
  const lostRuns = inputs.unreadable.map(({ file }) => file).filter((file) => names.mayBeRun(file));
  const skipped: Coverage["skipped"] = [...inputs.skipped];
  const read: FileSummary[] = [];
  let complete = inputs.unreadable.length === 0;
  for (const reading of readings) {
    const { input, sha256, format, isArchive, unknownOutputAt, parseErrors } = reading;
    // A format can claim a harness's wrapper by a field or two, and find nothing in it.
    const isKnown = format && (reading.hasRuns || reading.plans.length > 0 || !names.isNamedLikeRuns(input.path));
    if (isKnown || isArchive) {
      problems.push(...problemsIn(reading));
      complete &&= !lostBytes(reading) && unknownOutputAt === undefined;
    } else {
      const kind = classify(reading, names);
      if (kind === "skipped") {
        skipped.push({ file: input.path, reason: whySkipped(reading), ...(sha256 && { sha256 }) });
        continue;
      }
      problems.push({
        file: input.path,
        line: unknownOutputAt ?? parseErrors[0]?.line ?? null,
        reason: whyNoRun(reading),
      });
      if (kind === "lost-run") lostRuns.push(input.path);
      complete &&= kind === "lost-run" && !lostBytes(reading) && reading.unrecognised === 0;
    }
    if (!reading.isMember) read.push(reading);
  }
  const folders = [...groupBy(read, (reading) => dirname(reading.input.path))].map(([path, files]) => ({
    path,
    files: files.length,
    bytes: sumOf(files, (file) => file.bytes),
  }));
  const unrecognisedRecords = sumOf(read, (reading) => reading.unrecognised);
  // A plan counts the runs that its folder lacks.
  const planned = new Set(readings.flatMap(({ plans }) => plans.map(runsFolderOf)));
  const unplanned = lostRuns.filter((file) => enclosing(file, planned) === undefined);
  complete &&= unplanned.length === lostRuns.length;
  return {
    coverage: { complete, folders, problems, skipped, inProgress: [], unrecognisedRecords },
    lostRuns: unplanned,
  };
}
