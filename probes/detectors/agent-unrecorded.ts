/**
 * Agents that ran with no launch in the surviving conversation.
 * It says nothing while the launch may still be streaming, nor about an agent that merely cannot be linked.
 */

import type { Probe } from "../probe.ts";
import { flag } from "../util/json.ts";
import { plural } from "../util/text.ts";
import { adviceOnDuplicate, listAgentNames, quoted } from "../wording.ts";

export interface AgentUnrecordedFields {
  label?: string;
  /** The agent that was launched again for its task, and whether that is in other words. */
  twinId?: string;
  likely?: boolean;
  /** A second launch for its task was turned down. */
  declined?: boolean;
}

export const agentUnrecorded: Probe<"agent-unrecorded", AgentUnrecordedFields> = {
  kind: "agent-unrecorded",
  version: 1,
  about: "extra-agents",
  publicFields: ["twinId", "likely", "declined"],
  detect({ agents, duplicates }) {
    const pairs = new Map(duplicates.pairs.map((pair) => [pair.first, pair]));
    return agents.flatMap((agent) => {
      const { id, label, fact, withdrawnBy: when } = agent;
      const { again, similarity = 1 } = pairs.get(agent) ?? {};
      const declined = flag(duplicates.declined.has(agent));
      const fields = { label, twinId: again?.id, likely: flag(similarity < 1), declined };
      return when ? { identity: id, severity: "critical", agentId: id, when, evidence: [fact, when], fields } : [];
    });
  },
  describe: ({ label, declined, twinId, likely }) => ({
    summary: `Agent${quoted(label)} ran, but its launch was withdrawn and the session does not know of it${declined ? "; it is the only agent on its task" : ""}`,
    advice: twinId ? adviceOnDuplicate(likely) : "Tell the session of it, or its task may be launched again.",
  }),
  summarise(findings, { agents: { ran, recorded } }) {
    const only = findings.filter(({ declined }) => declined);
    const extra = findings.filter(({ twinId }) => twinId);
    const others = findings.filter(({ declined, twinId }) => !declined && !twinId);
    const lines = [
      `${plural(ran, "agent")} ran, the session knows of ${recorded}.${extra.length > 0 ? ` Extra: ${listAgentNames(extra)}` : ""}`,
      ...(others.length > 0 ? [`Unknown to the session: ${listAgentNames(others)}`] : []),
      ...(only.length > 0 ? [`Alone on its task, as the second launch was turned down: ${listAgentNames(only)}`] : []),
    ];
    return { short: `${plural(ran, "agent")}, ${recorded} known`, lines };
  },
};
