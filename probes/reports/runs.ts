/** A run is one invocation of a model. Rates count runs, and a study keeps the usable ones. */

import { sameModel } from "../clients/models.ts";
import { evaluate, gapOf } from "../evaluate.ts";
import type { Finding } from "../finding.ts";
import { isStandInSession } from "../journals/wire-journal.ts";
import { type Call, didRun, modelOf } from "../session/calls.ts";
import { type Cause, type Fact, factsOfKind, inThreadOrder } from "../session/facts.ts";
import { categoryOf } from "../session/interruptions.ts";
import { servedBy } from "../session/model-history.ts";
import { isAutomatic, ownSwitches } from "../session/model-state.ts";
import type { Session } from "../session/session.ts";
import { isAccepted, type ProbeSettings } from "../settings.ts";
import { isPresent } from "../util/collections.ts";
import { digest } from "../util/text.ts";
import type { Answers, Verdict } from "./answers.ts";
import { type ReportedSession, reportSession, type SessionReport } from "./session-report.ts";
import { type Part, splitCalls, splitOutputs, withToollessTurns } from "./split-runs.ts";

export type UnusableReason = Exclude<Verdict, "as-requested"> | "unfinished" | "unexpected-model" | "other-model-calls";

export interface Run extends Answers {
  id: string;
  sessionId: string;
  /** What the harness calls it: a batch's `custom_id`, or a sample's id and epoch. */
  name: string | null;
  files: string[];
  usable: boolean;
  unusableBecause: UnusableReason[];
  refusalCategory: string | null;
  /** Why the main thread first left the requested model. */
  switchCause: Cause | null;
  /** Those of its session's findings that are about this run. */
  findingIds: string[];
  switches: number;
  warnings: number;
  agentsRan: number;
  callsRan: number;
  /** At list price. Null when a model has none. */
  costUsd: number | null;
}

export interface SessionFacts extends Part {
  id: string;
  name?: string;
  /** Each file of saved output by itself, and all the other files together. */
  parts?: { outputs: Part[]; rest: Part };
  /** The files whose output ends before its result. */
  cutOff?: string[];
}

export interface RunOptions {
  settings: ProbeSettings;
  /** The models that a run in these files may start on. */
  expectedFor?(files: readonly string[], name: string | undefined): string[];
}

export interface AuditedSession {
  report: SessionReport;
  runs: Run[];
  /** What could not be checked. */
  gap: string | null;
}

/** Of several expected models, the one that the run asked for. Who answered is no proof of what was asked. */
function chooseExpected(expected: readonly string[], facts: readonly Fact[]): string | undefined {
  if (expected.length < 2) return expected[0];
  const main = facts.filter(({ thread }) => thread === null).sort(inThreadOrder);
  const responses = factsOfKind(main, "response").filter(({ role }) => role !== "side");
  const requested = factsOfKind(main, "request")[0]?.model ?? responses[0]?.requested;
  const first = requested ?? (responses[0] && servedBy(responses[0]));
  const match = expected.find((model) => first === undefined || sameModel(model, first));
  return match === undefined ? expected[0] : requested && match;
}

/** Reads are left out: they change nothing that a benchmark measures. */
function hasOtherModelsCalls({ main: { calls, facts, history } }: Session, requestedModel: string | null): boolean {
  if (calls.length === 0) return false;
  const chosen = new Map(factsOfKind(facts, "response").map((it) => [it.id, history.chosenFor.get(it)]));
  return calls.some((call: Call) => {
    const { effect, inherited, responseId } = call.fact;
    if (effect === "read" || inherited || !(didRun(call) || call.outcome === "issued")) return false;
    const [model, requested] = [modelOf(call), chosen.get(responseId ?? "") ?? requestedModel];
    return model !== null && requested !== null && !sameModel(model, requested);
  });
}

function reasonsAgainst({ session, report }: ReportedSession, expected: readonly string[]): UnusableReason[] {
  const { verdict, refused, unfinished, requestedModel } = report;
  const wanted = expected.length > 0 ? expected : [session.expectedModel].filter(isPresent);
  const fits = (model: string): boolean =>
    requestedModel === null || sameModel(model, requestedModel) || isAccepted(session.settings, model, requestedModel);
  const reasons: (UnusableReason | false)[] = [
    verdict !== "as-requested" && verdict,
    refused && verdict !== "refused" && "refused",
    unfinished && "unfinished",
    wanted.length > 0 && !wanted.some(fits) && "unexpected-model",
    hasOtherModelsCalls(session, requestedModel) && "other-model-calls",
  ];
  return reasons.filter((reason) => reason !== false);
}

