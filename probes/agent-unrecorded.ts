/**
 * Agents that ran with no launch in the surviving conversation.
 * It says nothing while the launch may still be streaming, nor about an agent that merely cannot be linked.
 */

import type { Conclusion } from "./conclusion.ts";
import type { Fact } from "./facts.ts";
import type { Agent } from "./story/agents.ts";
import { provesWithdrawal } from "./story/ledger.ts";
import type { Story } from "./story/story.ts";

/** The record that shows the agent's launch to be gone from the conversation, if there is one. */
export function lostLaunchProof(agent: Agent, story: Story): Fact | undefined {
  if (agent.launchIds.length === 0) return undefined;
  const written = agent.launches
    .filter((launch) => launch.rows)
    .map((launch) => story.calls.get(launch.id)?.withdrawnBy);
  if (written.length > 0) return written.every(Boolean) ? written[0] : undefined;
  const { startedAt } = agent;
  if (startedAt === null) return undefined;
  const cuts = story.threads.get(agent.parent)?.cuts ?? [];
  return cuts.find((cut) => provesWithdrawal(cut) && (cut.fact.at ?? 0) > startedAt)?.fact;
}

export function findUnrecordedAgents(story: Story): Conclusion[] {
  return story.agents.flatMap((agent): Conclusion[] => {
    const proof = lostLaunchProof(agent, story);
    if (!proof) return [];
    return [
      {
        identity: agent.id,
        when: proof,
        facts: [agent.fact, proof],
        fields: { kind: "agent-unrecorded", severity: "critical", agentId: agent.id, label: agent.label },
      },
    ];
  });
}
