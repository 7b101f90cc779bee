/** Audits finished runs with the daemon's own decoders and probes. It needs no daemon and touches no store. */

import { CLIENTS } from "../../probes/clients/list.ts";
import type { Finding } from "../../probes/finding.ts";
import { FORMATS_READ } from "../../probes/harnesses/list.ts";
import { type AuditedSession, auditSession, type Run } from "../../probes/reports/runs.ts";
import { ratesByModel, ratesOf, tally, tallyBy } from "../../probes/reports/tally.ts";
import { DEFAULT_PROBE_SETTINGS, type ProbeSettings } from "../../probes/settings.ts";
import { sumOf, unique } from "../../probes/util/collections.ts";
import { UserError } from "../../probes/util/errors.ts";
import { compareText, inWords } from "../../probes/util/text.ts";
import { VERSION } from "../../probes/version.ts";
import { auditAll } from "./audit-all.ts";
import { blind } from "./blind.ts";
import { measureCoverage } from "./coverage.ts";
import { compilePattern, type Expectation, expectedModels, matchRun, parseExpectation } from "./expected-models.ts";
import { tallySubgroups, withGroup } from "./groups.ts";
import { selectInputs } from "./patterns.ts";
import type { GroupedRun, PlanReport, Problem, Report } from "./report.ts";
import { checkArguments, type ScanOptions } from "./scan-options.ts";
import type { PlanInput } from "./study-plan.ts";
import { describeUnsaved, findUnsaved } from "./unsaved-runs.ts";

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
  unsaved: readonly Run[],
  { groupBy, maxRefusalRate }: Report["arguments"],
): Pick<Report, "summary" | "groups" | "subgroups" | "ungrouped" | "rates" | "refusalLimitExceeded"> {
  const summary = tally(runs);
  const grouped = groupBy === null ? [] : tallyBy(runs, (run) => run.group);
  const groups = grouped.flatMap(({ key, ...counts }) => (key === null ? [] : [{ key, ...counts }]));
  const byRequestedModel = ratesByModel(runs);
  // A harness that keeps only its last attempt would hide the refusals before it.
  const judged = unsaved.length > 0 ? [...byRequestedModel, ...ratesByModel([...runs, ...unsaved])] : byRequestedModel;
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
    refusalLimitExceeded: unique(
      judged.filter(({ refused }) => refused.rate > (maxRefusalRate ?? 1)).map(({ key }) => key),
    ),
  };
}

function exitCodeOf(report: Omit<Report, "exitCode">): Report["exitCode"] {
  const { sessions, runs, coverage, plan, refusalLimitExceeded } = report;
  const { allowRefusals, expectRuns } = report.arguments;
  const fails = ({ severity, kind, agentId }: Finding): boolean =>
    severity !== "info" && !(allowRefusals && kind === "refusal" && agentId === null);
  const warned =
    sessions.some(({ findings }) => findings.some(fails)) || runs.some((run) => run.warnings > 0 && !run.refused);
  if (warned || refusalLimitExceeded.length > 0) return 1;
  const passes = (run: Run): boolean => run.unusableBecause.every((reason) => allowRefusals && reason === "refused");
  const isWhole = coverage.complete && coverage.inProgress.length === 0 && runs.length === (expectRuns ?? runs.length);
  const fitsPlan = !plan || (plan.unplanned.length === 0 && plan.open.every(({ problem }) => problem === "unusable"));
  return isWhole && fitsPlan && runs.length > 0 && runs.every(passes) ? 0 : 3;
}

/** The plan's checks are slow to load, and most scans have no plan. */
async function loadStudy(
  source: string | PlanInput,
): Promise<{ expectations: Expectation[]; check(runs: Run[]): PlanReport }> {
  const [{ readPlan, expectationsOf }, { checkPlan }] = await Promise.all([
    import("./study-plan.ts"),
    import("./check-plan.ts"),
  ]);
  const plan = readPlan(source);
  return { expectations: expectationsOf(plan), check: (runs) => checkPlan(plan, runs) };
}

/** Throws a UserError for a missing path, a bad option, or when there is nothing to read. */
export async function scan(where: string | readonly string[], options: ScanOptions = {}): Promise<Report> {
  const startedAt = new Date().toISOString();
  const paths = [where].flat();
  const { hashes = false, groupBy } = options;
  const pattern = groupBy === undefined ? undefined : compilePattern(groupBy, "--group-by", "case-(\\d+)");
  const given = { ...checkArguments(paths, options), groupBy: pattern?.source ?? null };
  const study = options.plan === undefined ? undefined : await loadStudy(options.plan);
  const stated = given.expectations.map(parseExpectation);
  const expectations = [...stated, ...(study?.expectations ?? [])];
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
  const addProblem = (problem: Problem): void => {
    coverage.problems.push(problem);
    coverage.complete = false;
  };
  for (const problem of audits.flatMap(({ unchecked }) => unchecked)) addProblem(problem);
  const lost = lostRuns.map((file) => lostRun(file, settings, expectations));
  const sessions = [...audits.flatMap((audit) => audit.sessions), ...lost.map(({ report }) => report)];
  if (sessions.length === 0 && coverage.problems.length === 0 && !study)
    throw new UserError(
      `Found no ${inWords(
        CLIENTS.map(({ name }) => name),
        "or",
      )} runs in ${paths.join(", ")}. ${FORMATS_READ}`,
    );
  sessions.sort((a, b) => compareText(a.files[0] ?? "", b.files[0] ?? "") || compareText(a.id, b.id));
  const { saved, unsaved } = findUnsaved(
    [...audits, ...lost].flatMap((audit) => audit.runs),
    readings,
    paths,
  );
  for (const problem of describeUnsaved(unsaved)) addProblem(problem);
  const runs = saved
    .sort((a, b) => compareText(a.files[0] ?? "", b.files[0] ?? ""))
    .map((run) => withGroup(run, pattern));
  checkPatternsMatch(stated, runs);

  const skipped = new Set(coverage.skipped.map(({ file }) => file));
  const report: Omit<Report, "exitCode"> = {
    schema: 1,
    tool: { name: "swapwatch", version: VERSION },
    startedAt,
    finishedAt: new Date().toISOString(),
    arguments: given,
    coverage,
    ...tallies(runs, unsaved, given),
    sessions,
    runs,
    unsaved,
    plan: study?.check(runs) ?? null,
    ...(hashes && {
      files: readings
        .filter(({ input, isMember }) => !isMember && !skipped.has(input.path))
        .map(({ input, bytes, sha256 = "" }) => ({ path: input.path, bytes, sha256 })),
    }),
  };
  const whole = { ...report, exitCode: exitCodeOf(report) };
  return given.blind ? blind(whole) : whole;
}
