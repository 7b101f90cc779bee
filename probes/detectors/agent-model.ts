/**
 * An agent that starts on another model than its definition names, or on one that the settings do not allow.
 * It is silent where the definition cannot be found, or was saved after the launch.
 */

import { displayName, mayServe } from "../clients/models.ts";
import { comparePrices } from "../clients/prices.ts";
import type { Probe } from "../probe.ts";
import { startModelOf } from "../session/agents.ts";
import { isAccepted, isAllowedForAgents } from "../settings.ts";
import { groupBy } from "../util/collections.ts";
import { flag } from "../util/json.ts";
import { plural } from "../util/text.ts";
import { LISTED, listAgentNames, quoted } from "../wording.ts";

export interface AgentModelFields {
  label?: string;
  model: string;
  /** The model that its definition names, where that is another. */
  defined?: string;
  /** How `model` compares with it. Absent when the prices are equal or unknown. */
  price?: "costlier" | "cheaper";
  notAllowed?: boolean;
}

function wordModel({ model, defined, price, notAllowed }: AgentModelFields): string {
  const against = [
    defined && `${price ? `a ${price}` : "another"} model than the ${displayName(defined)} in its definition`,
    notAllowed && "which the settings do not allow for agents",
  ];
  return `ran on ${displayName(model)}, ${against.filter(Boolean).join(", ")}`;
}

export const agentModel: Probe<"agent-model", AgentModelFields> = {
  kind: "agent-model",
  version: 1,
  about: "agents",
  publicFields: ["model", "defined", "price", "notAllowed"],
  detect: (session) =>
    session.agents.flatMap((agent) => {
      const { settings } = session;
      const { id, fact, label, launches } = agent;
      const start = startModelOf(agent, session);
      if (!start) return [];
      const switched = session.threads.get(id)?.history.switches.map(({ to }) => to) ?? [];
      const banned = [start, ...switched].find((it) => !isAllowedForAgents(session, it));
      const defined = agent.defined && !mayServe(agent.defined, start) ? agent.defined : undefined;
      const model = defined ? start : banned;
      if (!model) return [];
      const notAllowed = flag(banned === model);
      const price = comparePrices(model, defined, settings.prices);
      // A gateway's user maps each alias to a model of their own, which has no list price.
      const isUnwanted = notAllowed || (price && defined && !isAccepted(settings, defined, model));
      return {
        identity: id,
        severity: isUnwanted ? "warning" : "info",
        agentId: id,
        when: fact,
        evidence: [fact, ...launches],
        fields: { label, model, defined, price, notAllowed },
      };
    }),
  describe: (finding) => ({
    summary: `Agent${quoted(finding.label)} ${wordModel(finding)}`,
    advice: finding.defined
      ? "A launch's own model, or a setting such as CLAUDE_CODE_SUBAGENT_MODEL, overrides the definition: tell the session to name none."
      : 'Stop it, or add the model to "allowedAgentModels".',
  }),
  summarise: (findings) => ({
    short: `${plural(findings.length, "agent")} on another model`,
    lines: [...groupBy(findings, wordModel)]
      .slice(-LISTED)
      .map(
        ([words, own]) =>
          `${own.length > 1 ? `Each of ${own.length} agents` : "Agent"} ${listAgentNames(own)} ${words}.`,
      ),
  }),
};
