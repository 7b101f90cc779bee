/** A session's whole story, as `show` and the dashboard tell it. */

import { type AgentRow, listAgents } from "./agent-list.ts";
import { isPresent, unique } from "./collections.ts";
import { type Effect, type Evidence, type Fact, factsOfKind } from "./facts.ts";
import { type ModelState, readModelState } from "./model-state.ts";
import { ownMoves } from "./model-switch.ts";
import { isoTime } from "./run-probes.ts";
import type { Session } from "./session-report.ts";
import { type Cost, cacheRewriteOf, ownResponses, priceSpend, type Spend, spendOf } from "./story/cost.ts";
import { denialOf, didRun, type Outcome } from "./story/ledger.ts";
import type { Story, ThreadStory } from "./story/story.ts";
import { isOperators, type Move, servedBy } from "./story/trail.ts";

/** A stretch of a thread on one model. */
export interface Span {
  model: string | null;
  from: string | null;
  to: string | null;
  responses: number;
}

export interface AgentDetail extends AgentRow {
  /** No end is on record, and its client has not exited. */
  running: boolean;
  /** Unrecorded, or launched again. */
  extra: boolean;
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
  /** The earlier call that it repeats. */
  repeats: string | null;
  evidence: Evidence | null;
}

/** What one automatic switch, or one flagged turn, cost. The parts overlap the session's total; they do not add to it. */
export interface IncidentCost {
  at: string | null;
  agentId: string | null;
  cacheRewrite: Cost;
  switchBack: Cost;
  /** Only attempts whose usage some witness kept. */
  refusedAttempts: Cost;
  extraAgents: Cost;
}

export interface SessionDetail extends Session, ModelState {
  ended: boolean;
  timeline: Span[];
  agentList: AgentDetail[];
  callList: CallDetail[];
  incidents: IncidentCost[];
  /** For a report of a false positive: what was in the context when the first flag came. */
  firstFlag: { at: string | null; requestId: string | null; loaded: string[]; read: string[] } | null;
}

function timelineOf(thread: ThreadStory | undefined): Span[] {
  const spans: Span[] = [];
  for (const response of thread ? ownResponses(thread).filter((it) => it.role === "turn") : []) {
    const [model, at] = [servedBy(response) ?? response.requested ?? null, isoTime(response.at)];
    const last = spans.at(-1);
    if (last?.model === model) Object.assign(last, { to: at, responses: last.responses + 1 });
    else spans.push({ model, from: at, to: at, responses: 1 });
  }
  return spans;
}

function spendIn(thread: ThreadStory | undefined): Spend[] {
  return thread ? ownResponses(thread).flatMap(spendOf) : [];
}

function lastExit(story: Story): number {
  return factsOfKind(story.main.facts, "restart").at(-1)?.order ?? -Infinity;
}

function detailAgents(story: Story, report: Session): AgentDetail[] {
  const exitedAt = lastExit(story);
  return listAgents(story, report.findings).map((row, index) => {
    const [agent, thread] = [story.agents[index], story.threads.get(row.id)];
    const activeAt =
      thread?.facts.findLast((fact) => fact.kind === "response" || fact.kind === "prompt")?.order ??
      agent?.startedAt ??
      0;
    const launch = agent?.launches[0];
    // Old clients have no background agents, so there the launch's result is the agent's end.
    const returned = launch?.result !== undefined && agent?.fact.kind === "agent" && agent.fact.launchIds === undefined;
    const running = thread !== undefined && !returned && activeAt > Math.max(agent?.endedAt ?? -Infinity, exitedAt);
    const cost = priceSpend(spendIn(thread), story.settings.prices);
    return { ...row, running, extra: !row.recorded || row.twinId !== null, timeline: timelineOf(thread), cost };
  });
}

function detailCalls(story: Story, report: Session): CallDetail[] {
  const repeats = new Map(
    report.findings.filter(({ kind }) => kind === "effect-repeated").map(({ callId, twinId }) => [callId, twinId]),
  );
  return [...story.calls.values()]
    .filter(({ fact }) => !fact.inherited && !fact.task)
    .sort((a, b) => a.fact.order - b.fact.order)
    .map(({ fact, outcome, withdrawnBy }) => {
      const [sighting] = fact.evidence;
      return {
        id: fact.id,
        agentId: fact.thread,
        at: isoTime(fact.at),
        tool: fact.tool,
        effect: fact.effect,
        label: fact.label,
        model: fact.model ?? (withdrawnBy?.kind === "fallback" ? withdrawnBy.from : undefined) ?? null,
        outcome,
        denial: denialOf(fact) ?? null,
        recorded: !withdrawnBy,
        repeats: repeats.get(fact.id) ?? null,
        evidence: sighting ? { source: sighting.source, file: sighting.file, line: sighting.line } : null,
      };
    });
}

