/** A session's agents as they are stored and shown. */

import type { Agent } from "../session/agents.ts";
import { factsOfKind } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
import { isoTime } from "../util/text.ts";
import { isFileMissing } from "./lower-bound.ts";

export interface AgentRow {
  id: string;
  parent: string | null;
  launchId: string | null;
  label: string;
  asked: string | null;
  /** The model that it was last seen on. */
  model: string | null;
  startedAt: string | null;
  endedAt: string | null;
  /** The surviving conversation holds its launch. */
  recorded: boolean;
  /** The later agent that was given the same task, which makes this one extra. */
  twinId: string | null;
  /** Present when the operator has dealt with it. */
  handled?: "stopped" | "kept";
  /** Present when no file of its own was found: the calls that its result reports, or 0. */
  missingCalls?: number;
}

function handlingOf({ id, fact }: Agent, { threads }: Session): AgentRow["handled"] {
  if (fact.kind === "agent" && fact.stopped) return "stopped";
  const last = factsOfKind(threads.get(id)?.facts ?? [], "ack").at(-1);
  return last && !last.undone ? "kept" : undefined;
}

export function listAgents(session: Session, agents: Agent[] = session.agents): AgentRow[] {
  const duplicates = new Map(session.duplicates.pairs.map(({ first, again }) => [first, again.id]));
  return agents.map((agent) => ({
    id: agent.id,
    parent: agent.parent,
    launchId: agent.launches[0]?.id ?? agent.launchIds[0] ?? null,
    label: agent.label,
    asked: agent.asked ?? null,
    model: session.threads.get(agent.id)?.history.current ?? null,
    startedAt: isoTime(agent.startedAt),
    endedAt: isoTime(agent.endedAt),
    recorded: !agent.unrecorded,
    twinId: duplicates.get(agent) ?? null,
    handled: handlingOf(agent, session),
    missingCalls: isFileMissing(agent, session) ? (agent.reportedCalls ?? 0) : undefined,
  }));
}
