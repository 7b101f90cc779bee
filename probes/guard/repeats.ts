/**
 * Asks before a call or an agent that repeats work of which the model cannot know. Tests and linters pass.
 * It matches as the probes do, so it misses the same effect by another program, and a task in wholly new words.
 */

import type { Agent } from "../session/agents.ts";
import { inSameResponse } from "../session/blind-spots.ts";
import { type Call, didRun, mayHaveRun } from "../session/calls.ts";
import { isDoingOrDone } from "../session/duplicates.ts";
import { type FactOf, factsOfKind, seenBy } from "../session/facts.ts";
import { findRepeats, type Repeat } from "../session/repeats.ts";
import type { Session, Thread } from "../session/session.ts";
import { firstWhere } from "../util/collections.ts";
import { onceFor } from "../util/lazy.ts";
import { nameCall, switchAnswers } from "./question.ts";
import type { GuardRule } from "./rule.ts";

/** A withdrawn launch leaves no row, but its agent's own file tells the task. */
function lostLaunch({ id, parent, task, label, fact, startedAt, withdrawnBy }: Agent, { turns }: Thread): Call[] {
  const order = startedAt ?? 0;
  const turn = firstWhere(turns, ({ end }) => end > order);
  if (!task || !withdrawnBy || !turn) return [];
  const launch = {
    ...fact,
    kind: "call",
    id,
    thread: parent,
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
  const rulings = factsOfKind(thread.facts, "guard").filter(({ decision }) => decision !== "skipped");
  const held = new Set(rulings.map(({ rule, callId }) => `${rule} ${callId}`));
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
  compaction: "before the conversation was compacted",
  crash: "when the client was cut off",
  "other-branch": "in another client that has this session open",
  "same-response": "from this very response",
};

function isProven(call: Call): boolean {
  return didRun(call) && !call.fact.interrupted && !call.fact.cutOff;
}

function wordRepeat({ first, similarity, reason }: Repeat): string {
  const [did, mayHave] = first.fact.task ? ["started", "started"] : ["ran", "run"];
  const what = `The ${nameCall(first.fact)} ${isProven(first) ? `already ${did}` : `may already have ${mayHave}`}`;
  const verdict = similarity === 1 ? "would repeat it" : `looks like the same ${first.fact.task ? "task" : "work"}`;
  return `${what}, ${ORIGINS[reason]}. This one ${verdict}.`;
}

/** The launches of agents that were stopped before they had finished. Only a second launch can do their work. */
export function findUnfinishedLaunches(session: Session): Set<string> {
  const unfinished = session.agents.filter((it) => !isDoingOrDone(it, session) && !it.launches[0]?.isWorkflow);
  // No hook tells of the kill. A background launch returns at once, so one that never did was in the foreground.
  const killed = [...session.calls.values()].filter(
    ({ fact, abortedAt }) => fact.task && fact.result === undefined && abortedAt !== undefined && seenBy(fact, "hook"),
  );
  return new Set([
    ...unfinished.flatMap(({ id, launchIds }) => [id, ...launchIds]),
    ...killed.map(({ fact }) => fact.id),
  ]);
}

/** By the id of each call that would repeat work. */
export function judgeRepeats(session: Session): Map<string, Repeat> {
  const unfinished = findUnfinishedLaunches(session);
  const attempts = (thread: Thread): Call[] =>
    attemptsIn(thread, session).filter(({ fact }) => !unfinished.has(fact.id));
  const { pairs } = findRepeats(session, attempts, mayBeRepeated);
  return new Map(pairs.filter(({ again }) => !again.fact.isCheck).map((pair) => [pair.again.fact.id, pair]));
}

/** An earlier attempt at the same work was turned down, and the model has read why. */
function wasTold({ first, again }: Repeat, session: Session): boolean {
  return [...repeatsIn(session).values()].some(
    (it) =>
      it.first.fact === first.fact &&
      it.again.fact.thread === again.fact.thread &&
      it.again.fact.order < again.fact.order &&
      !mayHaveRun(it.again) &&
      !it.again.withdrawnBy &&
      !inSameResponse(it.again, again),
  );
}

const repeatsIn = onceFor(judgeRepeats);

/** At the switch guard's question, the operator chose to go on without repeating what had run. */
function isDeclined({ first }: Repeat, session: Session): boolean {
  const covers = ({ order, remembered }: FactOf<"guard">): boolean => remembered === true || order > first.fact.order;
  return switchAnswers(session).some((answer) => answer.skipsRepeats && covers(answer));
}

export const repeatsRule: GuardRule = {
  name: "repeats",
  description: "Ask before a call or an agent that repeats work which the conversation cannot see",
  async check({ id, effect, isCheck }, context) {
    const session = effect === "read" || isCheck ? undefined : context.sessionAround();
    const repeat = session && repeatsIn(session).get(id);
    if (!repeat) return undefined;
    const isSure = isProven(repeat.first);
    const reason = wordRepeat(repeat);
    const check = `${reason} Check whether it took effect. If not, make the call again.`;
    // A model that insists may know better, so the operator is asked after all.
    if (isDeclined(repeat, session) && !wasTold(repeat, session))
      return { decision: "deny", reason: `The operator chose not to repeat work. ${isSure ? reason : check}` };
    if (isSure || !(await context.isHeadless())) return { decision: "ask", reason };
    // With nobody to ask, work that may not have been done must not be denied for ever.
    if (!wasTold(repeat, session)) return { decision: "ask", reason: check };
    return { decision: "skipped", reason: "The model was told to check, and tried again." };
  },
};
