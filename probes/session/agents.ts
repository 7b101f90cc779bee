/** The agents that ran, each tied to the call that launched it where the records allow. */

import { groupBy, isPresent } from "../util/collections.ts";
import { compareText } from "../util/text.ts";
import { type DescribedCall, isDescribed, outcomeOf } from "./calls.ts";
import type { Fact, FactOf, Task } from "./facts.ts";
import { withoutNumber } from "./ids.ts";
import { isTurnResponse } from "./interruptions.ts";
import type { Session, Thread } from "./session.ts";
import { describeTask } from "./task.ts";

export interface Agent {
  id: string;
  /** The thread that launched it. */
  parent: string | null;
  label: string;
  task?: Task;
  /** The model that it was asked to run on. Never the parent's by assumption. */
  asked?: string;
  /** The model that its definition names. */
  defined?: string;
  startedAt: number | null;
  endedAt?: number;
  launchIds: string[];
  /** The calls that launched or resumed it, earliest first. */
  launches: DescribedCall[];
  /** The fact that shows it ran. */
  fact: Fact;
  /** The record that shows its launch to be gone from the conversation. */
  withdrawnBy?: Fact;
  /** Its launch, or that of an agent above it, was withdrawn. */
  unrecorded?: boolean;
  /** The client never wrote down the call that sent it a message. */
  gotWithdrawnMessage?: boolean;
  /** An earlier session launched it. */
  continued: boolean;
  reportedCalls?: number;
  children: Agent[];
}

/** A skill's agent starts as the call does, unless the operator is asked first. */
const SKILL_STARTS_WITHIN_MS = 5 * 60 * 1000;

/** The task of a launch, or the one that an agent's own file gives. */
export function taskOf(fact: Fact): Task | undefined {
  if (fact.kind !== "agent") return fact.kind === "call" ? fact.task : undefined;
  return fact.task && { ...fact.task, subject: describeTask(fact.label ?? "", "").subject };
}

function toAgent(id: string, fact: FactOf<"agent"> | undefined, launches: DescribedCall[], shownBy: Fact): Agent {
  const [launch] = launches;
  const label = launch?.task ? launch.label : (fact?.label ?? "");
  // A workflow launches its agents over time.
  const starts = [fact?.at, launch?.isWorkflow ? undefined : launch?.at].filter(isPresent);
  return {
    id,
    parent: fact?.parent ?? launch?.thread ?? null,
    label,
    task: launch?.task ?? (fact && taskOf(fact)),
    asked: launch?.asked ?? fact?.asked ?? fact?.resolved,
    defined: launch?.defined ?? fact?.defined,
    startedAt: starts.length > 0 ? Math.min(...starts) : null,
    endedAt: fact?.endedAt ?? fact?.reportedEndAt,
    reportedCalls: fact?.reportedCalls,
    continued: fact?.continues === true,
    children: [],
    launchIds: fact?.launchIds ?? launches.map((it) => it.id),
    launches,
    fact: shownBy,
  };
}

/** Old clients record no link, but the agent's first row repeats the launch's prompt. */
function linkByPrompt(facts: FactOf<"agent">[], launches: Map<Fact, DescribedCall[]>, free: Set<DescribedCall>): void {
  const byPrompt = groupBy(free, (launch) => launch.task?.exact);
  for (const fact of facts.filter((it) => it.task && !it.launchIds?.length)) {
    const launch = byPrompt.get(fact.task?.exact)?.shift();
    if (!launch) continue;
    launches.set(fact, [launch]);
    free.delete(launch);
  }
}

/** Only the result of a skill names its agent, and a withdrawn call has none. */
function linkBySkill(facts: FactOf<"agent">[], launches: Map<Fact, DescribedCall[]>, free: DescribedCall[]): void {
  const bySkill = groupBy(free, ({ skill }) => skill?.replace(/^.*:/, ""));
  for (const fact of facts.filter((it) => it.isSkill && !it.launchIds?.length)) {
    const calls = bySkill.get(fact.label) ?? [];
    const index = calls.findLastIndex(
      ({ order }) => order <= fact.order && fact.order - order < SKILL_STARTS_WITHIN_MS,
    );
    if (index !== -1) launches.set(fact, calls.splice(index, 1));
  }
}

/** Where calls share an id, an agent's own file names the first of them, and only the result names the right one. */
function launchesOf({ launchIds = [] }: FactOf<"agent">, calls: ReadonlyMap<string, DescribedCall>): DescribedCall[] {
  return launchIds
    .filter((id) => !launchIds.some((other) => other !== id && withoutNumber(other) === id))
    .flatMap((id) => calls.get(id) ?? [])
    .sort((a, b) => a.order - b.order);
}

