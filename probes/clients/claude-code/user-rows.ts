/** User rows: prompts, tool results, and notes that the client writes in the user's place. */

import type { Row } from "../../jsonl/row.ts";
import { OPENING_CHARS } from "../../jsonl/skim.ts";
import type { PromptInfo } from "../../session/facts.ts";
import { contentText, type Json, name, object, objects, text } from "../../util/json.ts";
import { addAgentNote, addAgentsInResult, addReportedEnds, agentsEndedIn } from "./agent-rows.ts";
import { addModelChoice, addSkillModel } from "./model-choices.ts";
import { claudeErrorResult } from "./tools.ts";

const NO_PROMPT = /^(<(command-name|local-command-|bash-(input|stdout|stderr))|\[Request interrupted)/;

export function hasOnlyToolResults(record: Json): boolean {
  const blocks = objects(object(record.message).content);
  return blocks.length > 0 && blocks.every((block) => block.type === "tool_result");
}

export function promptAuthor(prompt: string): PromptInfo["by"] {
  return prompt.startsWith("<task-notification>") ? "client" : "operator";
}

function addResult(record: Json, block: Json, row: Row): void {
  const id = name(block.tool_use_id);
  if (!id) return;
  const uuid = name(record.uuid);
  const rows = uuid ? [uuid] : [];
  if (block.is_error === true) {
    const meta = objects(record.tool_result_meta).find((entry) => name(entry.id) === id);
    const first = text(block.content) ?? text(objects(block.content)[0]?.text) ?? "";
    const kind = name(record.toolDenialKind ?? meta?.non_execution_kind);
    const decision = object(record.permissionDecision ?? meta?.permission_decision);
    row.add(id, { kind: "call", id, rows, result: claudeErrorResult(first.slice(0, OPENING_CHARS), kind, decision) });
    return;
  }
  const result = object(record.toolUseResult ?? record.tool_use_result);
  row.add(id, { kind: "call", id, rows, result: "ok", run: name(result.runId) });
  addSkillModel(result, row);
  addAgentsInResult(id, result, row);
}

/** Returns the row's text when it starts a turn. */
export function addUserRow(record: Json, row: Row): string | undefined {
  const { content } = object(record.message);
  const results = objects(content).filter((block) => block.type === "tool_result");
  for (const block of results) addResult(record, block, row);

  const responseId = name(record.refusedMessageId ?? record.refused_message_id);
  if (responseId) row.add(responseId, { kind: "refusal", responseId });
  if (responseId || results.length > 0 || record.isCompactSummary === true) return undefined;

  const words = contentText(content);
  addAgentNote(record, words, row);
  addReportedEnds(agentsEndedIn(words), row);
  if (record.isMeta === true) return undefined;
  if (!NO_PROMPT.test(words)) return words;
  addModelChoice(words, name(record.uuid), row);
  return undefined;
}
