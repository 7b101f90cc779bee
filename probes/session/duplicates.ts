/** Pairs each agent that a conversation has lost sight of with the agent that was launched again for its task. */

import { firstWhere, groupBy } from "../util/collections.ts";
import { type Agent, familyOf, isRunning, runOf, runsUntil } from "./agents.ts";
import type { Call } from "./calls.ts";
import { type Fact, factsOfKind } from "./facts.ts";
import type { Session, Thread } from "./session.ts";
import { type Pair, pairBestFirst, similarity } from "./similarity.ts";

/** A rewording is looked for among this many later launches, so that time grows no faster than the agents. */
export const REWORDING_REACH = 100;

export interface Duplicate extends Pair<Agent> {
  reason: "retry" | "compaction" | "workflow-resume";
}

/** From `at` on, a launch for the task of one of these agents is a duplicate, each until its time. */
interface Loss {
  reason: Duplicate["reason"];
  at: number;
  until: Map<Agent, number>;
}

export interface Duplicates {
  pairs: Duplicate[];
  /** Agents whose task a later launch would duplicate, each with when that ends. */
  atRisk: Map<Agent, number>;
  /** Agents that are the only one on their task, because this launch of a duplicate was turned down. */
  declined: Map<Agent, Call>;
}

function launchedAt(agent: Agent): number {
  return agent.launches[0]?.order ?? agent.startedAt ?? 0;
}

/** When each attempt ended. A refused response is stamped when it began, but lasts until the last of its launches. */
function endsOfAttempts(interruptions: readonly Fact[], agents: Agent[]): number[] {
  const byResponse = groupBy(agents, (agent) => agent.launches[0]?.responseId);
  const endOf = (fact: Fact): number => {
    if (fact.kind === "response" && fact.refused)
      return Math.max(fact.order, ...(byResponse.get(fact.id) ?? []).slice(-1).map(launchedAt));
    // The client lists withdrawn messages on the retry's first row.
    return fact.kind === "withdrawal" || fact.kind === "response" ? fact.order - 0.1 : fact.order;
  };
  return interruptions.map(endOf).sort((a, b) => a - b);
}

function score(first: Agent, again: Agent): number {
  const [a, b] = [first.launches[0]?.responseId, again.launches[0]?.responseId];
  return first.task && again.task && (a === undefined || a !== b) ? similarity(first.task, again.task) : 0;
}

function findDeclined({ calls }: Thread, { pairs, atRisk }: Duplicates): Map<Agent, Call> {
  const paired = new Set(pairs.map(({ first }) => first));
  const denied = calls.filter(({ fact, outcome }) => fact.task && outcome === "denied");
  const declined = new Map<Agent, Call>();
  for (const agent of denied.length > 0 ? atRisk.keys() : []) {
    const { task } = agent;
    const later = denied.filter(({ fact }) => fact.order > launchedAt(agent)).slice(0, REWORDING_REACH);
    const call = later.find(({ fact }) => task && fact.task && similarity(task, fact.task) > 0);
    if (call && agent.withdrawnBy && !paired.has(agent)) declined.set(agent, call);
  }
  return declined;
}

function lostToAborts({ interruptions, calls, turns }: Thread, agents: Agent[]): Loss[] {
  const ends = interruptions.length > 0 ? endsOfAttempts(interruptions, agents) : [];
  const aborted = new Set(calls.filter((call) => call.aborted).map((call) => call.fact.id));
  const endOf = (agent: Agent): number | undefined => {
    const end = firstWhere(ends, (it) => it >= launchedAt(agent));
    return agent.withdrawnBy ? Math.min(end ?? Infinity, agent.withdrawnBy.order) : end;
  };
  return [...groupBy(agents, endOf)].flatMap(([at, before]) => {
    const turn = at === undefined ? undefined : firstWhere(turns, (it) => it.end > at);
    if (at === undefined || !turn) return [];
    // The session knows of an agent from a sound response, so its task is only duplicated while it still runs.
    const isAtRisk = (agent: Agent): boolean =>
      launchedAt(agent) >= turn.start && (aborted.has(agent.launches[0]?.id ?? "") || (agent.endedAt ?? Infinity) > at);
    const lost = before.filter((agent) => agent.withdrawnBy ?? isAtRisk(agent));
    // A new prompt does not excuse a second launch while the conversation lacks the first.
    return { reason: "retry", at, until: new Map(lost.map((it) => [it, it.withdrawnBy ? Infinity : turn.end])) };
  });
}

