/** A session's state in a few words. */

import { byKind, probeOf } from "../detectors/list.ts";
import { sanitize } from "../util/text.ts";
import { modelNow } from "../wording.ts";
import type { SessionState } from "./session-state.ts";

export function wordGap(gap: string): string {
  return `swapwatch: ${gap}, run "swapwatch doctor"`;
}

/** Empty when all is well. */
export function statusSegment(state: SessionState): string {
  const { isDisplaced, model, agents, open, losses, gaps } = state;
  const shorts = byKind([...open, ...losses]).map(([kind, own]) => {
    const others = open.filter((it) => it.kind !== kind);
    return probeOf(kind)?.summarise(own, { agents, others, model }).short ?? kind;
  });
  return sanitize([isDisplaced && modelNow(state), ...shorts, ...gaps.map(wordGap)].filter(Boolean).join(" · "));
}
