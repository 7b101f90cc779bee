/** Pairs calls that do the same work twice. repeat-rules.ts says when that is a repeat. */

import { type Call, didRun, isUnconfirmed } from "./calls.ts";
import type { CallDescription } from "./facts.ts";
import { type Pair, similarity } from "./similarity.ts";

export interface Repeat extends Pair<Call> {
  /** Why the second call was made without knowing of the first. */
  reason: "retry" | "duplicate-agent" | "compaction";
}

/** A call that a later one may repeat. */
export interface Candidate {
  call: Call;
  until: number;
  /** The keys of its work that no later call has repeated. */
  keys: Set<string>;
  /** A repeat that did not run, or not yet. It stands only within its own response. */
  claim?: Pair<Call>;
}

export interface Repeats {
  pairs: Repeat[];
  candidates: Candidate[];
}

export interface RepeatRule {
  reason: Repeat["reason"];
  /** Until when a later call can repeat this one. Undefined when none can. */
  until(call: Call): number | undefined;
  isRepeat(first: Call, later: Call): boolean;
}

const LIKELY = 0.9;
/** How long a likely repeat leaves room for the rest of the work, or for a closer repeat. */
const AFTER_REPEAT_MS = 10 * 60 * 1000;

/** Calls that share none of these never do the same work. */
export function workKeys({ task, fingerprint, actions = [] }: CallDescription): string[] {
  return task ? ["agent"] : [fingerprint, ...actions];
}

/** 1 for the same work, 0 for other work, and in between for what is likely the same. */
export function sameWork(a: CallDescription, b: CallDescription): number {
  if (a.task && b.task) return similarity(a.task, b.task);
  if (a.effect === "read") return 0;
  return a.fingerprint === b.fingerprint ? 1 : a.actions?.some((action) => b.actions?.includes(action)) ? LIKELY : 0;
}

export function inSameResponse(earlier: Call, later: Call): boolean {
  const [a, b] = [earlier.fact.responseId, later.fact.responseId];
  return a !== undefined && b !== undefined ? a === b : isUnconfirmed(earlier) && earlier.abortedAt === undefined;
}

function findMatch(open: Map<string, Set<Candidate>>, again: Call, rule: RepeatRule): [Candidate, number] | undefined {
  let best: [Candidate, number] | undefined;
  for (const key of workKeys(again.fact)) {
    for (const candidate of open.get(key) ?? []) {
      const { call, until, keys, claim } = candidate;
      if (until <= again.fact.order || !keys.has(key)) open.get(key)?.delete(candidate);
      else if (rule.isRepeat(call, again)) {
        const claimed = claim && (didRun(claim.again) || inSameResponse(claim.again, again)) ? claim.similarity : 0;
        const score = sameWork(call.fact, again.fact);
        if (score > Math.max(claimed, best?.[1] ?? 0)) best = [candidate, score];
        if (best?.[1] === 1) return best;
      }
    }
  }
  return best;
}

function consume(candidate: Candidate, pair: Pair<Call>): void {
  const { again } = pair;
  if (didRun(again)) candidate.until = Math.min(candidate.until, again.fact.order + AFTER_REPEAT_MS);
  if (didRun(again) && pair.similarity === 1) candidate.keys.clear();
  // A chain of commands may be made again in several calls.
  else if (didRun(again) && !again.fact.task) for (const key of workKeys(again.fact)) candidate.keys.delete(key);
  else candidate.claim = pair;
}

/** `calls` are in order. Each accounts for one repeat: of three copies launched after one was withdrawn, one repeats it. */
export function findRepeats(calls: readonly Call[], rule: RepeatRule): Repeats {
  const found: Repeats = { pairs: [], candidates: [] };
  const open = new Map<string, Set<Candidate>>();
  for (const call of calls) {
    const [match, similarity = 0] = findMatch(open, call, rule) ?? [];
    if (match) {
      const pair = { first: match.call, again: call, similarity, reason: rule.reason };
      found.pairs.push(pair);
      consume(match, pair);
    }
    const until = match && call.abortedAt === undefined ? undefined : rule.until(call);
    if (until === undefined) continue;
    const candidate = { call, until, keys: new Set(workKeys(call.fact)) };
    found.candidates.push(candidate);
    for (const key of candidate.keys) open.set(key, (open.get(key) ?? new Set()).add(candidate));
  }
  return found;
}
