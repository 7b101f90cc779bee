/**
 * A repeat is work that a conversation does without being able to see that it was done already. This file says, for
 * each call, who cannot see it and until when. repeats.ts pairs the calls, for the probes and the guard alike.
 */

import { countBy, firstWhere, groupBy } from "../util/collections.ts";
import { type Agent, familyOf, runsUntil } from "./agents.ts";
import { cannotSee } from "./branches.ts";
import { type Call, didRun, isMissing, isUnconfirmed, mayHaveRun } from "./calls.ts";
import { factsOfKind, seenBy } from "./facts.ts";
import { isRefusal, isTurnResponse } from "./interruptions.ts";
import type { Session, Thread } from "./session.ts";
import type { Turn } from "./turns.ts";

export interface BlindSpot {
  reason: "retry" | "duplicate-agent" | "compaction" | "crash" | "other-branch" | "same-response";
  /** The threads that cannot see the call, where that is not its own. */
  threads?: string[];
  until: number;
  hidesFrom(later: Call): boolean;
  /** Below 1 where it only holds if two agents' tasks are the same. */
  certainty?: number;
}

export type SessionSoFar = Pick<Session, "threads" | "duplicates" | "agents">;

/** Undefined for a call that it does not hide. */
type FindSpot = (call: Call) => BlindSpot | undefined;

const MINUTE_MS = 60_000;
const AFTER_PROMPT_MS = 60 * MINUTE_MS;
const BEFORE_COMPACTION_MS = 60 * MINUTE_MS;
const AFTER_COMPACTION_MS = 10 * MINUTE_MS;

export function inSameResponse(earlier: Call, later: Call): boolean {
  const [a, b] = [earlier.fact.responseId, later.fact.responseId];
  return a !== undefined && b !== undefined ? a === b : isUnconfirmed(earlier) && earlier.abortedAt === undefined;
}

/** Nobody answered, so the operator's next prompt is most likely the same request, edited. */
function endsInRefusal({ facts }: Turn): boolean {
  const last = facts.findLast((fact) => isRefusal(fact) || isTurnResponse(fact) || fact.kind === "fallback");
  return last !== undefined && isRefusal(last);
}

/** A new prompt does not excuse a repeat while the conversation lacks the first, as the operator cannot see it either. */
function afterAbort(first: Call): BlindSpot {
  const { fact, turn, withdrawnBy, aborted, abortedAt = Infinity } = first;
  const lastsUntil = isMissing(first) ? Infinity : turn.end + (endsInRefusal(turn) ? AFTER_PROMPT_MS : 0);
  return {
    reason: "retry",
    until: fact.isCheck ? turn.end : lastsUntil,
    hidesFrom(later) {
      const [a, b] = [fact.responseId, later.fact.responseId];
      // A server's fallback withdraws the first part of a response, and another model writes the rest.
      if (a !== undefined && a === b) return withdrawnBy !== undefined && later.withdrawnBy !== withdrawnBy;
      return (a !== undefined && b !== undefined && aborted) || later.fact.order >= Math.min(abortedAt, turn.end);
    },
  };
}

function afterCrash(first: Call): BlindSpot | undefined {
  const { fact, turn } = first;
  if (!fact.cutOff || fact.isCheck || fact.task || !mayHaveRun(first)) return undefined;
  return {
    reason: "crash",
    until: turn.end + AFTER_PROMPT_MS,
    hidesFrom: (later) => !inSameResponse(first, later) || later.turn !== turn,
  };
}

/** A summary may lose that something was created, or that an agent still runs. A call made several times is routine. */
function afterCompaction(thread: Thread, agents: readonly Agent[]): FindSpot | undefined {
  const compactions = factsOfKind(thread.facts, "compaction");
  if (compactions.length === 0) return undefined;
  const nextCompaction = ({ fact }: Call): number =>
    firstWhere(compactions, ({ order }) => order > fact.order)?.order ?? Infinity;
  const isRecent = (call: Call): boolean =>
    nextCompaction(call) < call.turn.end && nextCompaction(call) - call.fact.order <= BEFORE_COMPACTION_MS;
  const keyOf = (call: Call): string => `${nextCompaction(call)} ${call.fact.fingerprint}`;
  const times = countBy(
    thread.calls.filter((call) => isRecent(call) && call.fact.creates),
    keyOf,
  );
  const launched = new Map(agents.map((agent) => [agent.launches[0], agent]));
  return (first) => {
    const [at, agent] = [nextCompaction(first), first.fact.task && launched.get(first.fact)];
    const isLost = agent
      ? runsUntil(agent, thread) > at
      : isRecent(first) && times[keyOf(first)] === 1 && didRun(first);
    if (!isLost) return undefined;
    return {
      reason: "compaction",
      until: agent ? runsUntil(agent, thread) : Math.min(first.turn.end, at + AFTER_COMPACTION_MS),
      hidesFrom: ({ fact }) => fact.order > at && `${first.fact.actions}` === `${fact.actions}`,
    };
  };
}

