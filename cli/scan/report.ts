/** What `scan --json` prints. docs/report.schema.json describes the same. */

import type { Run } from "../../probes/reports/runs.ts";
import type { SessionReport } from "../../probes/reports/session-report.ts";
import type { Rates, Tally } from "../../probes/reports/tally.ts";

export interface Problem {
  file: string;
  line: number | null;
  reason: string;
}

export interface Coverage {
  /** False when any bytes were discarded, but for blank lines and plain stderr text, or when model output gave no run. */
  complete: boolean;
  folders: { path: string; files: number; bytes: number }[];
  problems: Problem[];
  /** Files that are no run, such as notes and logs. Those that were read have a hash, when hashes were asked for. */
  skipped: { file: string; reason: string; sha256?: string }[];
  /** Sessions that were still being written. */
  inProgress: string[];
  /** Records in no known format, within files that were read. */
  unrecognisedRecords: number;
}

export interface GroupedRun extends Run {
  /** The first and second captures of `--group-by`. */
  group: string | null;
  subgroup: string | null;
}

/** A cell of a study's plan that does not have the usable runs that it should. */
export interface OpenCell {
  /** Its value on each axis. */
  cell: Record<string, string>;
  path: string;
  model: string | null;
  problem: "missing" | "unusable" | "repeated";
  runs: string[];
  unusableBecause: Run["unusableBecause"];
  runAgain: boolean;
}

export interface PlanReport {
  cells: number;
  open: OpenCell[];
  /** The runs that are in no cell. */
  unplanned: string[];
}

export interface Report {
  schema: 1;
  tool: { name: string; version: string };
  startedAt: string;
  finishedAt: string;
  arguments: {
    paths: string[];
    /** The first of `expectations`. */
    expect: string | null;
    expectations: string[];
    expectRuns: number | null;
    include: string[];
    exclude: string[];
    groupBy: string | null;
    maxRefusalRate: number | null;
    allowRefusals: boolean;
    plan: string | null;
    blind: boolean;
    settingsFile: string | null;
  };
  coverage: Coverage;
  summary: Tally;
  groups: (Tally & { key: string })[];
  /** By the first two captures of `--group-by`. */
  subgroups: (Tally & { group: string; subgroup: string; usable: number })[];
  /** Runs whose files `--group-by` does not match. */
  ungrouped: number;
  rates: { overall: Rates; byRequestedModel: Rates[]; byGroup: Rates[] };
  /** The requested models whose refusal rate is above `--max-refusal-rate`. */
  refusalLimitExceeded: (string | null)[];
  exitCode: 0 | 1 | 3;
  sessions: SessionReport[];
  /** What the summary, the groups and the rates count. */
  runs: GroupedRun[];
  /** What the proxy saw beside saved runs, and no file holds. */
  unsaved: Run[];
  plan: PlanReport | null;
  /** Only when hashes were asked for. */
  files?: { path: string; bytes: number; sha256: string }[];
}
