/** A thread's switches from model to model. follow-models.ts finds them. */

import { mayServe } from "../clients/models.ts";
import { type Cause, type Fact, type FactOf, factsOfKind, type ResponseInfo } from "./facts.ts";
import { wasSeenLive } from "./ownership.ts";

export interface ModelSwitch {
  from: string;
  to: string;
  cause: Cause;
  /** The fact that shows the switch, and gives it its place in the thread. */
  anchor: Fact;
  /** Everything that describes or explains it. */
  facts: Fact[];
  turn?: number;
  /** When the thread last answered before the switch. */
  since: number;
  atStart?: boolean;
  /** The operator had picked `from`, and the thread never left `to`. */
  pickIgnored?: boolean;
  /** Only a hook has seen it, and a hook cannot tell a fallback from opusplan. */
  provisional?: boolean;
  /** The last response from the old model. */
  previous?: FactOf<"response">;
  /** The first response from the new model. */
  response?: FactOf<"response">;
}

export interface ModelHistory {
  switches: ModelSwitch[];
  /** Each skill or command whose model was not used, once. The thread stayed where it was, so these are no switches. */
  ignoredSkills: ModelSwitch[];
  current?: string;
  /** The operator's choice, first and now. */
  firstChosen?: string;
  chosen?: string;
  /** The operator's choice as each response was written, where it was known by then. */
  chosenFor: Map<Fact, string>;
  /** The operator's last pick. It ends a stay on the fallback model, whether or not it moves the thread. */
  choseAt?: number;
  /** When the thread last answered. */
  answeredAt: number;
}

export function isOperators(cause: Cause): boolean {
  return cause === "manual" || cause === "plan-mode";
}

/** The session paused at a refusal, and the operator chose to go on with the fallback model. */
export function isChosenAtPause({ cause, facts }: ModelSwitch): boolean {
  const showsPause = (fact: Fact): boolean | undefined =>
    fact.kind === "refusal" ? fact.paused : fact.kind === "switch-notice" && fact.pausesOnFlag;
  // The server hands a request over without asking.
  const isHandover = facts.some((fact) => fact.kind === "response" && fact.handover);
  return cause === "refusal" && !isHandover && facts.some(showsPause);
}

/** Whether a fork copied it. A fork can give a record a new id, and then only the answer after it tells. */
export function isInherited({ anchor, response }: ModelSwitch): boolean {
  const mayBeRenamed = anchor.kind === "fallback" && !anchor.shared && !wasSeenLive(anchor);
  return ((mayBeRenamed && response) || anchor).inherited === true;
}

/** The fact whose time is the switch's: the command that made it, or else the first sign of it. */
export function momentOf({ cause, anchor, facts }: ModelSwitch): Fact {
  const command = facts.find(({ kind, at }) => (kind === "choice" || kind === "model-override") && at !== null);
  return (cause === "manual" && command) || anchor;
}

export function servedBy(response: ResponseInfo): string | undefined {
  return response.handover?.to ?? response.routedTo ?? response.model;
}

/** Responses aside, whose models show a switch only beside each other. */
export function mayShowSwitch(fact: Fact): boolean {
  return ["fallback", "switch-notice", "choice", "model-override"].includes(fact.kind) || isLoneSwap(fact);
}

/** A request that may be a side request is compared with its own response, and with nothing else. */
export function isLoneSwap(fact: Fact): boolean {
  if (fact.kind !== "response" || fact.role !== "unsure") return false;
  const [from, to] = [fact.requested, servedBy(fact)];
  return from !== undefined && to !== undefined && !mayServe(from, to);
}

export function skillOf({ facts }: ModelSwitch): string | undefined {
  return factsOfKind(facts, "model-override")[0]?.skill;
}