function toRun(id: string, source: SessionFacts, reported: ReportedSession, expected: readonly string[]): Run {
  const { session, report } = reported;
  const { files, requestedModel, refused, verdict, unfinished, answerChars, unattributedChars, cost } = report;
  const unusableBecause = reasonsAgainst(reported, expected);
  return {
    id,
    sessionId: source.id,
    name: source.name ?? null,
    files,
    requestedModel,
    refused,
    verdict,
    usable: unusableBecause.length === 0,
    unusableBecause,
    refusalCategory: refused ? categoryOf(session.main.facts.filter((fact) => !fact.inherited)) : null,
    switchCause: ownSwitches(session.main).find(isAutomatic)?.cause ?? null,
    unfinished,
    answerChars,
    unattributedChars,
    findingIds: report.findings.map(({ id }) => id),
    switches: [...session.threads.values()].flatMap(ownSwitches).length,
    warnings: report.findings.filter(({ severity }) => severity !== "info").length,
    agentsRan: report.agents.ran,
    callsRan: report.calls.ran,
    costUsd: cost.unpriced.length > 0 ? null : cost.usd,
  };
}

/** Evaluates a finished session, and each of its runs where it has several. */
export function auditSession(source: SessionFacts, { settings, expectedFor }: RunOptions): AuditedSession {
  let gap: string | null = null;
  function audit(id: string, facts: Fact[], files: string[], instead?: string[]): ReportedSession & { run: Run } {
    const expected = instead ?? expectedFor?.(files, source.name) ?? [];
    const own =
      expected.length > 0 ? { ...settings, projects: {}, expectedModel: chooseExpected(expected, facts) } : settings;
    const evaluation = evaluate(id, facts, own, true);
    const report = reportSession(evaluation, files);
    gap ??= gapOf(evaluation);
    report.unfinished ||= files.some((file) => source.cutOff?.includes(file));
    const reported = { session: evaluation.session, report };
    return { ...reported, run: toRun(id, source, reported, expected) };
  }

  const facts = [...source.facts.values()];
  if (isStandInSession(source.id)) {
    const calls = splitCalls(facts).map(({ response: { key, evidence }, facts }) =>
      audit(
        `${source.id}-${digest(key, 12)}`,
        facts,
        evidence.map(({ file }) => file),
      ),
    );
    // One call is no retry of the one before, so the findings are those of each call alone.
    const findings = calls.flatMap(({ report }) =>
      report.findings.map((it): Finding => ({ ...it, sessionId: source.id })),
    );
    const report = { ...audit(source.id, facts, source.files).report, findings };
    return { report, runs: calls.map(({ run }) => run), gap };
  }
  const whole = audit(
    source.id,
    withToollessTurns(facts, expectedFor?.(source.files, source.name) ?? []),
    source.files,
  );
  const parts = source.parts && splitOutputs(source.parts.outputs, source.parts.rest);
  // A resumed session stays on its fallback model, and its output then names that one as the request.
  const fallbacks = ownSwitches(whole.session.main).filter(({ cause }) => cause === "refusal");
  const runs = parts?.map(({ facts, files }, index) => {
    const [id, own] = [`${source.id}-${index + 1}`, [...facts.values()]];
    const { run } = audit(id, own, files);
    const left = fallbacks.find(({ to, anchor }) => to === run.requestedModel && !facts.has(anchor.key))?.from;
    return left === undefined ? run : audit(id, own, files, [left]).run;
  });
  if (!runs) return { report: whole.report, runs: [whole.run], gap };
  const findings = whole.report.findings.map((finding) => ({
    ...finding,
    files: finding.evidence.map(({ file }) => file),
  }));
  const about = ({ files, warnings }: Run): string[] =>
    findings.filter((it) => warnings > 0 && it.files.some((file) => files.includes(file))).map(({ id }) => id);
  return { report: whole.report, runs: runs.map((run) => ({ ...run, findingIds: about(run) })), gap };
}