function isFlag(fact: Fact): boolean {
  if (fact.inherited) return false;
  if (fact.kind === "response") return fact.role === "turn" && (fact.refused === true || fact.handover !== undefined);
  return fact.kind === "refusal" || (fact.kind === "fallback" && fact.cause === "refusal");
}

function refusedSpend(thread: ThreadStory, during: (order: number) => boolean): Spend[] {
  const flagged = new Set(factsOfKind(thread.facts, "refusal").map((refusal) => refusal.responseId));
  return ownResponses(thread)
    .filter((response) => during(response.order))
    .flatMap((response) =>
      spendOf(response).filter((part) => part.declined || response.refused || flagged.has(response.id)),
    );
}

/** An incident runs from its turn's start to the next incident's. */
function incidentsIn(thread: ThreadStory, story: Story, agents: AgentDetail[]): IncidentCost[] {
  const moves = ownMoves(thread);
  const isAutomatic = (move: Move): boolean =>
    !isOperators(move.cause) && move.cause !== "restored" && !move.provisional;
  const marks = [
    ...moves.filter(isAutomatic).map((move) => move.anchor),
    ...thread.facts.filter((fact) => isFlag(fact) && fact.kind !== "response"),
  ];
  const prompts = factsOfKind(thread.facts, "prompt").filter((prompt) => prompt.by === "operator");
  const starts = unique(marks.map((mark) => prompts.findLast((prompt) => prompt.order <= mark.order)?.order ?? 0)).sort(
    (a, b) => a - b,
  );
  return starts.map((start, index) => {
    const during = (order: number): boolean => order >= start && order < (starts[index + 1] ?? Infinity);
    const away = moves.filter((move) => isAutomatic(move) && during(move.anchor.order));
    const back = away.flatMap((move) =>
      moves
        .slice(moves.indexOf(move) + 1, moves.indexOf(move) + 2)
        .filter((next) => !isAutomatic(next) && next.to === move.from),
    );
    const extras = agents.filter(
      (agent) => agent.extra && agent.parent === thread.id && during(Date.parse(agent.startedAt ?? "")),
    );
    const price = (spend: Spend[]): Cost => priceSpend(spend, story.settings.prices);
    return {
      at: isoTime(marks.filter((mark) => during(mark.order)).sort((a, b) => a.order - b.order)[0]?.at),
      agentId: thread.id,
      // A thread that starts on the wrong model had no cache to lose.
      cacheRewrite: price(away.filter((move) => !move.atStart || move.cause === "refusal").flatMap(cacheRewriteOf)),
      switchBack: price(back.flatMap(cacheRewriteOf)),
      refusedAttempts: price(refusedSpend(thread, during)),
      extraAgents: price(extras.flatMap((agent) => spendIn(story.threads.get(agent.id)))),
    };
  });
}

function firstFlagOf(story: Story): SessionDetail["firstFlag"] {
  const flags = story.main.facts.filter(isFlag);
  const [first] = flags;
  if (!first) return null;
  const reads = story.main.calls.filter(
    (call) => call.fact.order < first.order && call.fact.effect === "read" && didRun(call),
  );
  return {
    at: isoTime(first.at),
    requestId: flags.map((flag) => ("requestId" in flag ? flag.requestId : undefined)).find(isPresent) ?? null,
    loaded: factsOfKind(story.main.facts, "loaded")
      .filter((fact) => fact.order <= first.order)
      .map((fact) => fact.path),
    read: unique(reads.map((call) => call.fact.path).filter(isPresent)),
  };
}

export function detailSession(story: Story, report: Session): SessionDetail {
  const agentList = detailAgents(story, report);
  const lastTurn = story.main.facts.findLast((fact) => fact.kind === "prompt" || fact.kind === "response");
  return {
    ...report,
    ...readModelState(story),
    ended: lastExit(story) >= (lastTurn?.order ?? Infinity),
    timeline: timelineOf(story.main),
    agentList,
    callList: detailCalls(story, report),
    incidents: [...story.threads.values()].flatMap((thread) => incidentsIn(thread, story, agentList)),
    firstFlag: firstFlagOf(story),
  };
}
