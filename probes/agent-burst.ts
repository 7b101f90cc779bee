/** More agents than the settings allow, in a minute or in all. It cannot tell a runaway from a large job. */

import type { Conclusion } from "./conclusion.ts";
import type { Story } from "./story/story.ts";

const MINUTE_MS = 60_000;

export function findAgentBurst(story: Story): Conclusion[] {
  const { perMinute, total } = story.settings.agentBurst;
  const agents = story.agents.filter((agent) => agent.startedAt !== null);
  const tooFast = agents.find(
    (agent, i) => (agent.startedAt ?? 0) - (agents[i - perMinute]?.startedAt ?? -Infinity) <= MINUTE_MS,
  );
  const over = tooFast ?? (total === undefined ? undefined : story.agents[total]);
  if (!over) return [];
  const limit = tooFast ? { count: perMinute, withinSeconds: MINUTE_MS / 1000 } : { count: total };
  return [
    {
      identity: "",
      when: over.fact,
      facts: [over.fact],
      fields: { kind: "agent-burst", severity: "warning", agentId: null, ...limit },
    },
  ];
}
