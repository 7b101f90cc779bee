/** Everything that the probes read about one session, worked out once from its facts. */

import { type Client, type Fact, factsOfKind, seenBy } from "../facts.ts";
import { expectedModelFor, type ProbeSettings } from "../probe-settings.ts";
import { type Agent, findAgents } from "./agents.ts";
import { arrangeThreads, type Thread } from "./arrange.ts";
import { joinHints } from "./hints.ts";
import { type Call, type Cut, readLedger } from "./ledger.ts";
import { followThread, type Trail } from "./trail.ts";

export interface ThreadStory extends Thread {
  trail: Trail;
  calls: Call[];
  cuts: Cut[];
}

export interface Story {
  id: string;
  client: Client;
  clientVersion: string | null;
  project: string | null;
  expectedModel?: string;
  /** Hooks saw the session, so no call can have run unseen. */
  hooked: boolean;
  /** No more will be written, so what has not happened yet never will. */
  finished: boolean;
  main: ThreadStory;
  /** The main thread and every agent's. */
  threads: Map<string | null, ThreadStory>;
  agents: Agent[];
  /** By tool-use id. */
  calls: Map<string, Call>;
  settings: ProbeSettings;
}

function tellThread(thread: Thread, start: string | undefined): ThreadStory {
  // The client's own helpers run on whichever model it likes.
  const isHelper = thread.facts.some((fact) => fact.kind === "agent" && fact.side);
  const followed = isHelper ? [] : thread.facts;
  const trail = joinHints(followed, followThread(followed, start));
  return { ...thread, trail, ...readLedger(thread.facts, trail.moves) };
}

export function tellStory(id: string, facts: Fact[], settings: ProbeSettings, finished: boolean): Story {
  const [mainThread, ...agentThreads] = arrangeThreads(facts);
  const [session] = factsOfKind(mainThread.facts, "session");
  const client = session?.client ?? "claude-code";
  const project = session?.project ?? null;
  const expectedModel = expectedModelFor(settings, client, project);
  const agents = findAgents([mainThread, ...agentThreads].flatMap((thread) => thread.facts));
  const asked = new Map<string | null, string | undefined>(agents.map((agent) => [agent.id, agent.asked]));

  const main = tellThread(mainThread, expectedModel);
  const threads = [main, ...agentThreads.map((thread) => tellThread(thread, asked.get(thread.id)))];
  return {
    id,
    client,
    clientVersion: session?.version ?? null,
    project,
    expectedModel,
    hooked: session !== undefined && seenBy(session, "hook"),
    finished,
    main,
    threads: new Map(threads.map((thread) => [thread.id, thread])),
    agents,
    calls: new Map(threads.flatMap((thread) => thread.calls.map((call) => [call.fact.id, call] as const))),
    settings,
  };
}
