/** The one line that a headless run leaves on stderr, where no status line and no question can be seen. */

import { displayName } from "../clients/models.ts";
import { wordSwitch } from "../guard/switch.ts";
import { didRun } from "../session/calls.ts";
import { type FactOf, factsOfKind } from "../session/facts.ts";
import { isUnwanted, ownSwitches, readModelState } from "../session/model-state.ts";
import type { Session } from "../session/session.ts";
import { countBy } from "../util/collections.ts";
import { plural, sanitize, shortId } from "../util/text.ts";

function wordSwitches(session: Session, since: number): string[] {
  const [first, ...others] = [...session.threads.values()]
    .flatMap(ownSwitches)
    .filter((change) => change.anchor.order >= since && isUnwanted(change, session));
  if (first) return [wordSwitch(first, session), ...(others.length > 0 ? [`Further switches: ${others.length}.`] : [])];
  const { model, chosen, displacedBy } = readModelState(session);
  const isStillAway = displacedBy && model && chosen && session.main.history.answeredAt >= since;
  return isStillAway ? [`${displayName(model)} answered, where ${displayName(chosen)} was asked for.`] : [];
}

function wordRulings(session: Session, since: number): string[] {
  const rulings = [...session.threads.values()]
    .flatMap(({ facts }) => factsOfKind(facts, "guard"))
    .filter(({ order, decision }) => order >= since && decision !== "skipped");
  const isHeldBack = ({ rule, callId }: FactOf<"guard">): boolean => {
    const call = session.calls.get(callId);
    return rule !== "switch" && !(call && didRun(call));
  };
  const heldBack = Object.entries(countBy(rulings.filter(isHeldBack), ({ rule }) => rule));
  const hasStopped = rulings.some(({ rule, decision }) => rule === "switch" && decision === "deny");
  return [
    ...(hasStopped ? ["Stopped by the switch guard."] : []),
    ...heldBack.map(([rule, count = 0]) => `The ${rule} guard held back ${plural(count, "call")}.`),
  ];
}

/** Undefined when no other model answered and no guard stepped in. `since` is when the run began. */
export function wordRecap(session: Session, since: number): string | undefined {
  const sentences = [...wordSwitches(session, since), ...wordRulings(session, since)];
  if (sentences.length === 0) return undefined;
  return sanitize(`swapwatch: ${sentences.join(" ")} More: swapwatch show ${shortId(session.id)}`);
}