/** `facts` are in thread order. Warm-ups and other helpers of the client's own are left out. */
export function findAgents(facts: readonly Fact[]): Agent[] {
  if (!facts.some((fact) => fact.kind === "agent" || (fact.kind === "call" && fact.task))) return [];
  const calls = new Map(facts.filter(isDescribed).map((call) => [call.id, call]));
  const ran = facts.filter(
    (fact): fact is FactOf<"agent"> =>
      fact.kind === "agent" && !fact.side && (fact.task ?? fact.launchIds ?? fact.continues) !== undefined,
  );
  const launches = new Map<Fact, DescribedCall[]>(ran.map((fact) => [fact, launchesOf(fact, calls)]));
  const linked = new Set([...launches.values()].flat());
  const free = new Set(
    [...calls.values()].filter((call) => call.task && !linked.has(call) && outcomeOf(call) !== "denied"),
  );
  linkByPrompt(ran, launches, free);
  linkBySkill(
    ran,
    launches,
    [...calls.values()].filter((call) => call.skill && !linked.has(call)),
  );

  const agents = ran.map((fact) => toAgent(fact.thread ?? "", fact, launches.get(fact) ?? [], fact));
  // A launch that succeeded ran an agent, though its file may be missing. One that only lacks its link is not counted twice.
  const unlinked = agents.filter((agent) => agent.launchIds.length === 0 && agent.launches.length === 0).length;
  const fileless = [...free].filter((launch) => launch.result === "ok").slice(unlinked);
  return [...agents, ...fileless.map((launch) => toAgent(launch.id, undefined, [launch], launch))]
    .filter((agent) => !agent.launches[0]?.inherited)
    .sort((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0) || compareText(a.id, b.id));
}

/** The first of the agents' start times, in order, that passes the limit. -1 when none does. */
export function indexPastLimit(
  starts: readonly (number | null)[],
  { count, withinMs }: { count: number; withinMs: number },
): number {
  return starts.findIndex((at, i) => i >= count && (at ?? Infinity) - (starts[i - count] ?? -Infinity) <= withinMs);
}

/** A background agent runs on after its launch returns. Old clients have none, and their launches name no agent. */
export function hasReturned({ fact, launches: [launch] }: Agent): boolean {
  if (launch?.result === undefined || launch.isWorkflow) return false;
  return launch.result !== "ok" || fact.kind !== "agent" || fact.launchIds === undefined;
}

/** No record says that it finished, failed or was stopped since it last did anything, or that its client has exited. */
export function isRunning(agent: Agent, { threads, restartedAt }: Session): boolean {
  const { fact, id, startedAt } = agent;
  if (fact.kind !== "agent" || fact.continuedIn) return false;
  const messagedAt = fact.messagedAt?.at(-1);
  if (messagedAt === undefined && (fact.finished || hasReturned(agent))) return false;
  const lastAct = threads.get(id)?.facts.findLast(({ kind }) => kind === "response" || kind === "prompt");
  const ends = [fact.endedAt, fact.reportedEndAt, restartedAt].filter(isPresent);
  return Math.max(lastAct?.order ?? startedAt ?? 0, messagedAt ?? 0) > Math.max(...ends);
}

/** When it ended, or at the latest the client that it ran in. `parent` launched it. */
export function runsUntil(agent: Agent, parent: Thread): number {
  const { fact, startedAt, endedAt } = agent;
  const start = startedAt ?? 0;
  if (fact.kind !== "agent" || fact.finished || hasReturned(agent)) return endedAt ?? start;
  return endedAt ?? parent.facts.find(({ kind, order }) => kind === "restart" && order > start)?.order ?? Infinity;
}

export function runOf({ fact }: Agent): string | undefined {
  return fact.kind === "agent" ? fact.run : undefined;
}

/** The model that it was first run on. What was only asked for may be overridden, so it is not enough. */
export function startModelOf({ id, fact }: Agent, { threads }: Session): string | undefined {
  const first = threads.get(id)?.facts.find((it) => it.kind === "request" || isTurnResponse(it));
  const seen = first?.kind === "response" ? (first.model ?? first.requested) : first?.kind === "request" && first.model;
  return seen || (fact.kind === "agent" ? fact.resolved : undefined);
}

/** An agent and all that it launched, at any depth. */
export function familyOf(agent: Agent): Agent[] {
  const family = new Set([agent]);
  for (const member of family) for (const child of member.children) family.add(child);
  return [...family];
}
