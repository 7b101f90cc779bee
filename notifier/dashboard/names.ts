/** How one session's times and threads are written. */

import { groupBy } from "../../probes/util/collections.ts";
import { shortId } from "../../probes/util/text.ts";
import { clock, dayAndClock, type Time } from "./format.ts";
import { type ExtraTag, extraTagOf, inTreeOrder } from "./lanes.ts";
import type { SessionPage } from "./shapes.ts";

export interface Names {
  /** With a date, unless all of the session is today's. */
  time(at: Time): string;
  thread(agentId: string | null): string;
  /** The agent's short id, where another has its name. */
  distinctId(agentId: string | null): string | undefined;
  extraTag(agentId: string | null): ExtraTag | undefined;
  /** All that tells a thread from the others, as in `Review logging (a60e4e1d, extra)`. */
  fullThread(agentId: string | null): string;
}

function isToday(at: Time): boolean {
  return at === null || new Date(at).toDateString() === new Date().toDateString();
}

export function namesIn({ startedAt, lastAt, agentList }: SessionPage): Names {
  const agents = new Map(inTreeOrder(agentList).map((it) => [it.agent.id, it]));
  const namesakes = groupBy(agentList, ({ label }) => label);
  const thread = (id: string | null): string =>
    id === null ? "Main thread" : agents.get(id)?.agent.label || shortId(id);
  const distinctId = (id: string | null): string | undefined =>
    id !== null && (namesakes.get(thread(id))?.length ?? 0) > 1 ? shortId(id) : undefined;
  const extraTag = (id: string | null): ExtraTag | undefined => extraTagOf(agents.get(id ?? "") ?? {});
  return {
    time: isToday(startedAt) && isToday(lastAt) ? clock : dayAndClock,
    thread,
    distinctId,
    extraTag,
    fullThread: (id) => {
      const remarks = [distinctId(id), extraTag(id)].filter(Boolean).join(", ");
      return remarks ? `${thread(id)} (${remarks})` : thread(id);
    },
  };
}
