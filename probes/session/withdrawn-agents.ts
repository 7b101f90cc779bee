/** What a thread's interruptions did to the agents that it launched. */

import { firstWhere, groupBy } from "../util/collections.ts";
import { type Agent, runOf } from "./agents.ts";
import type { Call } from "./calls.ts";
import type { Fact } from "./facts.ts";
import { isTurnResponse, provesWithdrawal } from "./interruptions.ts";
import type { Thread } from "./session.ts";

const RUN_STARTS_WITHIN_MS = 5 * 60 * 1000;

/** An agent that merely cannot be linked to a launch has none. */
function findWithdrawal(agent: Agent, proofs: Fact[], calls: ReadonlyMap<string, Call>): Fact | undefined {
  const { launchIds, launches, startedAt } = agent;
  if (launchIds.length === 0) return undefined;
  const written = launches.filter(({ rows }) => rows).map(({ id }) => calls.get(id)?.withdrawnBy);
  if (written.length > 0) return written.every(Boolean) ? written[0] : undefined;
  const byLaunch = calls.get(launches[0]?.id ?? "")?.withdrawnBy;
  return byLaunch ?? firstWhere(proofs, ({ order }) => order > (startedAt ?? Infinity));
}

/** The message came while a response streamed that a fallback then withdrew, and no call on record sent it. */
function wasSentByWithdrawn(at: number, { facts }: Thread, proofs: Fact[]): boolean {
  const next = firstWhere(proofs, ({ order }) => order >= at);
  if (next?.kind !== "fallback" || next.retracted.length === 0) return false;
  const before = facts.slice(0, facts.indexOf(next));
  const since = before.slice(Math.max(0, before.findLastIndex(isTurnResponse)));
  return (since[0]?.order ?? 0) <= at && !since.some((fact) => fact.kind === "call" && fact.messagesAgent);
}

function markUnrecorded(agent: Agent): void {
  if (agent.unrecorded) return;
  agent.unrecorded = true;
  agent.children.forEach(markUnrecorded);
}

/** Only a call's result names its run. One that was withdrawn without it takes the first unnamed run that follows it. */
function linkWithdrawnWorkflows({ calls }: Thread, launched: Agent[]): void {
  const workflows = calls.filter(({ fact }) => fact.isWorkflow);
  const named = new Set(workflows.map(({ fact }) => fact.run));
  const runs = groupBy(launched.filter(runOf), runOf);
  for (const { fact, withdrawnBy } of workflows) {
    if (!withdrawnBy) continue;
    const until = fact.order + RUN_STARTS_WITHIN_MS;
    const follows = ([run, [first]]: [string | undefined, Agent[]]): boolean =>
      !named.has(run) && (first?.startedAt ?? 0) >= fact.order && (first?.startedAt ?? 0) < until;
    const run = fact.run ?? [...runs].find(follows)?.[0];
    named.add(run);
    for (const agent of runs.get(run) ?? [])
      if (agent.launchIds.length === 0) Object.assign(agent, { launches: [fact], launchIds: [fact.id] });
  }
}

export function markWithdrawnAgents(thread: Thread, launched: Agent[], calls: ReadonlyMap<string, Call>): void {
  linkWithdrawnWorkflows(thread, launched);
  const proofs = thread.interruptions.filter((fact) => provesWithdrawal(fact) && fact.at !== null);
  for (const agent of launched) {
    const messagedAt = agent.fact.kind === "agent" ? agent.fact.messagedAt : undefined;
    agent.gotWithdrawnMessage = messagedAt?.some((at) => wasSentByWithdrawn(at, thread, proofs));
    agent.withdrawnBy = findWithdrawal(agent, proofs, calls);
    if (agent.withdrawnBy) markUnrecorded(agent);
  }
}