function lostToCompactions(thread: Thread, agents: Agent[]): Loss[] {
  const compactions = factsOfKind(thread.facts, "compaction");
  const launched = compactions.length > 0 ? agents.filter((agent) => runOf(agent) === undefined) : [];
  const next = (agent: Agent): number =>
    firstWhere(compactions, (it) => it.order > launchedAt(agent))?.order ?? Infinity;
  return [...groupBy(launched, next)].map(([at, before]) => {
    const ends = before.map((agent) => [agent, runsUntil(agent, thread)] as const);
    return { reason: "compaction", at, until: new Map(ends.filter(([, end]) => end > at)) };
  });
}

/** A workflow's resume runs every step after the first that has changed, whether or not it had finished. */
function lostToResumes({ calls }: Thread, agents: Agent[]): Loss[] {
  return calls.flatMap(({ fact: { resumesRun, order } }) => {
    if (resumesRun === undefined) return [];
    const earlier = agents.filter((agent) => runOf(agent) === resumesRun && launchedAt(agent) < order);
    return { reason: "workflow-resume", at: order - 0.1, until: new Map(earlier.map((it) => [it, Infinity])) };
  });
}

/** `launched` are the thread's own agents. */
export function findDuplicates(thread: Thread, launched: readonly Agent[]): Duplicates {
  const found: Duplicates = { pairs: [], atRisk: new Map(), declined: new Map() };
  const agents = launched.toSorted((a, b) => launchedAt(a) - launchedAt(b));
  const indexOf = new Map(agents.map((agent, index) => [agent, index]));
  const byPrompt = groupBy(agents, (agent) => agent.task?.exact);
  const [taken, paired] = [new Set<Agent>(), new Set<Agent>()];
  for (const { reason, at, until } of [lostToAborts, lostToCompactions, lostToResumes].flatMap((it) =>
    it(thread, agents),
  )) {
    const pair = (it: Pair<Agent>): void => {
      taken.add(it.again);
      paired.add(it.first);
      found.pairs.push({ ...it, reason });
    };
    const isOpen = (agent: Agent): boolean => launchedAt(agent) > at && !taken.has(agent);
    const isInTime = (first: Agent, again: Agent): boolean => launchedAt(again) < (until.get(first) ?? 0);
    const unpaired: Agent[] = [];
    for (const [first, end] of [...until].filter(([agent]) => !paired.has(agent))) {
      found.atRisk.set(first, Math.max(end, found.atRisk.get(first) ?? 0));
      const again = first.task && firstWhere(byPrompt.get(first.task.exact) ?? [], isOpen);
      if (again && isInTime(first, again)) pair({ first, again, similarity: 1 });
      else unpaired.push(first);
    }
    const following = (first: Agent): Agent[] => {
      const next = (indexOf.get(first) ?? 0) + 1;
      return agents.slice(next, next + REWORDING_REACH).filter((again) => isOpen(again) && isInTime(first, again));
    };
    // A step in other words was changed on purpose.
    if (reason !== "workflow-resume") pairBestFirst(unpaired, following, score).forEach(pair);
  }
  found.declined = findDeclined(thread, found);
  return found;
}

export function mergeDuplicates(all: readonly Duplicates[]): Duplicates {
  return {
    pairs: all.flatMap(({ pairs }) => pairs),
    atRisk: new Map(all.flatMap(({ atRisk }) => [...atRisk])),
    declined: new Map(all.flatMap(({ declined }) => [...declined])),
  };
}

export function isDoingOrDone(agent: Agent, session: Session): boolean {
  const { fact, launches } = agent;
  const endedEarly = (fact.kind === "agent" && (fact.stopped || fact.failed)) || launches[0]?.result === "failed";
  return !endedEarly || isRunning(agent, session);
}

/** The agents that the operator could do without: a later one is doing their task or has done it, or that of one above them. */
export function findExtraAgents(session: Session): Set<Agent> {
  const twins = new Map(session.duplicates.pairs.map(({ first, again }) => [first, again]));
  const isCovered = (agent: Agent): boolean => {
    let twin = twins.get(agent);
    while (twin && !isDoingOrDone(twin, session)) twin = twins.get(twin);
    return twin !== undefined;
  };
  return new Set([...twins.keys()].filter(isCovered).flatMap(familyOf));
}
