/** Everything that the probes and the guard read about one session, worked out once from its facts. */

import { clientIdOf } from "../clients/list.ts";
import { expectedModelFor, type ProbeSettings } from "../settings.ts";
import { flatMap, groupBy } from "../util/collections.ts";
import { type Agent, findAgents } from "./agents.ts";
import { type Branches, findBranches, followBranches } from "./branches.ts";
import { type Call, findCalls, hadEffect } from "./calls.ts";
import { type Duplicates, findDuplicates, mergeDuplicates } from "./duplicates.ts";
import { type Fact, factsOfKind, seenBy } from "./facts.ts";
import { findInterruptions } from "./interruptions.ts";
import type { ModelHistory } from "./model-history.ts";
import { reconcile, type ThreadFacts } from "./reconcile.ts";
import { type Candidate, findRepeats, type Repeat } from "./repeats.ts";
import { joinSwitchNotices } from "./switch-notices.ts";
import { splitTurns, type Turn } from "./turns.ts";
import { markWithdrawnAgents } from "./withdrawn-agents.ts";

export interface Thread extends ThreadFacts {
  turns: Turn[];
  branches: Branches;
  history: ModelHistory;
  interruptions: Fact[];
  calls: Call[];
}

export interface Session {
  id: string;
  client: string;
  clientVersion: string | null;
  project: string | null;
  /** The session whose shell started this one. */
  parent?: string;
  expectedModel?: string;
  /** Hooks saw the session, so no call can have run unseen. */
  hooked: boolean;
  /** No more will be written, so what has not happened yet never will. */
  finished: boolean;
  /** When its client last exited or started again. No agent outlives that. */
  restartedAt?: number;
  /** Its client has exited. */
  ended: boolean;
  main: Thread;
  /** The main thread and every agent's. */
  threads: Map<string | null, Thread>;
  agents: Agent[];
  /** Agents that an earlier session launched and counts, and that went on in this one after `/clear`. */
  continuedAgents: Agent[];
  duplicates: Duplicates;
  /** By tool-use id. */
  calls: Map<string, Call>;
  /** Calls that ran twice, by the second's id. */
  repeats: Map<string, Repeat>;
  /** Calls that a later one in their thread may repeat. */
  repeatable: Candidate[];
  settings: ProbeSettings;
}

function buildThread({ id, facts }: ThreadFacts, startModel: string | undefined): Thread {
  const turns = splitTurns(facts);
  // The client's own helpers run on whichever model it likes.
  const followed = facts.some((fact) => fact.kind === "agent" && fact.side) ? [] : turns;
  const branches = findBranches(facts);
  const history = joinSwitchNotices(followed, followBranches(followed, startModel, branches));
  const interruptions = findInterruptions(facts, history.switches);
  const calls = findCalls(turns, interruptions, history.switches);
  return { id, facts, turns, branches, history, interruptions, calls };
}

/** The plugin or the hooks tell the model of each fallback, and of what ran unseen. */
export function isModelTold({ hooked, settings }: Session): boolean {
  return hooked && settings.tellModel !== false;
}

export function buildSession(id: string, facts: Fact[], settings: ProbeSettings, finished: boolean): Session {
  const [mainThread, ...agentThreads] = reconcile(facts);
  const [start] = factsOfKind(mainThread.facts, "session");
  const client = clientIdOf(facts);
  const project = start?.project ?? null;
  const expectedModel = expectedModelFor(settings, client, project);
  const everyAgent = findAgents(flatMap([mainThread, ...agentThreads], (thread) => thread.facts));
  const asked = new Map<string | null, string | undefined>(everyAgent.map((agent) => [agent.id, agent.asked]));

  const main = buildThread(mainThread, expectedModel);
  const all = [main, ...agentThreads.map((thread) => buildThread(thread, asked.get(thread.id)))];
  const calls = new Map(flatMap(all, (thread) => thread.calls.map((call) => [call.fact.id, call] as const)));
  const threads = new Map(all.map((thread) => [thread.id, thread]));
  const children = groupBy(everyAgent, (agent) => agent.parent);
  for (const agent of everyAgent) agent.children = children.get(agent.id) ?? [];
  const agents = everyAgent.filter(({ continued }) => !continued);
  const duplicates = mergeDuplicates(
    all
      .filter((thread) => children.has(thread.id))
      .map((thread) => {
        const launched = (children.get(thread.id) ?? []).filter(({ continued }) => !continued);
        if (thread.interruptions.length > 0) markWithdrawnAgents(thread, launched, calls);
        return findDuplicates(thread, launched);
      }),
  );
  const ranIn = (thread: Thread): Call[] => thread.calls.filter(hadEffect);
  const { pairs, candidates } = findRepeats({ threads, duplicates, agents }, ranIn, (call) => call.aborted);
  const restart = factsOfKind(main.facts, "restart").at(-1);
  const lastTurn = main.facts.findLast(({ kind }) => kind === "prompt" || kind === "response");
  return {
    id,
    client,
    clientVersion: start?.version ?? null,
    project,
    parent: start?.startedBy,
    expectedModel,
    hooked: start !== undefined && seenBy(start, "hook"),
    finished,
    restartedAt: restart?.order,
    ended: restart?.ended === true && restart.order >= (lastTurn?.order ?? -Infinity),
    main,
    threads,
    agents,
    continuedAgents: everyAgent.filter(({ continued }) => continued),
    duplicates,
    calls,
    repeats: new Map(pairs.filter(({ first }) => !first.fact.inherited).map((pair) => [pair.again.fact.id, pair])),
    repeatable: candidates,
    settings,
  };
}
