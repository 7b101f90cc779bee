/** A teammate in a pane is a session of its own, which names its team. Its lead knows it as `NAME@TEAM`. */

import type { Row } from "../../jsonl/row.ts";
import { type Json, name, object } from "../../util/json.ts";
import type { TaskEnd } from "./agent-rows.ts";

export interface TeamState {
  /** The team that this session leads. */
  team?: string;
  isTeammate?: boolean;
}

const IDLE_NOTICE =
  /<teammate-message teammate_id="([^"]{1,120})"[^>]*>\s*\{"type":"(?:idle_notification|shutdown_approved)"/g;

export function noteTeammate(result: Json, state: TeamState): void {
  if (result.status === "teammate_spawned") state.team = name(result.team_name);
}

/** In a prompt that the client writes to the lead. */
export function teammatesIdleIn(prompt: string, { team }: TeamState): TaskEnd[] {
  if (!team || !prompt.startsWith("<teammate-message")) return [];
  return [...prompt.matchAll(IDLE_NOTICE)].map(([, teammate]) => ({ id: `${name(teammate)}@${team}` }));
}

/** For a row of a main thread. A teammate is idle from the end of each answer. */
export function addTeammateRow(record: Json, row: Row, state: TeamState): void {
  const [teammate, team] = [name(record.agentName), name(record.teamName)];
  if (!teammate || !team) return;
  const { session, at } = row.origin;
  const isIdle = object(record.message).stop_reason === "end_turn" || record.subtype === "turn_duration";
  if (state.isTeammate && !isIdle) return;
  state.isTeammate = true;
  const id = `${teammate}@${team}`;
  row.add(id, { kind: "agent", hasFile: true, ownSession: session, endedAt: isIdle ? at : undefined }, id);
}
