/** User rows: prompts, tool results, and notes that the client writes in the user's place. */

import type { Row } from "../../jsonl/row.ts";
import { OPENING_CHARS } from "../../jsonl/skim.ts";
import type { PromptInfo } from "../../session/facts.ts";
import type { IdState } from "../../session/ids.ts";
import { contentText, flag, type Json, name, object, objects, text } from "../../util/json.ts";
import { addAgentNote, addAgentsInResult, addReportedEnds, agentsEndedIn } from "./agent-rows.ts";
import { addModelChoice, addSkillModel } from "./model-choices.ts";
import { callIdOf, refusedIdIn } from "./row-ids.ts";
import { noteTeammate, type TeamState, teammatesIdleIn } from "./teams.ts";
import { claudeErrorResult, wasCutOff } from "./tools.ts";

export interface UserRowState extends IdState, TeamState {
  /** The slash command that started the turn. */
  command?: string;
}

const MADE_UP_RESULT = /^\[Tool call interrupted: the session ended/;
const COMMAND = /^(?:<command-message>[^<]*<\/command-message>\s*)?<command-name>\/?([^<]{1,120})</;
const NO_PROMPT = /^(<(command-name|local-command-|bash-(input|stdout|stderr))|\[Request interrupted)/;

export function hasOnlyToolResults(record: Json): boolean {
  const blocks = objects(object(record.message).content);
  return blocks.length > 0 && blocks.every((block) => block.type === "tool_result");
}

export function promptAuthor(prompt: string): PromptInfo["by"] {
  return /^<(task-notification|teammate-message)\b/.test(prompt) ? "client" : "operator";
}

function addResult(record: Json, block: Json, index: number, row: Row, state: UserRowState): void {
  const id = callIdOf(block.tool_use_id, "result", record, row, state, index);
  if (!id) return;
  const uuid = name(record.uuid);
  const rows = uuid ? [uuid] : [];
  if (block.is_error === true) {
    const meta = objects(record.tool_result_meta).find((entry) => entry.id === block.tool_use_id);
    const first = text(block.content) ?? text(objects(block.content)[0]?.text) ?? "";
    const kind = name(record.toolDenialKind ?? meta?.non_execution_kind);
    const decision = object(record.permissionDecision ?? meta?.permission_decision);
    const opening = first.slice(0, OPENING_CHARS);
    // A resume closes every open call in the same words, whether or not it had started.
    const isMadeUp = record.toolCallEnded === "end_unknown" || MADE_UP_RESULT.test(opening);
    const result = isMadeUp ? undefined : claudeErrorResult(opening, kind, decision);
    const started = flag(record.toolCallEnded === "stopped_during_run");
    row.add(id, { kind: "call", id, rows, result, started, cutOff: flag(isMadeUp || wasCutOff(opening)) });
    return;
  }
  const result = object(record.toolUseResult ?? record.tool_use_result);
  row.add(id, { kind: "call", id, rows, result: "ok", run: name(result.runId) });
  addSkillModel(result, row);
  addAgentsInResult(id, result, row);
  noteTeammate(result, state);
}

/** Returns the row's text when it starts a turn. */
export function addUserRow(record: Json, row: Row, state: UserRowState): string | undefined {
  const { content } = object(record.message);
  const results = objects(content).filter((block) => block.type === "tool_result");
  for (const [index, block] of results.entries()) addResult(record, block, index, row, state);

  const responseId = refusedIdIn(record, state);
  if (responseId) row.add(responseId, { kind: "refusal", responseId });
  if (responseId || results.length > 0 || record.isCompactSummary === true) return undefined;

  const words = contentText(content);
  addAgentNote(record, words, row);
  addReportedEnds([...agentsEndedIn(words), ...teammatesIdleIn(words, state)], row);
  if (record.isMeta === true) return undefined;
  state.command = name(COMMAND.exec(words)?.[1]);
  if (!NO_PROMPT.test(words)) return words;
  addModelChoice(words, name(record.uuid), row);
  return undefined;
}
