/**
 * Each limit of the budget that a session's agents pass, once, and each limit of the machine's that the daemon saw passed.
 * It counts too little where an agent's file, its end or its model's price is missing.
 */

import type { Detection, Probe } from "../probe.ts";
import { agentResponses, agentSpendIn, depthsOf, followRunning, sessionBudget } from "../session/agent-usage.ts";
import { type Fact, factsOfKind, MEASURES, type Measure } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
import { wordLimit } from "../wording.ts";

export interface AgentBudgetFields {
  scope: "session" | "machine";
  measure: Measure;
  limit: number;
}

/** Each gives the facts that together pass the limit, ending with the one that does, or none. */
const PASSING: Record<Measure, (session: Session, limit: number) => Fact[]> = {
  total: ({ agents }, limit) => (agents.length > limit ? agents.slice(0, limit + 1).map(({ fact }) => fact) : []),
  running(session, limit) {
    const runningAt = followRunning(session);
    for (const agent of session.agents) {
      const others = runningAt(agent.startedAt ?? 0).filter((it) => it !== agent);
      if (others.length >= limit) return [...others, agent].map(({ fact }) => fact);
    }
    return [];
  },
  depth(session, limit) {
    const [depthOf, byId] = [depthsOf(session), new Map(session.agents.map((agent) => [agent.id, agent]))];
    const line: Fact[] = [];
    let agent = session.agents.find(({ id }) => depthOf(id) > limit);
    for (; agent && !line.includes(agent.fact); agent = byId.get(agent.parent ?? "")) line.unshift(agent.fact);
    return line;
  },
  usd(session, limit) {
    let spent = 0;
    const responses = agentResponses(session);
    const index = responses.findIndex((response) => {
      spent += agentSpendIn(response, session.settings);
      return spent > limit;
    });
    const counted = responses.slice(0, index + 1);
    const threads = new Set(counted.map(({ thread }) => thread));
    return [...session.agents.filter(({ id }) => threads.has(id)).map(({ fact }) => fact), ...counted];
  },
};

function detection(identity: string, when: Fact, fields: AgentBudgetFields): Detection<AgentBudgetFields> {
  return { identity, severity: "warning", agentId: null, when, evidence: [when], fields };
}

export const agentBudget: Probe<"agent-budget", AgentBudgetFields> = {
  kind: "agent-budget",
  version: 1,
  about: "agents",
  publicFields: ["scope", "measure", "limit"],
  detect(session) {
    const budget = sessionBudget(session.settings);
    const own = MEASURES.flatMap((measure) => {
      const limit = budget[measure];
      const context = limit === undefined ? [] : PASSING[measure](session, limit);
      const when = context.at(-1);
      if (!when || limit === undefined) return [];
      return { ...detection(measure, when, { scope: "session", measure, limit }), context };
    });
    const machines = factsOfKind(session.main.facts, "machine-budget").map((fact) =>
      detection(fact.key, fact, { scope: "machine", measure: fact.measure, limit: fact.limit }),
    );
    return [...own, ...machines];
  },
  describe: (finding) => ({
    summary: `The agents passed ${wordLimit(finding)}`,
    advice: '"swapwatch agents" lists those that run. Stop some, or raise the budget.',
  }),
  summarise: () => ({ short: "agents over budget" }),
};
