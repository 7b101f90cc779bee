/** A session in full, as `show` and the dashboard have it. */

import { type Agent, familyOf, isRunning } from "../session/agents.ts";
import { denialOf, didRun, modelOf, type Outcome } from "../session/calls.ts";
import { findExtraAgents } from "../session/duplicates.ts";
import { type Effect, type Evidence, type Fact, factsOfKind } from "../session/facts.ts";
import { showsRefusal } from "../session/interruptions.ts";
import { type ModelSwitch, momentOf, servedBy } from "../session/model-history.ts";
import { isAutomatic, type ModelState, ownSwitches, readModelState } from "../session/model-state.ts";
import type { Session, Thread } from "../session/session.ts";
import { isPresent, unique } from "../util/collections.ts";
import { isoTime } from "../util/text.ts";
import { type AgentRow, listAgents } from "./agent-list.ts";
import { type Cost, cacheRewriteOf, ownResponses, priceSpend, type Spend, spendOf } from "./cost.ts";
import type { ReportedSession, SessionReport } from "./session-report.ts";
import { listStays, type Stay } from "./stays.ts";

/** A stretch of a thread on one model. */
export interface Span {
  model: string | null;
  from: string | null;
  to: string | null;
  responses: number;
}

export interface SwitchDetail extends Pick<ModelSwitch, "from" | "to" | "cause"> {
  agentId: string | null;
  at: string | null;
}

export interface AgentDetail extends AgentRow {
  /** No end is on record, and its client has not exited. */
  running: boolean;
  /** An earlier session launched it, and counts it. */
  continued: boolean;
  /** The session that it went on in after `/clear`. */
  continuedIn: string | null;
  /** Another agent is doing or has done its task, or that of an agent above it. */
  extra: boolean;
  /** The agent in `twinId` has a task in other words. */
  likely: boolean;
  timeline: Span[];
  cost: Cost;
}

export interface CallDetail {
  id: string;
  agentId: string | null;
  at: string | null;
  tool: string;
  effect: Effect;
  label: string;
  model: string | null;
  outcome: Outcome;
  denial: string | null;
  recorded: boolean;
  /** An extra agent made it. */
  extra: boolean;
  /** The earlier call that it repeats. */
  repeats: string | null;
  /** It is spelled otherwise than the call in `repeats`. */
  likely: boolean;
  evidence: Evidence | null;
}

/** What one automatic switch, or one flagged turn, cost. The parts overlap the session's total; they do not add to it. */
export interface IncidentCost {
  at: string | null;
  agentId: string | null;
  cacheRewrite: Cost;
  switchBack: Cost;
  /** Only attempts whose usage some source kept. */
  refusedAttempts: Cost;
  extraAgents: Cost;
}

export interface SessionDetail extends SessionReport, ModelState {
  ended: boolean;
  timeline: Span[];
  switches: SwitchDetail[];
  stays: Stay[];
  agentList: AgentDetail[];
  callList: CallDetail[];
  incidents: IncidentCost[];
  /** For a report of a false positive: what was in the context when the first flag came. */
  firstFlag: { at: string | null; requestId: string | null; loaded: string[]; read: string[] } | null;
}

function timelineOf(thread: Thread | undefined): Span[] {
  const spans: Span[] = [];
  const arrivals = new Set(thread?.history.switches.map(({ response }) => response));
  for (const response of thread ? ownResponses(thread).filter((it) => it.role === "turn") : []) {
    const [model, at] = [servedBy(response) ?? response.requested ?? null, isoTime(response.at)];
    const last = spans.at(-1);
    if (last?.model === model && !arrivals.has(response))
      Object.assign(last, { to: at, responses: last.responses + 1 });
    else spans.push({ model, from: at, to: at, responses: 1 });
  }
  return spans;
}

function detailSwitch(change: ModelSwitch): SwitchDetail {
  const { anchor, from, to, cause } = change;
  return { agentId: anchor.thread, at: isoTime(momentOf(change).at), from, to, cause };
}

function spendIn(thread: Thread | undefined): Spend[] {
  return thread ? ownResponses(thread).flatMap(spendOf) : [];
}

function detailAgents(session: Session): AgentDetail[] {
  const agents = [...session.agents, ...session.continuedAgents];
  const extras = findExtraAgents(session);
  const reworded = new Set(session.duplicates.pairs.filter((pair) => pair.similarity < 1).map(({ first }) => first));
  return listAgents(session, agents).map((row, index) => {
    const [agent, thread] = [agents[index] as Agent, session.threads.get(row.id)];
    return {
      ...row,
      running: isRunning(agent, session),
      extra: extras.has(agent),
      likely: reworded.has(agent),
      continued: agent.continued,
      continuedIn: (agent.fact.kind === "agent" && agent.fact.continuedIn) || null,
      timeline: timelineOf(thread),
      cost: priceSpend(spendIn(thread), session.settings.prices),
    };
  });
}

