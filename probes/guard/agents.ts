/** The `agents` rule: ask before a launch that would pass a budget, or use a model that is not allowed. */

import { displayName } from "../clients/models.ts";
import {
  type AgentUsage,
  agentResponses,
  agentSpendIn,
  type Budget,
  depthsOf,
  followRunning,
  MACHINE_PERIOD_MS,
  passedMeasures,
  sessionBudget,
} from "../session/agent-usage.ts";
import { type Call, modelOf } from "../session/calls.ts";
import type { Session } from "../session/session.ts";
import { isAllowedForAgents, type ProbeSettings } from "../settings.ts";
import { firstIndexWhere, sumOf } from "../util/collections.ts";
import { onceFor } from "../util/lazy.ts";
import { wordLimit } from "../wording.ts";
import type { OtherSessions } from "./machine-usage.ts";
import { nameCall, type Verdict } from "./question.ts";
import type { GuardRule } from "./rule.ts";

export function hasMachineBudget({ agentBudget: { machine = {} } }: ProbeSettings): boolean {
  return (machine.running ?? machine.total ?? machine.usd) !== undefined;
}

export function limitsSpend({ agentBudget: { session, machine } }: ProbeSettings): boolean {
  return (session?.usd ?? machine?.usd) !== undefined;
}

export function limitsAgents(settings: ProbeSettings): boolean {
  const limits = [...Object.values(sessionBudget(settings)), settings.allowedAgentModels];
  return hasMachineBudget(settings) || limits.some((limit) => limit !== undefined);
}

/** A launch that was issued, and whose agent has yet to show. The next prompt ends the wait. */
function isPending({ fact, outcome, turn }: Call, now: Call): boolean {
  // Command hooks show a denial only as a batch with no run. The plugin journals the batch before its calls start.
  const wasDenied = fact.batchedAt !== undefined && !fact.rows;
  return outcome === "issued" && !wasDenied && turn.end > now.fact.order;
}

/** Each launch in order, with what the session's agents come to once it runs: in all, and in the machine's period. */
function* countLaunches(session: Session): Generator<[launch: Call, usage: AgentUsage, recent: AgentUsage]> {
  const { agents, calls, settings } = session;
  const [runningAt, depthOf, responses] = [followRunning(session), depthsOf(session), agentResponses(session)];
  const spent = [0];
  for (const response of responses) spent.push((spent.at(-1) ?? 0) + agentSpendIn(response, settings));
  const spentBefore = (at: number): number => spent[firstIndexWhere(responses, ({ order }) => order >= at)] ?? 0;
  const startedBefore = (at: number): number => firstIndexWhere(agents, ({ startedAt }) => (startedAt ?? 0) >= at);
  const agentOf = new Map(agents.flatMap((agent) => agent.launches.map(({ id }) => [id, agent])));
  const launches = [...calls.values()].filter(({ fact }) => fact.task).sort((a, b) => a.fact.order - b.fact.order);

  let pending: Call[] = [];
  for (const launch of launches) {
    const { id, order, thread } = launch.fact;
    const own = agentOf.get(id);
    const at = Math.min(order, own?.startedAt ?? Infinity);
    pending = pending.filter((it) => isPending(it, launch));
    const usage = {
      running: sumOf(runningAt(order), (agent) => Number(agent !== own)) + pending.length + 1,
      total: startedBefore(at) + pending.length + 1,
      depth: depthOf(thread) + 1,
      usd: spentBefore(at),
    };
    const dayStart = at - MACHINE_PERIOD_MS;
    const recent = { total: usage.total - startedBefore(dayStart), usd: usage.usd - spentBefore(dayStart) };
    yield [launch, usage, { ...usage, ...recent }];
    if (!own) pending.push(launch);
  }
}

function limitsPassed(scope: "session" | "machine", usage: Budget, budget: Budget): string[] {
  return passedMeasures(usage, budget).map(
    (measure) => `would go past ${wordLimit({ scope, measure, limit: budget[measure] ?? 0 })}`,
  );
}

function machineLimitsPassed(own: AgentUsage, others: OtherSessions | undefined, settings: ProbeSettings): string[] {
  if (!others || !hasMachineBudget(settings)) return [];
  if (others === "unknown") return ["cannot be checked against the machine's budget, as the daemon is not running"];
  const usage = { running: own.running + others.running, total: own.total + others.total, usd: own.usd + others.usd };
  return limitsPassed("machine", usage, settings.agentBudget.machine ?? {});
}

/** By the launch's id. With no `others`, as in a replay, the machine's budget is left out. */
export function judgeAgents(session: Session, others?: OtherSessions): Map<string, Verdict> {
  const { settings } = session;
  const verdicts = new Map<string, Verdict>();
  for (const [launch, usage, recent] of limitsAgents(settings) ? countLaunches(session) : []) {
    const { fact } = launch;
    // A type that no file defines may have a model of its own. The default type has its parent's.
    const model = fact.asked ?? fact.defined ?? (fact.inheritsModel ? modelOf(launch) : undefined);
    const reasons = [
      ...limitsPassed("session", usage, sessionBudget(settings)),
      ...machineLimitsPassed(recent, others, settings),
      ...(model && !isAllowedForAgents(session, model)
        ? [`would run on ${displayName(model)}, which is not allowed for agents`]
        : []),
    ];
    const reason = `The ${nameCall(fact)} ${reasons.join(", and ")}.`;
    if (reasons.length > 0) verdicts.set(fact.id, { decision: "ask", reason });
  }
  return verdicts;
}

const verdictsIn = onceFor((session: Session) => judgeAgents(session));

export const agentsRule: GuardRule = {
  name: "agents",
  description: "Ask before an agent that would pass the budget, or run on a model that is not allowed",
  async check({ id, task }, context) {
    const { settings } = context;
    if (task && settings.guardFault) throw new Error(settings.guardFault.replace(/\.$/, ""));
    if (!task || !limitsAgents(settings)) return undefined;
    const others = hasMachineBudget(settings) ? await context.otherSessions() : undefined;
    const session = context.sessionOfAgents();
    return (others ? judgeAgents(session, others) : verdictsIn(session)).get(id);
  },
};
