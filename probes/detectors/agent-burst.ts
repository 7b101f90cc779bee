/** More agents than the settings allow, in a minute or in all. It cannot tell a runaway from a large job. */

import type { AgentLimit, Probe } from "../probe.ts";
import { indexPastLimit } from "../session/agents.ts";
import type { ProbeSettings } from "../settings.ts";
import { plural } from "../util/text.ts";

export interface AgentBurstFields {
  count: number;
  /** The span that `count` was passed in. Absent when it is a total. */
  withinSeconds?: number;
}

function limitsIn({ agentBurst: { perMinute, total } }: ProbeSettings): Required<AgentLimit>[] {
  const rate = { measure: "total", count: perMinute, withinMs: 60_000 } as const;
  return total ? [rate, { ...rate, count: total, withinMs: Infinity }] : [rate];
}

export const agentBurst: Probe<"agent-burst", AgentBurstFields> = {
  kind: "agent-burst",
  section: "agents",
  publicFields: ["count", "withinSeconds"],
  triggers: () => false,
  agentLimits: (settings, found) => (found.length > 0 ? [] : limitsIn(settings)),
  detect({ agents, settings }) {
    const starts = agents.map(({ startedAt }) => startedAt);
    const detections = limitsIn(settings).flatMap((limit) => {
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
  summary: ({ count, withinSeconds }) =>
    `More than ${plural(count, "agent")} started ${withinSeconds ? "within a minute" : "in this session"}`,
  advice: () => "Stop the session if you did not ask for these.",
};