function detailCalls(session: Session, extras: ReadonlySet<string | null>): CallDetail[] {
  return [...session.calls.values()]
    .filter(({ fact }) => !fact.inherited && !fact.task)
    .sort((a, b) => a.fact.order - b.fact.order)
    .map((call) => {
      const { fact, outcome, withdrawnBy } = call;
      const [evidence] = fact.evidence;
      return {
        id: fact.id,
        agentId: fact.thread,
        at: isoTime(fact.at),
        tool: fact.tool,
        effect: fact.effect,
        label: fact.label,
        model: modelOf(call),
        outcome,
        denial: denialOf(fact) ?? null,
        recorded: !withdrawnBy,
        extra: extras.has(fact.thread),
        repeats: session.repeats.get(fact.id)?.first.fact.id ?? null,
        likely: (session.repeats.get(fact.id)?.similarity ?? 1) < 1,
        evidence: evidence ? { source: evidence.source, file: evidence.file, line: evidence.line } : null,
      };
    });
}

function isFlag(fact: Fact): boolean {
  return !fact.inherited && showsRefusal(fact);
}

function refusedSpend(thread: Thread, during: (order: number) => boolean): Spend[] {
  const flagged = new Set(factsOfKind(thread.facts, "refusal").map((refusal) => refusal.responseId));
  return ownResponses(thread)
    .filter((response) => during(response.order))
    .flatMap((response) =>
      spendOf(response).filter((part) => part.declined || response.refused || flagged.has(response.id)),
    );
}

/** An incident runs from its turn's start to the next incident's. */
function incidentsIn(thread: Thread, session: Session, extras: ReadonlySet<string | null>): IncidentCost[] {
  const switches = ownSwitches(thread);
  const marks = [
    ...switches.filter(isAutomatic).map((change) => change.anchor),
    ...thread.facts.filter((fact) => isFlag(fact) && fact.kind !== "response"),
  ];
  // Below an extra agent, the cost is that of the incident that made it extra.
  const launched =
    extras.has(thread.id) || marks.length === 0
      ? []
      : session.agents.filter(({ id, parent }) => parent === thread.id && extras.has(id));
  const marked = new Set(marks);
  const starts = thread.turns.filter(({ facts }) => facts.some((fact) => marked.has(fact))).map(({ start }) => start);
  return starts.map((start, index) => {
    const during = (order: number): boolean => order >= start && order < (starts[index + 1] ?? Infinity);
    const away = switches.filter((change) => isAutomatic(change) && during(change.anchor.order));
    const back = away.flatMap((change) =>
      switches
        .slice(switches.indexOf(change) + 1, switches.indexOf(change) + 2)
        .filter((next) => !isAutomatic(next) && next.to === change.from),
    );
    const extraAgents = launched.filter(({ startedAt }) => during(startedAt ?? Number.NaN)).flatMap(familyOf);
    const price = (spend: Spend[]): Cost => priceSpend(spend, session.settings.prices);
    return {
      at: isoTime(marks.filter((mark) => during(mark.order)).sort((a, b) => a.order - b.order)[0]?.at),
      agentId: thread.id,
      // A thread that starts on the wrong model had no cache to lose.
      cacheRewrite: price(
        away.filter((change) => !change.atStart || change.cause === "refusal").flatMap(cacheRewriteOf),
      ),
      switchBack: price(back.flatMap(cacheRewriteOf)),
      refusedAttempts: price(refusedSpend(thread, during)),
      extraAgents: price(extraAgents.flatMap((agent) => spendIn(session.threads.get(agent.id)))),
    };
  });
}

export function listIncidents(session: Session): IncidentCost[] {
  const extras = new Set<string | null>([...findExtraAgents(session)].map(({ id }) => id));
  return [...session.threads.values()].flatMap((thread) => incidentsIn(thread, session, extras));
}

function firstFlagOf(session: Session): SessionDetail["firstFlag"] {
  const flags = session.main.facts.filter(isFlag);
  const [first] = flags;
  if (!first) return null;
  const reads = session.main.calls.filter(
    (call) => call.fact.order < first.order && call.fact.effect === "read" && didRun(call),
  );
  return {
    at: isoTime(first.at),
    requestId: flags.map((flag) => ("requestId" in flag ? flag.requestId : undefined)).find(isPresent) ?? null,
    loaded: factsOfKind(session.main.facts, "loaded")
      .filter((fact) => fact.order <= first.order)
      .map((fact) => fact.path),
    read: unique(reads.map((call) => call.fact.path).filter(isPresent)),
  };
}

export function detailSession({ session, report }: ReportedSession): SessionDetail {
  const agentList = detailAgents(session);
  const extras = new Set<string | null>(agentList.filter(({ extra }) => extra).map(({ id }) => id));
  return {
    ...report,
    ...readModelState(session),
    ended: session.ended,
    timeline: timelineOf(session.main),
    switches: [...session.threads.values()].flatMap(ownSwitches).map(detailSwitch),
    stays: listStays(session),
    agentList,
    callList: detailCalls(session, extras),
    incidents: listIncidents(session),
    firstFlag: firstFlagOf(session),
  };
}
