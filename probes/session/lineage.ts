/** What one session's files leave for another's to tell: whose agent its parent is, and which model a fork left. */

import { type Fact, type FactOf, inThreadOrder } from "./facts.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/**
 * An agent that names only its parent is filed under the parent's id. If that id turns out to be an agent's, the
 * session is part of that agent's session. Other ids than UUIDs can meet by chance.
 */
export function canNameSession(agentId: string | null): agentId is string {
  return agentId !== null && UUID.test(agentId);
}

/** The facts of a session that is really the agent `agent` of `session`. */
export function moveFacts(facts: Iterable<Fact>, session: string, agent: string): Fact[] {
  const move = (fact: Fact): Fact => {
    const moved = { ...fact, session, thread: fact.kind === "uncounted" ? null : (fact.thread ?? agent) };
    return moved.kind === "agent" && moved.thread !== agent ? { ...moved, parent: moved.parent ?? agent } : moved;
  };
  return [...facts].filter(({ kind }) => kind !== "session" && kind !== "name").map(move);
}

/** A teammate starts this soon after its launch. Teams in other sessions can have had the same names. */
const TEAMMATE_STARTS_WITHIN_MS = 10 * 60 * 1000;

export function isTeammateId(agentId: string | null): boolean {
  return agentId?.includes("@") === true;
}

/** Whether `own` is what a teammate's own session says of the agent that `launched` names in its lead's. */
export function isLeadOf(launched: Fact, own: Fact): boolean {
  if (launched.kind !== "agent" || own.kind !== "agent" || own.ownSession !== own.session) return false;
  const isLaunched = launched.launchIds !== undefined && launched.session !== own.session;
  return isLaunched && Math.abs(own.order - launched.order) < TEAMMATE_STARTS_WITHIN_MS;
}

/** What the parent had last requested where the fork left it. */
export function modelAtFork(fork: FactOf<"fork">, parentFacts: Iterable<Fact>): string | undefined {
  const isBefore = ({ ordinal, order }: FactOf<"request">): boolean =>
    ordinal !== undefined && fork.ordinal !== undefined ? ordinal < fork.ordinal : order <= fork.order;
  return [...parentFacts]
    .filter((fact): fact is FactOf<"request"> => fact.kind === "request" && fact.thread === null && isBefore(fact))
    .sort(inThreadOrder)
    .at(-1)?.model;
}

/** Stands for the parent's last response, which other clients' forks hold a copy of. */
export function withResponseBeforeFork(facts: Fact[]): Fact[] {
  const fork = facts.find((fact) => fact.kind === "fork");
  if (!fork?.model) return facts;
  const { key, session, thread, at, order, evidence, model } = fork;
  const base = { key: `response:${key}`, session, thread, at, order: order - 0.25, evidence, inherited: true };
  return [...facts, { ...base, kind: "response", id: key, role: "turn", requested: model }];
}
