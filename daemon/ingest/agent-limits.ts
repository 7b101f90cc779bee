/** Tells from the store's tallies whether a limit on agents may have been passed, without reading the agents. */

import { indexPastLimit } from "../../probes/session/agents.ts";
import { Tag } from "../../probes/session/excerpt.ts";
import type { Measure } from "../../probes/session/facts.ts";
import { deepestAgent } from "../../store/sql/agents.ts";
import type { Store } from "../../store/sql/store.ts";
import { tagTimes } from "../../store/sql/tags.ts";

/** More than `count` of a measure. A total may be over the agents that started within a span. */
export interface AgentLimit {
  measure: Measure;
  count: number;
  withinMs?: number;
}

/** What an evaluation changed: the earliest start time that came, went or moved, and whether an agent's parent did. */
export interface AgentChanges {
  since: number;
  nesting: boolean;
}

export function mayPassLimit(
  store: Store,
  session: number,
  limit: AgentLimit,
  { since, nesting }: AgentChanges,
): boolean {
  const { measure, count, withinMs = Infinity } = limit;
  // Spend grows with responses, and is checked as they are stored.
  if (measure === "usd") return false;
  if (measure === "depth") return nesting && deepestAgent(store, session, count + 1) > count;
  if (since === Infinity) return false;
  if (measure === "running") return tagTimes(store, session, Tag.closed, since, 0).length > count;
  return indexPastLimit(tagTimes(store, session, Tag.started, since, count), { count, withinMs }) !== -1;
}
