/** The three ways in which work is done twice unawares. The probes and the guard both ask here. */

import { countBy, firstWhere } from "../util/collections.ts";
import { type Agent, familyOf } from "./agents.ts";
import { type Call, didRun, isMissing, mayHaveRun } from "./calls.ts";
import { factsOfKind } from "./facts.ts";
import { isRefusal, isTurnResponse } from "./interruptions.ts";
import { findRepeats, type Repeat, type RepeatRule, type Repeats } from "./repeats.ts";
import type { Session, Thread } from "./session.ts";
import type { Pair } from "./similarity.ts";
import type { Turn } from "./turns.ts";

const MINUTE_MS = 60_000;
const AFTER_EDIT_MS = 60 * MINUTE_MS;
const BEFORE_COMPACTION_MS = 60 * MINUTE_MS;
const AFTER_COMPACTION_MS = 10 * MINUTE_MS;

/** Nobody answered, so the operator's next prompt is most likely the same request, edited. */
function endsInRefusal({ facts }: Turn): boolean {
  const last = facts.findLast((fact) => isRefusal(fact) || isTurnResponse(fact) || fact.kind === "fallback");
  return last !== undefined && isRefusal(last);
}

/** A new prompt does not excuse a repeat while the conversation lacks the first, as the operator cannot see it either. */
function retryRule(wasAborted: (call: Call) => boolean): RepeatRule {
  return {
    reason: "retry",
    until(call) {
      if (!wasAborted(call)) return undefined;
      if (call.fact.isCheck) return call.turn.end;
      return isMissing(call) ? Infinity : call.turn.end + (endsInRefusal(call.turn) ? AFTER_EDIT_MS : 0);
    },
    isRepeat(first, later) {
      const [a, b] = [first.fact.responseId, later.fact.responseId];
      // A server's fallback withdraws the first part of a response, and another model writes the rest.
      if (a !== undefined && a === b) return first.withdrawnBy !== undefined && later.withdrawnBy !== first.withdrawnBy;
      if (a !== undefined && b !== undefined && first.aborted) return true;
      return later.fact.order >= Math.min(first.abortedAt ?? Infinity, first.turn.end);
    },
  };
}

/** A summary may lose that something was created. A call that was made several times before it is routine. */
function compactionRule({ facts, calls }: Thread): RepeatRule {
  const compactions = factsOfKind(facts, "compaction");
  const nextCompaction = ({ fact, turn }: Call): number | undefined => {
    const at = firstWhere(compactions, ({ order }) => order > fact.order)?.order ?? Infinity;
    return at < turn.end && at - fact.order <= BEFORE_COMPACTION_MS ? at : undefined;
  };
  const keyOf = (call: Call): string => `${nextCompaction(call)} ${call.fact.fingerprint}`;
  const times = countBy(
    calls.filter(({ fact }) => fact.creates),
    keyOf,
  );
  return {
    reason: "compaction",
    until(call) {
      const at = call.fact.creates && times[keyOf(call)] === 1 && didRun(call) ? nextCompaction(call) : undefined;
      return at === undefined ? undefined : Math.min(call.turn.end, at + AFTER_COMPACTION_MS);
    },
    isRepeat: (first, { fact }) =>
      fact.order > (nextCompaction(first) ?? Infinity) && `${first.fact.actions}` === `${fact.actions}`,
  };
}

/** Two agents on one task each do the work, in either order. */
function findRepeatsBetween({ first, again, similarity }: Pair<Agent>, callsOf: (agent: Agent) => Call[]): Repeat[] {
  const ours = new Set(familyOf(first).flatMap(callsOf));
  const calls = [...ours, ...familyOf(again).flatMap(callsOf)]
    .filter(({ fact }) => !fact.isCheck)
    .sort((a, b) => a.fact.order - b.fact.order);
  const { pairs } = findRepeats(calls, {
    reason: "duplicate-agent",
    until: (call) => (mayHaveRun(call) ? Infinity : undefined),
    isRepeat: (earlier, later) => ours.has(earlier) !== ours.has(later),
  });
  return pairs.map((pair) => ({ ...pair, similarity: pair.similarity * similarity }));
}

/** `callsIn` gives a thread's calls that count. A call that repeats several others comes last with its best reason. */
export function findAllRepeats(
  { threads, duplicates }: Pick<Session, "threads" | "duplicates">,
  callsIn: (thread: Thread) => Call[],
  wasAborted: (call: Call) => boolean,
): Repeats {
  const within = [...threads.values()].flatMap((thread) => {
    const rules = [
      ...(thread.facts.some(({ kind }) => kind === "compaction") ? [compactionRule(thread)] : []),
      ...(thread.interruptions.length > 0 || thread.calls.some(wasAborted) ? [retryRule(wasAborted)] : []),
    ];
    return rules.map((rule) => findRepeats(callsIn(thread), rule));
  });
  const callsOf = ({ id }: Agent): Call[] => {
    const thread = threads.get(id);
    return thread ? callsIn(thread) : [];
  };
  const between = duplicates.pairs.flatMap((pair) => findRepeatsBetween(pair, callsOf));
  return {
    pairs: [...between, ...within.flatMap(({ pairs }) => pairs)],
    candidates: within.flatMap(({ candidates }) => candidates),
  };
}
