/** A session as `scan --json` and `sessions --json` report it. */

import type { Evaluation } from "../evaluate.ts";
import type { Finding } from "../finding.ts";
import { isRunning } from "../session/agents.ts";
import { type Call, denialOf, didRun } from "../session/calls.ts";
import { type Denial, type Effect, factsOfKind, isActivity } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
import { countBy, flatMap, isPresent, unique } from "../util/collections.ts";
import { isoTime } from "../util/text.ts";
import { type Answers, readAnswers } from "./answers.ts";
import { type Cost, ownResponses, priceResponses } from "./cost.ts";
import { explainLowerBound } from "./lower-bound.ts";

export interface Goal {
  outcome: "open" | "met" | "cleared" | "impossible";
}

export interface SessionReport extends Answers {
  id: string;
  client: string;
  clientVersion: string | null;
  project: string | null;
  files: string[];
  startedAt: string | null;
  lastAt: string | null;
  findings: Finding[];
  agents: { ran: number; recorded: number };
  /** Not finished, failed or stopped, by any record. */
  agentsRunning: number;
  calls: { ran: number; recorded: number };
  /** Calls that were issued, with no proof that they ran. */
  callsMayHaveRun: number;
  /** Why `calls.ran` is a lower bound, when it is. */
  callsLowerBound: string | null;
  effects: Partial<Record<Effect, number>>;
  denials: Partial<Record<Denial, number>>;
  goals: Goal[];
  cost: Cost;
  /** Titles, classifiers and compaction, where a source saw them. Not part of `cost`. */
  sideCost: Cost;
}

/** Every call of the session's own, but for agent launches. */
function toolCalls(session: Session): Call[] {
  return [...session.calls.values()].filter((call) => !call.fact.inherited && !call.fact.task);
}

function readGoals(session: Session): Goal[] {
  const goals: Goal[] = [];
  for (const { event } of factsOfKind(session.main.facts, "goal").filter((goal) => !goal.inherited)) {
    const open = goals.at(-1)?.outcome === "open" ? goals.at(-1) : undefined;
    const outcome = event === "set" || event === "unmet" ? "open" : event;
    if (open && event !== "set") open.outcome = outcome;
    else if (event !== "cleared") goals.push({ outcome });
  }
  return goals;
}

export interface ReportedSession {
  session: Session;
  report: SessionReport;
}

export function reportSession(
  { session, findings }: Pick<Evaluation, "session" | "findings">,
  files: string[],
): SessionReport {
  const threads = [...session.threads.values()];
  const calls = toolCalls(session);
  const ran = calls.filter(didRun);
  const responses = flatMap(threads, ownResponses);
  const ownRole = responses.some((response) => response.role === "turn") ? "turn" : "unsure";
  const costOf = (own: boolean): Cost =>
    priceResponses(
      responses.filter((it) => (it.role === ownRole) === own),
      session.settings.prices,
    );
  const times = flatMap(threads, (thread) => thread.facts.filter(isActivity).map((fact) => fact.at)).filter(isPresent);
  const denials = [...session.calls.values()].filter((call) => !call.fact.inherited).map((call) => denialOf(call.fact));
  return {
    id: session.id,
    client: session.client,
    clientVersion: session.clientVersion,
    project: session.project,
    files: unique(files).sort(),
    startedAt: isoTime(times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : null),
    lastAt: isoTime(times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : null),
    findings,
    agents: { ran: session.agents.length, recorded: session.agents.filter((agent) => !agent.unrecorded).length },
    agentsRunning: [...session.agents, ...session.continuedAgents].filter((agent) => isRunning(agent, session)).length,
    calls: { ran: ran.length, recorded: ran.filter((call) => !call.withdrawnBy).length },
    callsMayHaveRun: calls.filter((call) => call.outcome === "issued").length,
    callsLowerBound: explainLowerBound(session),
    effects: countBy(ran, (call) => call.fact.effect),
    denials: countBy(denials.filter(isPresent), (denial) => denial),
    goals: readGoals(session),
    ...readAnswers(session),
    cost: costOf(true),
    sideCost: costOf(false),
  };
}
