/**
 * The daemon runs the probes on an excerpt of a session, so that a new line costs the same however long the history.
 * These rules say which facts an excerpt needs for the probes to find what they would in all of them.
 */

import { familyOf, taskOf } from "./agents.ts";
import { outcomeOf } from "./calls.ts";
import { REWORDING_REACH } from "./duplicates.ts";
import type { Fact, FactOf } from "./facts.ts";
import { isTurnResponse } from "./interruptions.ts";
import { servedBy } from "./model-history.ts";
import type { Session } from "./session.ts";
import { startsTurn } from "./turns.ts";

/** How much an excerpt needs a fact, going by the fact itself. */
export const Weight = {
  /** Only near a trigger. */
  ordinary: 0,
  /** Needed with its thread, but says nothing until a later fact does: a call with no row yet. */
  waiting: 1,
  /** Needed with its thread. */
  basic: 2,
  /** A probe triggers on it. It is needed with everything from the response before it to the one after. */
  trigger: 3,
  /** A trigger that may take effect only in the next turn: the operator's pick. */
  delayed: 4,
} as const;
export type Weight = (typeof Weight)[keyof typeof Weight];

/** The two series of facts that triggers are placed against. */
export const Series = { other: 0, response: 1, prompt: 2 } as const;
export type Series = (typeof Series)[keyof typeof Series];

const BASIC_KINDS = new Set<Fact["kind"]>([
  "session",
  "agent",
  "request",
  "restart",
  "outcome",
  "fork",
  "branch",
  "uncounted",
  "ack",
  "setting",
  "setting-choice",
  "machine-budget",
  "child-report",
]);

export function seriesOf(fact: Fact): Series {
  return isTurnResponse(fact) ? Series.response : startsTurn(fact) ? Series.prompt : Series.other;
}

export function weightOf(fact: Fact, isTrigger: boolean): Weight {
  if (isTrigger) return fact.kind === "choice" ? Weight.delayed : Weight.trigger;
  if (BASIC_KINDS.has(fact.kind) || (fact.kind === "call" && fact.isWorkflow)) return Weight.basic;
  return fact.kind === "call" && fact.tool !== undefined && !fact.rows ? Weight.waiting : Weight.ordinary;
}

/** What a response weighs for differing from the one before it. */
export function weightAfter(previous: FactOf<"response"> | undefined, response: FactOf<"response">): Weight {
  if (!previous) return Weight.basic;
  const models = (it: FactOf<"response">): string => `${it.requested ?? servedBy(it)} ${servedBy(it) ?? it.requested}`;
  return models(previous) === models(response) ? Weight.ordinary : Weight.trigger;
}

/** With two branches alive, any call may repeat any other, and no excerpt is enough. */
export function spansSession(fact: Fact): boolean {
  return fact.kind === "branch" && (fact.live === true || fact.thread !== null);
}

export function isLaunch(fact: Fact): fact is FactOf<"call"> {
  return fact.kind === "call" && fact.task !== undefined;
}

/** What an evaluation notes on calls and agents, so that the next one finds those that it needs without a search. */
export const Tag = {
  /** It has changed since the last evaluation. */
  changed: "changed",
  /** It is part of an incident, or a finding rests on it. */
  pinned: "pinned",
  /** While any fact has it, the session is evaluated whole. */
  whole: "whole",
  /** An agent. The time is when it started, or when an interruption can no longer affect it. */
  started: "started",
  closed: "closed",
  /** It or an agent above it shares its task with another, so any of its calls may be a repeat. */
  duplicate: "duplicate",
  /** No id links it to an agent, or to a launch. */
  unlinkedLaunch: "unlinked-launch",
  unlinkedAgent: "unlinked-agent",
  /** A workflow that was withdrawn. Any agent of a run may be its own. */
  withdrawnWorkflow: "withdrawn-workflow",
  /** Until the tag's time, a launch with a similar task would duplicate it. */
  task: "task",
  /** Until the tag's time, a call with this key among its `workKeys` would repeat it. */
  work: (key: string): string => `work:${key}`,
  launchedBy: (callId: string): string => `launch:${callId}`,
};

export interface FactTag {
  key: string;
  tag: string;
  at: number;
}

/** `context` is what the detections rest on. */
export function tagFacts(
  { threads, agents, calls, duplicates, repeats, repeatable }: Session,
  context: readonly Fact[],
): FactTag[] {
  const tags: FactTag[] = [];
  const tag = ({ key }: Fact, name: string, at = 0): void => void tags.push({ key, tag: name, at });
  for (const fact of context) tag(fact, Tag.pinned);
  for (const { facts } of threads.values()) for (const fact of facts.filter(spansSession)) tag(fact, Tag.whole);

  const linked = new Set<string>();
  const paired = new Set(duplicates.pairs.flatMap(({ first, again }) => [...familyOf(first), ...familyOf(again)]));
  const matched = new Set(duplicates.pairs.filter(({ similarity }) => similarity === 1).map(({ first }) => first));
  for (const [index, agent] of agents.entries()) {
    const { fact, launchIds, launches, task, startedAt, endedAt } = agent;
    const ids = fact.kind === "agent" ? (fact.launchIds ?? []) : [];
    const isConfirmed = launchIds.length === 0 || launches.some(({ rows }) => rows);
    const atRiskUntil = duplicates.atRisk.get(agent);
    tag(fact, Tag.started, startedAt ?? 0);
    tag(fact, Tag.closed, (isConfirmed ? endedAt : undefined) ?? Infinity);
    if (fact.kind === "agent" && ids.length === 0) tag(fact, Tag.unlinkedAgent);
    for (const id of ids) tag(fact, Tag.launchedBy(id));
    for (const id of ids) linked.add(id);
    if (paired.has(agent)) tag(fact, Tag.duplicate);
    if (agent.unrecorded || agent.gotWithdrawnMessage || atRiskUntil !== undefined || paired.has(agent))
      tag(fact, Tag.pinned);
    if (!task || atRiskUntil === undefined || matched.has(agent)) continue;
    tag(fact, Tag.work(task.exact), atRiskUntil);
    const holder = [...launches, fact].find(taskOf);
    if (holder && index >= agents.length - REWORDING_REACH) tag(holder, Tag.task, atRiskUntil);
  }

  for (const { fact, aborted } of calls.values()) {
    if (fact.task && !linked.has(fact.id) && outcomeOf(fact) !== "denied") tag(fact, Tag.unlinkedLaunch);
    if (aborted) tag(fact, Tag.pinned);
    if (aborted && fact.isWorkflow) tag(fact, Tag.withdrawnWorkflow);
  }
  const involved = [...repeats.values()].flatMap(({ first, again }) => [first, again]);
  for (const { fact } of [...involved, ...duplicates.declined.values()]) tag(fact, Tag.pinned);
  for (const { call, keys, until } of repeatable) {
    tag(call.fact, Tag.pinned);
    for (const key of keys) tag(call.fact, Tag.work(key), until);
  }
  return tags;
}
