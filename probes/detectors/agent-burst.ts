/** More agents than the settings allow, in a minute or in all. It cannot tell a runaway from a large job. */

import type { Probe } from "../probe.ts";
import { indexPastLimit } from "../session/agents.ts";
import type { ProbeSettings } from "../settings.ts";
import { plural } from "../util/text.ts";

export interface AgentBurstFields {
  count: number;
  /** The span that `count` was passed in. Absent when it is a total. */
  withinSeconds?: number;
}

export function burstLimits({
  agentBurst: { perMinute, total },
}: ProbeSettings): { count: number; withinMs: number }[] {
  const rate = { count: perMinute, withinMs: 60_000 };
  return total ? [rate, { count: total, withinMs: Infinity }] : [rate];
}

export const agentBurst: Probe<"agent-burst", AgentBurstFields> = {
  kind: "agent-burst",
  version: 1,
  about: "agents",
  publicFields: ["count", "withinSeconds"],
  detect({ agents, settings }) {
    const starts = agents.map(({ startedAt }) => startedAt);
    const detections = burstLimits(settings).flatMap((limit) => {
      const index = indexPastLimit(starts, limit);
      const when = agents[index]?.fact;
      if (!when) return [];
      const context = agents.slice(index - limit.count, index + 1).map(({ fact }) => fact);
      const fields = {
        count: limit.count,
        withinSeconds: limit.withinMs < Infinity ? limit.withinMs / 1000 : undefined,
      };
      return [{ identity: "", severity: "warning" as const, agentId: null, when, evidence: [when], context, fields }];
    });
    return detections.sort((a, b) => a.when.order - b.when.order).slice(0, 1);
  },
  describe: ({ count, withinSeconds }) => ({
    summary: `More than ${plural(count, "agent")} started ${withinSeconds ? "within a minute" : "in this session"}`,
    advice: "Stop the session if you did not ask for these.",
  }),
  summarise: () => ({ short: "burst of agents" }),
};
