/** Assistant rows. One response is several rows with one message id. Keys are camelCase on disk, snake_case in output. */

import type { Row } from "../../jsonl/row.ts";
import type { CallInfo, ResponseInfo } from "../../session/facts.ts";
import { type IdState, responseIdOf, withoutNumber } from "../../session/ids.ts";
import { flag, type Json, name, names, object, objects, text } from "../../util/json.ts";
import { authorOf, canonicalModel, snapshotOf } from "../models.ts";
import { type SettingState, trackSettings } from "../setting-tracker.ts";
import { agentTypeOf, definedModelOf } from "./agent-definition.ts";
import { categoryIn, handoverInBlock, handoverInUsage, usageParts } from "./api-message.ts";
import { addModelChoice } from "./model-choices.ts";
import { callIdOf, refusedIdIn } from "./row-ids.ts";
import { describeClaudeCall } from "./tools.ts";
import { type WindowState, windowOf } from "./window.ts";

/** The main thread's response so far. Its totals only grow, so facts can merge by taking the larger. */
export interface OpenResponse {
  id: string;
  rows: string[];
  chars: number;
  charsBeforeHandover?: number;
}

export interface ResponseState extends SettingState, IdState, WindowState {
  response?: OpenResponse;
  /** The latest response that has calls, and their ids. */
  lastCalls?: { response: string; ids: string[] };
}

const CALLS_COMPARED = 8;
const POLICY_NOTICE = /^API Error: .{0,80}(violate our Usage Policy|safeguards flagged|safety measures)/;

/** The client's own message in the assistant's place: an error, a refusal, or what a slash command printed. */
function addSynthetic(record: Json, message: Json, row: Row, state: IdState): void {
  const words = text(objects(message.content)[0]?.text) ?? "";
  const requestId = name(record.requestId ?? record.request_id);
  const id = requestId ?? name(record.uuid) ?? row.stamp;
  const isError = record.error !== undefined || record.isApiErrorMessage === true || words.startsWith("API Error");
  if (message.stop_reason === "refusal" || (isError && POLICY_NOTICE.test(words))) {
    row.add(id, {
      kind: "refusal",
      final: true,
      requestId,
      responseId: refusedIdIn(record, state),
      model: canonicalModel(record.refusingModel),
      category: name(object(message.stop_details).category),
    });
  } else if (isError) row.add(id, { kind: "error", fatal: true });
  else addModelChoice(words, name(record.uuid), row);
}

function countText(open: OpenResponse, uuid: string, blocks: Json[]): void {
  if (open.rows.includes(uuid)) return;
  open.rows.push(uuid);
  for (const block of blocks) {
    if (block.type === "text") open.chars += text(block.text)?.length ?? 0;
    else if (block.type === "fallback") open.charsBeforeHandover ??= open.chars;
    // With --json-schema, this call is the answer.
    else if (block.name === "StructuredOutput") open.chars += JSON.stringify(block.input ?? {}).length;
  }
}

/** A gateway has sent one block twice. */
function isResent(id: string, { id: response }: ResponseInfo, state: ResponseState): boolean {
  const earlier = state.lastCalls?.response === response ? state.lastCalls.ids : [];
  state.lastCalls = { response, ids: [...earlier.slice(-CALLS_COMPARED), id] };
  return earlier.some((it) => it !== id && withoutNumber(it) === withoutNumber(id));
}

function addCalls(
  record: Json,
  blocks: Json[],
  response: ResponseInfo,
  uuid: string,
  row: Row,
  state: ResponseState,
): void {
  for (const [index, block] of blocks.entries()) {
    if (block.type !== "tool_use") continue;
    const [id, tool] = [callIdOf(block.id, "use", record, row, state, index), name(block.name)];
    if (!id || !tool) continue;
    const input = object(block.input);
    const model = response.handover?.to ?? response.model;
    const source = { kind: "call" as const, id, responseId: response.id, model, rows: [uuid] };
    // Spreading the description would work out all its details.
    const call: CallInfo = Object.assign(describeClaudeCall(tool, input, row.rules), source);
    if (call.task) call.defined = definedModelOf(agentTypeOf(input.subagent_type), record, row);
    if (isResent(id, response, state)) call.isResent = true;
    row.add(id, call);
    if (/^(Enter|Exit)PlanMode$|^exit_plan_mode$/.test(tool)) row.add(id, { kind: "plan", entered: tool[1] === "n" });
  }
}

export function hasOnlyThinking(record: Json): boolean {
  const { content } = object(record.message);
  return Array.isArray(content) && content.every((block) => object(block).type === "thinking");
}

export function addAssistantRow(record: Json, row: Row, state: ResponseState): void {
  const message = object(record.message);
  if (text(message.model)?.startsWith("<")) return addSynthetic(record, message, row, state);

  const uuid = name(record.uuid) ?? `${row.stamp}:${row.origin.line}`;
  const requestId = name(record.requestId ?? record.request_id);
  const token = requestId ?? (record.apiBlockIndex === 0 ? uuid : undefined);
  const id = responseIdOf(name(message.id) ?? requestId ?? uuid, token, state);
  const blocks =
    typeof message.content === "string" ? [{ type: "text", text: message.content }] : objects(message.content);
  const usage = object(message.usage);
  const requested = record.requestedModel ?? record.requested_model;
  const { model, exactModel } = authorOf(message.model, snapshotOf(requested));
  const response: ResponseInfo = {
    kind: "response",
    id,
    role: "turn",
    requestId,
    requested: canonicalModel(requested),
    model,
    exactModel,
    handover: blocks.map(handoverInBlock).findLast(Boolean) ?? handoverInUsage(usage),
    hasCalls: flag(blocks.some((block: Json) => block.type === "tool_use" && block.name !== "StructuredOutput")),
    answersByCall: flag(blocks.some((block: Json) => block.name === "StructuredOutput")),
    ended: flag(typeof message.stop_reason === "string"),
    stop: name(message.stop_reason),
    refused: flag(message.stop_reason === "refusal"),
    category: categoryIn(message, blocks),
    usage: usageParts(usage),
  };
  const { thread, at } = row.origin;
  if (thread === null) {
    if (state.response?.id !== id) state.response = { id, rows: [], chars: 0 };
    countText(state.response, uuid, blocks);
    response.chars = state.response.chars;
    response.charsBeforeHandover = state.response.charsBeforeHandover;
  }
  row.add(id, response);
  addCalls(record, blocks, response, uuid, row, state);
  // Output mixes the threads in one file.
  if (thread === null || row.origin.source === "transcript") {
    const effort = typeof record.effort === "number" ? String(record.effort) : name(record.effort);
    const context = windowOf(record.requestedModel, state);
    const values = { effort, context, speed: name(usage.speed) };
    trackSettings({ id, values, bySkill: flag(name(record.attributionSkill) !== undefined) }, row, state);
  }

  const retracted = names(record.supersedesUuids ?? record.supersedes);
  // The calls before a server's fallback are dropped, and an agent's row does not list them.
  const dropsCalls = thread !== null && blocks.some((block: Json) => block.type === "fallback");
  if (retracted.length > 0 || dropsCalls) row.add(id, { kind: "withdrawal", retracted });
  if (thread === null) return;
  const isAnswer =
    message.stop_reason === "end_turn" || blocks.some((block: Json) => block.name === "StructuredOutput");
  if (isAnswer && !response.hasCalls) row.add(thread, { kind: "agent", endedAt: at });
}
