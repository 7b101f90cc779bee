/**
 * After a fallback the client resolves an alias such as `opus` to the fallback model, so agents that were asked to run on
 * the newest of a family run on an older one. It is silent where nothing shows that the alias meant a newer one.
 */

import { findClient } from "../clients/list.ts";
import { displayName, isAlias, isOlderModel } from "../clients/models.ts";
import type { Detection, Probe } from "../probe.ts";
import { type Agent, startModelOf } from "../session/agents.ts";
import { isUnwanted } from "../session/model-state.ts";
import type { Session } from "../session/session.ts";
import { groupBy } from "../util/collections.ts";

export interface AgentAliasFields {
  alias: string;
  model: string;
}

export function resolutionOf(agent: Agent, session: Session): AgentAliasFields | undefined {
  const [alias, model] = [agent.launches[0]?.asked ?? agent.defined ?? agent.asked, startModelOf(agent, session)];
  return alias && model && isAlias(alias) && !isAlias(model) ? { alias, model } : undefined;
}

function detectIn(agent: Agent, session: Session): Detection<AgentAliasFields>[] {
  const fields = resolutionOf(agent, session);
  const change = session.main.history.switches.findLast(({ anchor }) => anchor.order <= (agent.startedAt ?? 0));
  if (!fields || change?.to !== fields.model || change.cause !== "refusal" || !isUnwanted(change, session)) return [];
  const usual = findClient(session.client)?.resolveAlias?.(fields.alias, session.clientVersion);
  if (![change.from, usual].some((other) => other && isOlderModel(fields.model, other))) return [];
  const when = agent.launches[0] ?? agent.fact;
  const evidence = [when, change.anchor];
  return [
    { identity: fields.model, severity: "warning", agentId: null, when, evidence, context: [agent.fact], fields },
  ];
}

export const agentAlias: Probe<"agent-alias", AgentAliasFields> = {
  kind: "agent-alias",
  version: 1,
  about: "agents",
  publicFields: ["alias", "model"],
  detect(session) {
    const all = session.agents.flatMap((agent) => detectIn(agent, session));
    return [...groupBy(all, ({ identity }) => identity).values()].flatMap((own) => own.slice(0, 1));
  },
  describe: ({ alias, model }) => ({
    summary: `Since the fallback, agents launched as "${alias}" run on ${displayName(model)}, an older model than it meant before`,
  }),
  summarise: (findings) => ({
    short: findings.map(({ alias, model }) => `"${alias}" agents on ${displayName(model)}`).join(" · "),
  }),
};
