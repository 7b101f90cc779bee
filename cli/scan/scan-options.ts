/** What a scan can be asked, checked before any file is read. */

import type { ProbeSettings } from "../../probes/settings.ts";
import { own } from "../../probes/util/collections.ts";
import { UserError } from "../../probes/util/errors.ts";
import type { Report } from "./report.ts";
import type { PlanInput } from "./study-plan.ts";

export interface ScanOptions {
  /** The model that the runs were meant to use. Each of several is a model, or `REGEX=MODEL` for the files that match. */
  expect?: string | readonly string[];
  /** How many runs there should be. */
  expectRuns?: number;
  /** Glob patterns for the files to read, and for those to skip. */
  include?: string | readonly string[];
  exclude?: string | readonly string[];
  /** Tallies runs by this pattern's first capture in their files' paths, and by its first two. */
  groupBy?: string | RegExp;
  /** From 0 to 1. The scan fails when any requested model's refusal rate is above it. */
  maxRefusalRate?: number;
  /** Refusals within `maxRefusalRate` do not fail the scan. Their runs stay unusable. */
  allowRefusals?: boolean;
  /** The study's grid, or the JSON file that has it. */
  plan?: string | PlanInput;
  /** Leaves out all that names a model. */
  blind?: boolean;
  /** Adds each file's SHA-256 to the report. */
  hashes?: boolean;
  settings?: Partial<ProbeSettings> & { file?: string | null };
  onProgress?: (bytesRead: number, bytesInAll: number) => void;
}

/** A caller in plain JavaScript has no compiler to catch a slip, and an ignored option would check nothing. */
const TYPES: Record<keyof ScanOptions, string[]> = {
  expect: ["string", "object"],
  expectRuns: ["number"],
  include: ["string", "object"],
  exclude: ["string", "object"],
  groupBy: ["string", "object"],
  maxRefusalRate: ["number"],
  allowRefusals: ["boolean"],
  plan: ["string", "object"],
  blind: ["boolean"],
  hashes: ["boolean"],
  settings: ["object"],
  onProgress: ["function"],
};

function checkTypes(paths: readonly unknown[], options: ScanOptions): void {
  if (paths.length === 0 || paths.some((path) => typeof path !== "string"))
    throw new UserError('Give the files or folders to scan, as in scan("runs").');
  for (const [option, value] of Object.entries(options)) {
    const types = own(TYPES, option);
    if (!types) throw new UserError(`scan has no option "${option}"; it has ${Object.keys(TYPES).join(", ")}.`);
    if (value !== undefined && !types.includes(typeof value))
      throw new UserError(`The option "${option}" cannot be a ${typeof value}; give a ${types[0]}.`);
  }
}

export function checkArguments(paths: readonly string[], options: ScanOptions): Omit<Report["arguments"], "groupBy"> {
  checkTypes(paths, options);
  const { maxRefusalRate = null, expectRuns = null, allowRefusals = false, blind = false } = options;
  const listOf = (given: string | readonly string[] = []): string[] => [given].flat();
  const [expectations, include, exclude] = [listOf(options.expect), listOf(options.include), listOf(options.exclude)];
  if (maxRefusalRate !== null && !(maxRefusalRate >= 0 && maxRefusalRate <= 1))
    throw new UserError("--max-refusal-rate must be from 0 to 1; write 5% as 0.05.");
  if (allowRefusals && maxRefusalRate === null)
    throw new UserError("--allow-refusals needs a limit; add one such as --max-refusal-rate 0.05.");
  if (expectRuns !== null && !(Number.isInteger(expectRuns) && expectRuns >= 0))
    throw new UserError("--expect-runs must be a whole number.");
  if ([...include, ...exclude].some((pattern) => /^(\.?\/*|!.*)$/.test(pattern)))
    throw new UserError(
      "A pattern for --include or --exclude is empty or starts with \"!\"; give one such as '*.jsonl'.",
    );
  const [expect, settingsFile] = [expectations[0] ?? null, options.settings?.file ?? null];
  return {
    paths: [...paths],
    expect,
    expectations,
    expectRuns,
    include,
    exclude,
    maxRefusalRate,
    allowRefusals,
    plan: typeof options.plan === "string" ? options.plan : null,
    blind,
    settingsFile,
  };
}
