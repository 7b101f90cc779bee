/** Audits finished runs with the daemon's own decoders and probes. It needs no daemon and touches no store. */

import { CLIENTS } from "../../probes/clients/list.ts";
import type { Finding } from "../../probes/finding.ts";
import { FORMATS_READ } from "../../probes/harnesses/list.ts";
import { type AuditedSession, auditSession, type Run } from "../../probes/reports/runs.ts";
import { ratesOf, tally, tallyBy } from "../../probes/reports/tally.ts";
import { DEFAULT_PROBE_SETTINGS, type ProbeSettings } from "../../probes/settings.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { UserError } from "../../probes/util/errors.ts";
import { compareText } from "../../probes/util/text.ts";
import { VERSION } from "../../probes/version.ts";
import { auditAll } from "./audit-all.ts";
import { measureCoverage } from "./coverage.ts";
import { compilePattern, type Expectation, expectedModels, matchRun, parseExpectation } from "./expected-models.ts";
import { tallySubgroups, withGroup } from "./groups.ts";
import { selectInputs } from "./patterns.ts";
import type { GroupedRun, Report } from "./report.ts";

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
  /** Adds each file's SHA-256 to the report. */
  hashes?: boolean;
  settings?: Partial<ProbeSettings> & { file?: string | null };
  onProgress?: (bytesRead: number, bytesInAll: number) => void;
}

function checkArguments(paths: readonly string[], options: ScanOptions): Omit<Report["arguments"], "groupBy"> {
  const { maxRefusalRate = null, expectRuns = null, allowRefusals = false } = options;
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
    settingsFile,
  };
}

/** A mistyped pattern would leave a judge unchecked. */
function checkPatternsMatch(expectations: readonly Expectation[], runs: readonly Run[]): void {
  for (const { pattern } of expectations) {
    if (pattern && !runs.some(({ files, name }) => matchRun(pattern, files, name)))
      throw new UserError(
        `The pattern '${pattern.source}' of --expect matches no run's path; correct it or leave it out.`,
      );
  }
}

/** Its run has no requested model, so that it cannot lower any model's refusal rate. */
function lostRun(
  file: string,
  settings: ProbeSettings,
  expectations: readonly Expectation[],
): Pick<AuditedSession, "report" | "runs"> {
  const source = { id: `unread:${file}`, facts: new Map(), files: [file] };
  const { report, runs } = auditSession(source, {
    settings,
    expectedFor: (files) => expectedModels(expectations, files),
  });
  return { report, runs: runs.map((run) => ({ ...run, requestedModel: null })) };
}

function tallies(
  runs: readonly GroupedRun[],
  { groupBy, maxRefusalRate }: Report["arguments"],
): Pick<Report, "summary" | "groups" | "subgroups" | "ungrouped" | "rates" | "refusalLimitExceeded"> {
  const summary = tally(runs);
  const grouped = groupBy === null ? [] : tallyBy(runs, (run) => run.group);
  const groups = grouped.flatMap(({ key, ...counts }) => (key === null ? [] : [{ key, ...counts }]));
  const byRequestedModel = tallyBy(runs, (run) => run.requestedModel).map((group) => ratesOf(group.key, group));
  return {
    summary,
    groups,
    subgroups: tallySubgroups(runs),
    ungrouped: grouped.find((group) => group.key === null)?.runs ?? 0,
    rates: {
      overall: ratesOf(null, summary),
      byRequestedModel,
      byGroup: groups.map((group) => ratesOf(group.key, group)),
    },
    refusalLimitExceeded: byRequestedModel
      .filter(({ refused }) => refused.rate > (maxRefusalRate ?? 1))
      .map(({ key }) => key),
  };
}

function exitCodeOf(report: Omit<Report, "exitCode">): Report["exitCode"] {
  const { sessions, runs, coverage, refusalLimitExceeded } = report;
  const { allowRefusals, expectRuns } = report.arguments;
  const fails = ({ severity, kind, agentId }: Finding): boolean =>
    severity !== "info" && !(allowRefusals && kind === "refusal" && agentId === null);
  const warned =
    sessions.some(({ findings }) => findings.some(fails)) || runs.some((run) => run.warnings > 0 && !run.refused);
  if (warned || refusalLimitExceeded.length > 0) return 1;
  const passes = (run: Run): boolean => run.unusableBecause.every((reason) => allowRefusals && reason === "refused");
  const isWhole = coverage.complete && coverage.inProgress.length === 0 && runs.length === (expectRuns ?? runs.length);
  return isWhole && runs.length > 0 && runs.every(passes) ? 0 : 3;
}

/** Throws a UserError for a missing path, a bad option, or when there is nothing to read. */
export async function scan(paths: readonly string[], options: ScanOptions = {}): Promise<Report> {
  const startedAt = new Date().toISOString();
  const { hashes = false, groupBy } = options;
  const pattern = groupBy === undefined ? undefined : compilePattern(groupBy, "--group-by", "case-(\\d+)");
  const given = { ...checkArguments(paths, options), groupBy: pattern?.source ?? null };
  const expectations = given.expectations.map(parseExpectation);
  const settings = { ...DEFAULT_PROBE_SETTINGS, ...options.settings };
  const inputs = await selectInputs(paths, given);
  const bytesInAll = sumOf(inputs.files, (file) => file.bytes);
  const exclude = { patterns: given.exclude, roots: paths };
  const audits = await auditAll(inputs.files, { settings, hash: hashes, expectations, exclude }, (bytes) =>
    options.onProgress?.(bytes, bytesInAll),
  );
  const readings = audits.flatMap(({ files }) => files).sort((a, b) => compareText(a.input.path, b.input.path));
  const { coverage, lostRuns } = measureCoverage(inputs, readings);
  coverage.inProgress = audits.flatMap(({ inProgress }) => inProgress).sort();
  for (const problem of audits.flatMap(({ unchecked }) => unchecked)) {
    coverage.problems.push(problem);
    coverage.complete = false;
  }
  const lost = lostRuns.map((file) => lostRun(file, settings, expectations));
  const sessions = [...audits.flatMap((audit) => audit.sessions), ...lost.map(({ report }) => report)];
  if (sessions.length === 0 && coverage.problems.length === 0)
    throw new UserError(
      `Found no ${CLIENTS.map(({ name }) => name).join(" or ")} runs in ${paths.join(", ")}. ${FORMATS_READ}`,
    );
  sessions.sort((a, b) => compareText(a.files[0] ?? "", b.files[0] ?? "") || compareText(a.id, b.id));
  const runs = [...audits, ...lost]
    .flatMap((audit) => audit.runs)
    .sort((a, b) => compareText(a.files[0] ?? "", b.files[0] ?? ""))
    .map((run) => withGroup(run, pattern));
  checkPatternsMatch(expectations, runs);

  const skipped = new Set(coverage.skipped.map(({ file }) => file));
  const report: Omit<Report, "exitCode"> = {
    schema: 1,
    tool: { name: "swapwatch", version: VERSION },
    startedAt,
    finishedAt: new Date().toISOString(),
    arguments: given,
    coverage,
    ...tallies(runs, given),
    sessions,
    runs,
    ...(hashes && {
      files: readings
        .filter(({ input, isMember }) => !isMember && !skipped.has(input.path))
        .map(({ input, bytes, sha256 = "" }) => ({ path: input.path, bytes, sha256 })),
    }),
  };
  return { ...report, exitCode: exitCodeOf(report) };
}
