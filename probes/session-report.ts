/** A session as `scan --json` and `sessions --json` report it. */

import { lostLaunchProof } from "./agent-unrecorded.ts";
import { countBy, isPresent, unique } from "./collections.ts";
import { type Client, type Denial, type Effect, factsOfKind } from "./facts.ts";
import type { Finding } from "./finding.ts";
import { isUntraced, ownMoves } from "./model-switch.ts";
import { isoTime } from "./run-probes.ts";
import { type Answers, readAnswers } from "./story/answers.ts";
import { type Cost, ownResponses, priceResponses } from "./story/cost.ts";
import { type Call, denialOf, didRun } from "./story/ledger.ts";
import type { Story } from "./story/story.ts";

export interface Goal {
  outcome: "open" | "met" | "cleared" | "impossible";
}

export interface Session extends Answers {
  id: string;
  client: Client;
  clientVersion: string | null;
  project: string | null;
  files: string[];
  startedAt: string | null;
  lastAt: string | null;
  findings: Finding[];
  agents: { ran: number; recorded: number };
  calls: { ran: number; recorded: number };
  /** Calls that were issued, with no proof that they ran. */
  callsMayHaveRun: number;
  /** Why `calls.ran` is a lower bound, when it is. */
  callsLowerBound: string | null;
  effects: Partial<Record<Effect, number>>;
  denials: Partial<Record<Denial, number>>;
  goals: Goal[];
  cost: Cost;
  /** Titles, classifiers and compaction, where a witness saw them. Not part of `cost`. */
  sideCost: Cost;
}

export function countAgents(story: Story): Session["agents"] {
  return { ran: story.agents.length, recorded: story.agents.filter((agent) => !lostLaunchProof(agent, story)).length };
}

/** Every call of the session's own, but for agent launches. */
function toolCalls(story: Story): Call[] {
  return [...story.calls.values()].filter((call) => !call.fact.inherited && !call.fact.task);
}

export function explainLowerBound(story: Story): string | null {
  const untraced = [...story.threads.values()].flatMap(ownMoves).filter((move) => isUntraced(move, story));
  if (untraced.length === 0) return null;
  return untraced.some((move) => move.anchor.thread === null)
    ? `Claude Code ${story.clientVersion ?? "of this version"} leaves no trace of the calls in a withdrawn response`
    : "an agent's transcript holds no trace of the calls in a withdrawn response";
}

function readGoals(story: Story): Goal[] {
  const goals: Goal[] = [];
  for (const { event } of factsOfKind(story.main.facts, "goal").filter((goal) => !goal.inherited)) {
    const open = goals.at(-1)?.outcome === "open" ? goals.at(-1) : undefined;
    const outcome = event === "set" || event === "unmet" ? "open" : event;
    if (open && event !== "set") open.outcome = outcome;
    else if (event !== "cleared") goals.push({ outcome });
  }
  return goals;
}

export function reportSession(story: Story, findings: Finding[], files: string[]): Session {
  const threads = [...story.threads.values()];
  const calls = toolCalls(story);
  const ran = calls.filter(didRun);
  const responses = threads.flatMap(ownResponses);
  const ownRole = responses.some((response) => response.role === "turn") ? "turn" : "unsure";
  const costOf = (own: boolean): Cost =>
    priceResponses(
      responses.filter((it) => (it.role === ownRole) === own),
      story.settings.prices,
    );
  const times = threads.flatMap((thread) => thread.facts.map((fact) => fact.at)).filter(isPresent);
  const denials = [...story.calls.values()].filter((call) => !call.fact.inherited).map((call) => denialOf(call.fact));
  return {
    id: story.id,
    client: story.client,
    clientVersion: story.clientVersion,
    project: story.project,
    files: unique(files).sort(),
    startedAt: isoTime(times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : null),
    lastAt: isoTime(times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : null),
    findings,
    agents: countAgents(story),
    calls: { ran: ran.length, recorded: ran.filter((call) => !call.withdrawnBy).length },
    callsMayHaveRun: calls.filter((call) => call.outcome === "issued").length,
    callsLowerBound: explainLowerBound(story),
    effects: countBy(ran, (call) => call.fact.effect),
    denials: countBy(denials.filter(isPresent), (denial) => denial),
    goals: readGoals(story),
    ...readAnswers(story),
    cost: costOf(true),
    sideCost: costOf(false),
  };
}
