/** Pairs calls that do the same work twice. blind-spots.ts says when that is a repeat. */

import { type BlindSpot, findBlindSpots, inSameResponse, type SessionSoFar } from "./blind-spots.ts";
import { type Call, didRun } from "./calls.ts";
import type { CallDescription } from "./facts.ts";
import type { Thread } from "./session.ts";
import { type Pair, similarity } from "./similarity.ts";

export interface Repeat extends Pair<Call> {
  /** Why the second call was made without knowing of the first. */
  reason: BlindSpot["reason"];
}

/** A call that a later one may repeat. */
export interface Candidate {
  call: Call;
  spot: BlindSpot;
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

/** The candidates that are still open, by a thread that cannot see them and a key of their work. */
type OpenCandidates = Map<string | null, Map<string, Set<Candidate>>>;

/** A server's fallback drops the first part of a response, and with it what that part had claimed. */
function stands({ again: claimant }: Pair<Call>, later: Call): boolean {
  return didRun(claimant) || (inSameResponse(claimant, later) && claimant.withdrawnBy === later.withdrawnBy);
}

function findMatch(open: OpenCandidates, again: Call): [Candidate, number] | undefined {
  const byKey = open.get(again.fact.thread);
  let best: [Candidate, number] | undefined;
  for (const key of byKey ? workKeys(again.fact) : []) {
    for (const candidate of byKey?.get(key) ?? []) {
      const { call, spot, until, keys, claim } = candidate;
      if (until <= again.fact.order || !keys.has(key)) byKey?.get(key)?.delete(candidate);
      else if (spot.hidesFrom(again)) {
        const claimed = claim && stands(claim, again) ? claim.similarity : 0;
        const score = sameWork(call.fact, again.fact);
        // What its own thread did explains it best.
        const isCloser = score === best?.[1] && best[0].spot.threads && !spot.threads;
        if (score > claimed && (score > (best?.[1] ?? 0) || isCloser)) best = [candidate, score];
        if (best?.[1] === 1 && !best[0].spot.threads) return best;
      }
    }
  }
  return best;
}

function addCandidate(open: OpenCandidates, candidate: Candidate): void {
  for (const thread of candidate.spot.threads ?? [candidate.call.fact.thread]) {
    const byKey = open.get(thread) ?? new Map<string, Set<Candidate>>();
    for (const key of candidate.keys) byKey.set(key, (byKey.get(key) ?? new Set()).add(candidate));
    open.set(thread, byKey);
  }
}

function consume(candidate: Candidate, pair: Pair<Call>): void {
  const { again } = pair;
  if (didRun(again)) candidate.until = Math.min(candidate.until, again.fact.order + AFTER_REPEAT_MS);
  if (didRun(again) && pair.similarity === 1) candidate.keys.clear();
  // A chain of commands may be made again in several calls.
  else if (didRun(again) && !again.fact.task) for (const key of workKeys(again.fact)) candidate.keys.delete(key);
  else candidate.claim = pair;
}

/**
 * `callsIn` gives a thread's calls that count. Each accounts for one repeat: of three copies launched after one was
 * withdrawn, one repeats it.
 */
export function findRepeats(
  session: SessionSoFar,
  callsIn: (thread: Thread) => Call[],
  wasAborted: (call: Call) => boolean,
): Repeats {
  const byThread = new Map([...session.threads.values()].map((thread) => [thread, callsIn(thread)]));
  const spots = findBlindSpots(session, byThread, wasAborted);
  const found: Repeats = { pairs: [], candidates: [] };
  const open: OpenCandidates = new Map();
  const calls = spots.size > 0 ? [...byThread.values()].flat().sort((a, b) => a.fact.order - b.fact.order) : [];
  for (const call of calls) {
    const [match, similarity = 0] = findMatch(open, call) ?? [];
    if (match) {
      const { reason, certainty = 1 } = match.spot;
      found.pairs.push({ first: match.call, again: call, similarity: similarity * certainty, reason });
      consume(match, { first: match.call, again: call, similarity });
    }
    for (const spot of spots.get(call) ?? []) {
      // Two that cannot see each other's work are one repeat, whichever does it next.
      if (match && spot.reason !== "retry" && spot.reason !== "same-response" && spot.hidesFrom(match.call)) continue;
      const candidate = { call, spot, until: spot.until, keys: new Set(workKeys(call.fact)) };
      if (!spot.threads) found.candidates.push(candidate);
      addCandidate(open, candidate);
    }
  }
  return found;
}
