/** Which switches matter to the operator, and where they leave the main thread. */

import { findClient } from "../clients/list.ts";
import { mayServe, sameModel } from "../clients/models.ts";
import { isAccepted } from "../settings.ts";
import { type Cause, factsOfKind, seenBy } from "./facts.ts";
import { isRefusal } from "./interruptions.ts";
import { isChosenAtPause, isInherited, isOperators, type ModelSwitch } from "./model-history.ts";
import type { Session, Thread } from "./session.ts";

export interface ModelState {
  model: string | null;
  /** The operator's choice, as far as it is known. */
  chosen: string | null;
  /** Why the session is still on a model that nobody chose. It ends with a return, or with the operator's next pick. */
  displacedBy: Cause | null;
}

/** Without those that a fork copied. */
export function ownSwitches(thread: Thread): ModelSwitch[] {
  return thread.history.switches.filter((change) => !isInherited(change));
}

export function isAutomatic({ cause, provisional }: ModelSwitch): boolean {
  return !isOperators(cause) && cause !== "restored" && !provisional;
}

export function isUnwanted(change: ModelSwitch, { settings }: Session): boolean {
  return isAutomatic(change) && !isAccepted(settings, change.from, change.to);
}

/** Whether this switch may have withdrawn calls of which no source kept a trace. */
export function isUntraced({ cause, anchor, facts }: ModelSwitch, session: Session): boolean {
  // Once the client has used up its retry, an agent's fallback leaves no sign of the refusal.
  const followsRefusal = (): boolean =>
    session.threads.get(anchor.thread)?.interruptions.some((it) => isRefusal(it) && it.order < anchor.order) === true;
  const mayBeRefusal = cause === "refusal" || (cause === "unknown" && anchor.thread !== null && followsRefusal());
  if (!mayBeRefusal || session.hooked) return false;
  if (facts.some((fact) => seenBy(fact, "wire"))) return false;
  if (anchor.thread !== null) return true;
  const [record] = factsOfKind(facts, "fallback");
  const recordsStarts = findClient(session.client)?.recordsCallStarts?.(session.clientVersion);
  return record !== undefined && record.retracted.length > 0 && !recordsStarts && !seenBy(record, "output");
}

export function readModelState(session: Session): ModelState {
  const { switches, current, chosen, choseAt: pickedAt = -Infinity } = session.main.history;
  const choseAt = Math.max(pickedAt, switches.findLast(isChosenAtPause)?.anchor.order ?? -Infinity);
  const last = switches.findLast(({ anchor }) => anchor.kind !== "response" || anchor.role === "turn");
  const unwanted = switches.filter((change) => isUnwanted(change, session) && change.anchor.order > choseAt);
  const wanted = chosen ?? unwanted[0]?.from ?? null;
  const arrival = unwanted.findLast((change) => change.to === last?.to);
  const stays = arrival && current !== undefined && (last === arrival || last?.cause === "restored");
  const isBack = last?.cause === "restored" && wanted !== null && mayServe(wanted, last.to);
  return {
    model: current ?? null,
    chosen: stays && wanted !== null && sameModel(wanted, arrival.to) && !isBack ? arrival.from : wanted,
    displacedBy: stays && !isBack ? arrival.cause : null,
  };
}

/** The operator has picked a model again that a flag took the session off. */
export function isSwitchBack({ cause, to, anchor }: ModelSwitch, { main }: Session): boolean {
  const wasFlagged = (it: ModelSwitch): boolean =>
    it.cause === "refusal" && it.anchor.order < anchor.order && sameModel(it.from, to);
  return cause === "manual" && main.history.switches.some(wasFlagged);
}
