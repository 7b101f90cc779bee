/** A session's agents as `swapwatch agents` lists them, and as the machine's budget counts them. */

import { agentSpendIn, depthsOf } from "../session/agent-usage.ts";
import { isRunning, startModelOf } from "../session/agents.ts";
import { type Fact, factsOfKind } from "../session/facts.ts";
import type { Session, Thread } from "../session/session.ts";
import { isoTime } from "../util/text.ts";
import { ownResponses, priceResponses } from "./cost.ts";

export interface RunningAgent {
  id: string;
  /** `session`: a whole session that was started from the other's shell, as with `claude -p`. */
  type: "agent" | "session";
  sessionId: string;
  project: string | null;
  /** The agent that launched it. */
  parent: string | null;
  label: string;
  model: string | null;
  depth: number;
  startedAt: string | null;
  lastActiveAt: string | null;
  /** So far, at list prices. Null where nothing is priced. */
  usd: number | null;
  /** The session's conversation holds its launch. */
  recorded: boolean;
}

export interface AgentActivity {
  id: string;
  running: RunningAgent[];
  /** When each agent started, and what each response cost. */
  starts: number[];
  spend: [at: number, usd: number][];
}

function progressOf(thread: Thread | undefined, { settings }: Session): Pick<RunningAgent, "lastActiveAt" | "usd"> {
  const responses = thread ? ownResponses(thread) : [];
  return {
    lastActiveAt: isoTime(thread?.facts.findLast(({ at }) => at !== null)?.at),
    usd: responses.length > 0 ? priceResponses(responses, settings.prices).usd : null,
  };
}

/** The agents of a session that has a parent are listed under that parent, one level down. */
export function agentActivity(session: Session): AgentActivity {
  const { id, project, parent: sessionParent, main, threads, agents, settings } = session;
  const depthOf = depthsOf(session);
  const running = [...agents, ...session.continuedAgents]
    .filter((agent) => isRunning(agent, session))
    .map(
      (agent): RunningAgent => ({
        id: agent.id,
        type: "agent",
        sessionId: sessionParent ?? id,
        project,
        parent: agent.parent ?? (sessionParent ? id : null),
        label: agent.label,
        model: threads.get(agent.id)?.history.current ?? startModelOf(agent, session) ?? null,
        depth: depthOf(agent.id) + Number(sessionParent !== undefined),
        startedAt: isoTime(agent.startedAt),
        ...progressOf(threads.get(agent.id), session),
        recorded: !agent.unrecorded,
      }),
    );
  const responses = [...threads.values()].flatMap(({ facts }) => factsOfKind(facts, "response"));
  // All of a child session's work is an agent's.
  const asAgents = (fact: Fact): Fact => (sessionParent ? { ...fact, thread: id } : fact);
  const spend = responses.map((fact): [number, number] => [fact.order, agentSpendIn(asAgents(fact), settings)]);
  const starts = agents.map(({ startedAt }) => startedAt ?? 0);
  if (sessionParent) {
    const startedAt = main.facts.find(({ at }) => at !== null)?.at;
    const place = { sessionId: sessionParent, project, parent: null, depth: 1, recorded: true };
    const own = { id, label: "", model: main.history.current ?? null, startedAt: isoTime(startedAt) };
    if (!session.ended) running.unshift({ ...own, type: "session", ...place, ...progressOf(main, session) });
    starts.unshift(startedAt ?? 0);
  }
  return { id, running, starts, spend: spend.filter(([, usd]) => usd > 0) };
}
