/**
 * Asks before a thread works on a model that nobody chose. It goes by the switches that the probes report, so the
 * operator's picks, opusplan, a skill's model and accepted pairs pass. A server's swap shows only once it answers.
 */

import { displayName, mayServe, sameModel } from "../clients/models.ts";
import { type Call, didRun } from "../session/calls.ts";
import type { Cause, Fact } from "../session/facts.ts";
import { categoryOf } from "../session/interruptions.ts";
import { isChosenAtPause, type ModelSwitch } from "../session/model-history.ts";
import { isUnwanted, ownSwitches } from "../session/model-state.ts";
import type { Session, Thread } from "../session/session.ts";
import { firstWhere } from "../util/collections.ts";
import { LISTED, withCategory } from "../wording.ts";
import { nameCall, switchAnswers } from "./question.ts";
import { attemptsIn, mayBeRepeated } from "./repeats.ts";
import type { GuardRule } from "./rule.ts";

export interface Hold {
  to: string;
  /** What happened, in whole sentences. */
  reason: string;
  /** The response that was cut off did something that the next model may do again. */
  mayRepeat?: boolean;
  /** The operator said to stop, and has sent no prompt since. */
  stopped: boolean;
}

const BECAUSE: Partial<Record<Cause, string>> = {
  refusal: "a request was flagged",
  overload: "the model was overloaded",
  unavailable: "the model was unavailable",
  "usage-limit": "a usage limit was reached",
  restricted: "the settings do not allow the model",
  resume: "the resume did not take up the model that it was on",
  upstream: "the server answered with another model than was requested",
};

/** An answer is journalled as a ruling on this, in place of a call's id. */
export function switchId(to: string, at: number): string {
  return `${to}@${at}`;
}

function answersAbout(model: string, since: number, session: Session): string[] {
  return switchAnswers(session)
    .filter(({ callId, order, remembered }) => (order >= since || remembered) && callId.startsWith(`${model}@`))
    .map(({ decision }) => decision);
}

function withdrawnBy(change: ModelSwitch, thread: Thread, session: Session): Call[] {
  const turn = firstWhere(thread.turns, ({ end }) => end > change.anchor.order);
  return attemptsIn(thread, session).filter((call) => call.turn === turn && mayBeRepeated(call));
}

function wordWithdrawn(change: ModelSwitch, thread: Thread, session: Session): string {
  const calls = withdrawnBy(change, thread, session);
  const told = calls.slice(0, LISTED).map((call) => {
    const verb = call.fact.task ? "started" : "ran";
    return `${didRun(call) ? verb : `may have ${call.fact.task ? verb : "run"}`} the ${nameCall(call.fact)}`;
  });
  const more = calls.length > LISTED ? `, and ${calls.length - LISTED} more` : "";
  if (told.length > 0) return ` The response that was cut off ${told.join(", ")}${more}.`;
  return change.cause === "refusal" ? " The response that was cut off changed nothing." : "";
}

export function wordSwitch(change: ModelSwitch, { agents }: Session): string {
  const { thread } = change.anchor;
  const agent = agents.find(({ id }) => id === thread);
  const who = thread === null ? "The session" : `The agent ${JSON.stringify(agent?.label || thread)}`;
  const because = withCategory(
    BECAUSE[change.cause] ?? "",
    change.cause === "refusal" ? categoryOf(change.facts) : null,
  );
  const why = because ? `because ${because}` : "with no cause on record";
  return `${who} went from ${displayName(change.from)} to ${displayName(change.to)}, ${why}.`;
}

function wordReason(change: ModelSwitch, thread: Thread, session: Session): string {
  return wordSwitch(change, session) + wordWithdrawn(change, thread, session);
}

/** The client's own pause has asked already. */
function isHeld(change: ModelSwitch, session: Session): boolean {
  if (session.settings.holdSwitches === "flagged" && change.cause !== "refusal") return false;
  return isUnwanted(change, session) && !isChosenAtPause(change);
}

/** Each switch of a past session that it would have asked about. */
export function listHolds(session: Session): { anchor: Fact; reason: string }[] {
  return [...session.threads.values()].flatMap((thread) =>
    ownSwitches(thread)
      .filter((change) => isHeld(change, session))
      .map((change) => ({ anchor: change.anchor, reason: wordReason(change, thread, session) })),
  );
}

/** `model` is the one that the thread is about to ask, or whose call it is about to run. */
export function judgeSwitch(session: Session, threadId: string | null, model: string): Hold | undefined {
  const thread = session.threads.get(threadId);
  if (!thread) return undefined;
  const { switches, chosen, choseAt = -Infinity } = thread.history;
  const last = switches.at(-1);
  // A return to a model that was itself a fallback is no better than the fallback.
  const isBack = last?.cause === "restored" && (chosen === undefined || mayServe(chosen, model));
  const change = isBack ? undefined : switches.findLast(({ cause }) => cause !== "restored");
  if (!change || !sameModel(change.to, model) || !isHeld(change, session)) return undefined;
  // A pick says which model to ask for, and not which one may answer in its place.
  if (choseAt > change.anchor.order && change.cause !== "upstream") return undefined;

  // One answer covers every thread that moves to this model in the operator's turn.
  const { turns } = session.main;
  const start = firstWhere(turns, ({ end }) => end > change.anchor.order)?.start ?? -Infinity;
  if (answersAbout(change.to, start, session).includes("skipped")) return undefined;
  return {
    to: change.to,
    reason: wordReason(change, thread, session),
    mayRepeat: withdrawnBy(change, thread, session).length > 0,
    stopped: answersAbout(change.to, turns.at(-1)?.start ?? -Infinity, session).includes("deny"),
  };
}

/** Only the plugin can hold a request, and it calls `judgeSwitch` for that. */
export const switchRule: GuardRule = {
  name: "switch",
  description: "Ask before anything works on a model that nobody chose",
};
