/** A run is one invocation of a model. Rates count runs, and a study keeps the usable ones. */

import { authorOf, canonicalModel, sameModel, snapshotOf } from "../clients/models.ts";
import { evaluate, gapOf } from "../evaluate.ts";
import type { Finding } from "../finding.ts";
import { isStandInSession } from "../journals/wire-journal.ts";
import { type Cause, type Fact, factsOfKind, inThreadOrder } from "../session/facts.ts";
import { categoryOf } from "../session/interruptions.ts";
import { servedBy } from "../session/model-history.ts";
import { isAutomatic, ownSwitches } from "../session/model-state.ts";
import type { ProbeSettings } from "../settings.ts";
import { isPresent, unique } from "../util/collections.ts";
import { digest } from "../util/text.ts";
import type { Answers } from "./answers.ts";
import { factsOfRun, findDirectRuns } from "./direct-calls.ts";
import { lastResponse, missingProofs, stopReasonOf, type UnusableReason } from "./proofs.ts";
import { type ReportedSession, reportSession, type SessionReport } from "./session-report.ts";
import { type Part, splitOutputs, withToollessTurns } from "./split-runs.ts";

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
  /** The author of its last response, as the server spelled it. */
  exactModel: string | null;
  /** Each effort that the main thread ran at, with spaces between. */
  effort: string | null;
  stopReason: string | null;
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
  /** The models that a run in these files may start on, as the operator spelled them. */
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

function idsOf(spelled: readonly string[]): string[] {
  return unique(spelled.map(canonicalModel).filter(isPresent));
}

/** A response that names no request of its own is held to the date of the run's, or of the expected model. */
function withSnapshots(facts: Fact[], expected: readonly string[]): Fact[] {
  const dated = [
    ...factsOfKind(facts, "request"),
    ...expected.map((spelling) => ({ model: canonicalModel(spelling), snapshot: snapshotOf(spelling) })),
  ].filter(({ snapshot }) => snapshot);
  if (dated.length === 0) return facts;
  return facts.map((fact) => {
    if (fact.kind !== "response" || fact.thread !== null || !fact.exactModel) return fact;
    const authors = dated
      .filter(({ model }) => model === fact.model)
      .map((it) => authorOf(fact.exactModel, it.snapshot));
    return authors.some(({ model }) => model === fact.model) ? fact : { ...fact, ...authors[0] };
  });
}

function toRun(id: string, source: SessionFacts, reported: ReportedSession, expected: readonly string[]): Run {
  const { session, report } = reported;
  const { files, requestedModel, refused, verdict, unfinished, answerChars, unattributedChars, cost } = report;
  const unusableBecause = missingProofs({ ...reported, expected });
  const last = lastResponse(session);
  const settings = factsOfKind(session.main.facts, "setting").filter(({ setting }) => setting === "effort");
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
    exactModel: last?.handover?.to ?? last?.routedTo ?? last?.exactModel ?? last?.model ?? null,
    effort: unique(settings.map(({ value }) => value)).join(" ") || (last?.effort ?? null),
    stopReason: stopReasonOf(session),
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
    const spelled = instead ?? expectedFor?.(files, source.name) ?? [];
    const expected = idsOf(spelled);
    const own =
      expected.length > 0 ? { ...settings, projects: {}, expectedModel: chooseExpected(expected, facts) } : settings;
    const evaluation = evaluate(id, withSnapshots(facts, spelled), own, true);
    const report = reportSession(evaluation, files);
    gap ??= gapOf(evaluation);
    report.unfinished ||= files.some((file) => source.cutOff?.includes(file));
    const reported = { session: evaluation.session, report };
    return { ...reported, run: toRun(id, source, reported, expected) };
  }

  const facts = [...source.facts.values()];
  if (isStandInSession(source.id)) {
    const start = factsOfKind(facts, "session");
    const calls = findDirectRuns(facts).map((run) => {
      const files = unique(run.responses.flatMap(({ evidence }) => evidence.map(({ file }) => file)));
      return audit(`${source.id}-${digest(run.key, 12)}`, [...start, ...factsOfRun(run)], files);
    });
    // One call is no retry of the one before, so the findings are those of each call alone.
    const findings = calls.flatMap(({ report }) =>
      report.findings.map((it): Finding => ({ ...it, sessionId: source.id })),
    );
    const report = { ...audit(source.id, facts, source.files).report, findings };
    return { report, runs: calls.map(({ run }) => run), gap };
  }
  const whole = audit(
    source.id,
    withToollessTurns(facts, idsOf(expectedFor?.(source.files, source.name) ?? [])),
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
