/**
 * Agents that ran with no launch in the surviving conversation.
 * It says nothing while the launch may still be streaming, nor about an agent that merely cannot be linked.
 */

import type { Probe } from "../probe.ts";
import { isDoingOrDone } from "../session/duplicates.ts";
import { isModelTold } from "../session/session.ts";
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
  /** It was stopped before it had finished. */
  unfinished?: boolean;
  told?: boolean;
}

function adviceOn({ twinId, likely, unfinished, told }: AgentUnrecordedFields): string {
  if (unfinished) return "It was stopped before it had finished. Check what it did.";
  if (twinId) return adviceOnDuplicate(likely);
  return told ? "swapwatch tells the model of it." : "Tell the session of it, or its task may be launched again.";
}

export const agentUnrecorded: Probe<"agent-unrecorded", AgentUnrecordedFields> = {
  kind: "agent-unrecorded",
  version: 2,
  about: "extra-agents",
  publicFields: ["twinId", "likely", "declined", "unfinished", "told"],
  detect(session) {
    const { agents, duplicates } = session;
    const told = flag(isModelTold(session));
    const pairs = new Map(duplicates.pairs.map((pair) => [pair.first, pair]));
    return agents.flatMap((agent) => {
      const { id, label, fact, withdrawnBy: when } = agent;
      const { again, similarity = 1 } = pairs.get(agent) ?? {};
      if (!when) return [];
      const [declined, unfinished] = [flag(duplicates.declined.has(agent)), flag(!isDoingOrDone(agent, session))];
      const fields = { label, twinId: again?.id, likely: flag(similarity < 1), declined, unfinished, told };
      return { identity: id, severity: "critical", agentId: id, when, evidence: [fact, when], fields };
    });
  },
  describe: (finding) => ({
    summary: `Agent${quoted(finding.label)} ran, but its launch was withdrawn, so the conversation does not show it${finding.declined ? "; it is the only agent on its task" : ""}`,
    advice: adviceOn(finding),
  }),
  summarise(findings, { agents: { ran, recorded } }) {
    const only = findings.filter(({ declined }) => declined);
    const extra = findings.filter(({ twinId }) => twinId);
    const others = findings.filter(({ declined, twinId }) => !declined && !twinId);
    const lines = [
      `${plural(ran, "agent")} ran, the session knows of ${recorded}.${extra.length > 0 ? ` Extra: ${listAgentNames(extra)}` : ""}`,
      ...(others.length > 0 ? [`Missing from the conversation: ${listAgentNames(others)}`] : []),
      ...(only.length > 0 ? [`Alone on its task, as the second launch was turned down: ${listAgentNames(only)}`] : []),
    ];
    return { short: `${plural(ran, "agent")}, ${recorded} known`, lines };
  },
};
