/**
 * Asks before a call or an agent that repeats work of which the model cannot know. Tests and linters pass.
 * It matches as the probes do, so it misses the same effect by another program, and a task in wholly new words.
 */

import type { Agent } from "../session/agents.ts";
import { type Call, didRun, mayHaveRun } from "../session/calls.ts";
import { factsOfKind } from "../session/facts.ts";
import { findAllRepeats } from "../session/repeat-rules.ts";
import type { Repeat } from "../session/repeats.ts";
import type { Session, Thread } from "../session/session.ts";
import { firstWhere } from "../util/collections.ts";
import { onceFor } from "../util/lazy.ts";
import { nameCall, type Verdict } from "./question.ts";
import type { GuardRule } from "./rule.ts";

/** A withdrawn launch leaves no row, but its agent's own file tells the task. */
function lostLaunch({ id, task, label, fact, startedAt, withdrawnBy }: Agent, { turns }: Thread): Call[] {
  const order = startedAt ?? 0;
  const turn = firstWhere(turns, ({ end }) => end > order);
  if (!task || !withdrawnBy || !turn) return [];
  const launch = {
    ...fact,
    kind: "call",
    id,
    order,
    tool: "Agent",
    effect: "unknown",
    label,
    fingerprint: "",
  } as const;
  const abortedAt = withdrawnBy.order;
  return [{ fact: { ...launch, task, result: "ok" }, outcome: "ran", turn, withdrawnBy, aborted: true, abortedAt }];
}

/** The thread's calls and launches that change something. One that the guard held back did not run, unless shown to. */
export function attemptsIn(thread: Thread, { agents }: Session): Call[] {
  const own = agents.filter(({ parent }) => parent === thread.id);
  const started = new Set(own.flatMap(({ launches }) => launches));
  const held = new Set(factsOfKind(thread.facts, "guard").map(({ rule, callId }) => `${rule} ${callId}`));
  const calls = thread.calls.map((call): Call => {
    if (started.has(call.fact)) return { ...call, outcome: "ran" };
    return call.outcome === "issued" && held.has(`repeats ${call.fact.id}`) ? { ...call, outcome: "denied" } : call;
  });
  return [...own.filter(({ launches }) => launches.length === 0).flatMap((it) => lostLaunch(it, thread)), ...calls]
    .filter(({ fact }) => fact.effect !== "read")
    .sort((a, b) => a.fact.order - b.fact.order);
}

/** The guard cannot wait for proof, so it also asks where a call only may have run, or may have been withdrawn. */
export function mayBeRepeated(call: Call): boolean {
  return call.abortedAt !== undefined && mayHaveRun(call);
}

const ORIGINS: Record<Repeat["reason"], string> = {
  retry: "from a response that was then cut off",
  "duplicate-agent": "in another agent that has the same task",
  compaction: "just before the conversation was compacted",
};

function toVerdict({ first, similarity, reason }: Repeat): Verdict {
  const [did, mayHave] = first.fact.task ? ["started", "started"] : ["ran", "run"];
  const what = `The ${nameCall(first.fact)} ${didRun(first) ? `already ${did}` : `may already have ${mayHave}`}`;
  const verdict = similarity === 1 ? "would repeat it" : `looks like the same ${first.fact.task ? "task" : "work"}`;
  return { decision: "ask", reason: `${what}, ${ORIGINS[reason]}. This one ${verdict}.` };
}

/** The question about each call that gets one, by the call's id. */
export function judgeRepeats(session: Session): Map<string, Verdict> {
  const { pairs } = findAllRepeats(session, (thread) => attemptsIn(thread, session), mayBeRepeated);
  return new Map(pairs.filter(({ again }) => !again.fact.isCheck).map((pair) => [pair.again.fact.id, toVerdict(pair)]));
}

const verdictsIn = onceFor(judgeRepeats);

export const repeatsRule: GuardRule = {
  name: "repeats",
  description: "Ask before a call or an agent that repeats one from a withdrawn response",
  async check({ id, effect, isCheck }, context) {
    const session = effect === "read" || isCheck ? undefined : context.sessionAround();
    return session && verdictsIn(session).get(id);
  },
};