/** No call sees the result of another in its response. Only what creates something is plainly not meant twice. */
function withinResponse(calls: readonly Call[]): FindSpot {
  // A hook sees a call before any row names its response. Other calls that name none tell nothing.
  const isPlaced = ({ fact }: Call): boolean => fact.responseId !== undefined || seenBy(fact, "hook");
  const groups = groupBy(calls.filter(isPlaced), ({ fact }) => `${fact.responseId} ${fact.tool}`);
  return (first) => {
    const { responseId, tool } = first.fact;
    const group = groups.get(`${responseId} ${tool}`) ?? [];
    const hidesFrom = (later: Call): boolean =>
      (later.fact.isResent === true || later.fact.creates === true) &&
      later.fact.fingerprint === first.fact.fingerprint &&
      later.turn === first.turn &&
      later.withdrawnBy === first.withdrawnBy &&
      inSameResponse(first, later);
    const last = group.at(-1);
    if (!last || last === first || !isPlaced(first) || !mayHaveRun(first)) return undefined;
    if (!first.fact.creates && !group.some(({ fact }) => fact.isResent)) return undefined;
    return { reason: "same-response", until: last.fact.order + 1, hidesFrom };
  };
}

function onOtherBranch({ branches }: Thread): FindSpot | undefined {
  if (branches.size === 0) return undefined;
  return (first) =>
    mayHaveRun(first) && !first.fact.isCheck
      ? { reason: "other-branch", until: Infinity, hidesFrom: ({ fact }) => cannotSee(fact, first.fact, branches) }
      : undefined;
}

/** Two agents on one task each do the work, in either order. By the thread whose calls are hidden. */
function betweenTwins({ duplicates }: SessionSoFar): Map<string | null, BlindSpot[]> {
  const spots = new Map<string | null, BlindSpot[]>();
  for (const { first, again, similarity: certainty } of duplicates.pairs) {
    const [ours = [], theirs = []] = [first, again].map((agent) => familyOf(agent).map(({ id }) => id));
    const hide = (hidden: string[], threads: string[]): void => {
      const hidesFrom = ({ fact }: Call): boolean => threads.includes(fact.thread ?? "");
      const spot: BlindSpot = { reason: "duplicate-agent", threads, until: Infinity, certainty, hidesFrom };
      for (const id of hidden) spots.set(id, [...(spots.get(id) ?? []), spot]);
    };
    hide(ours, theirs);
    hide(theirs, ours);
  }
  return spots;
}

/** `calls` are those that count, by thread. The surest reason comes first. */
export function findBlindSpots(
  session: SessionSoFar,
  calls: ReadonlyMap<Thread, readonly Call[]>,
  wasAborted: (call: Call) => boolean,
): Map<Call, BlindSpot[]> {
  const [twins, launched] = [betweenTwins(session), groupBy(session.agents, ({ parent }) => parent)];
  const spots = new Map<Call, BlindSpot[]>();
  for (const [thread, own] of calls) {
    const finders: (FindSpot | undefined)[] = [
      (call) => (wasAborted(call) ? afterAbort(call) : undefined),
      afterCrash,
      withinResponse(own),
      onOtherBranch(thread),
      afterCompaction(thread, launched.get(thread.id) ?? []),
    ];
    for (const call of own) {
      const found = finders.flatMap((find) => find?.(call) ?? []);
      if (twins.has(thread.id) && mayHaveRun(call) && !call.fact.isCheck) found.push(...(twins.get(thread.id) ?? []));
      if (found.length > 0) spots.set(call, found);
    }
  }
  return spots;
}
