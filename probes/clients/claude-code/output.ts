/** What `claude -p` prints: stream-json, the same events as an array, or the result alone. */

import { type FileContext, Row } from "../../jsonl/row.ts";
import { describeTask } from "../../session/task.ts";
import { own } from "../../util/collections.ts";
import { amount, flag, isObject, type Json, name, names, object, objects, path, text, time } from "../../util/json.ts";
import { toLabel } from "../../util/text.ts";
import type { Format } from "../client.ts";
import { canonicalModel, snapshotOf } from "../models.ts";
import { compareVersions } from "../versions.ts";
import { addReportedEnds, endedAgent } from "./agent-rows.ts";
import { addAssistantRow, type ResponseState } from "./assistant-rows.ts";
import { addUnknownRecords } from "./known-records.ts";
import { addSystemRow, retractedBy } from "./system-rows.ts";
import { isPayloadRow } from "./transcript.ts";
import { addUserRow } from "./user-rows.ts";

interface OutputState extends ResponseState {
  version?: string;
  /** Another client prints this shape, and its `message.model` only repeats the request. */
  lookAlike?: boolean;
  /** Agents by the call that launched them. */
  agents?: Record<string, string>;
  /** Calls with no result yet, each with its row. */
  pending?: [uuid: string, call: string][];
}

/** From 2.1.358 a main-thread call leaves a row in the transcript as it starts. An agent's never does. */
export function recordsCallStarts(version: string | null | undefined): boolean {
  return compareVersions(version ?? "0", "2.1.358") >= 0;
}

/** Qwen Code, for one, has `qwen_code_version`. Early versions of Claude Code name no version at all. */
function otherClient(init: Json): string | undefined {
  if (init.claude_code_version !== undefined) return undefined;
  const key = Object.keys(init).find((it) => /(_v|V)ersion$/.test(it));
  if (key) return name(key.replace(/_?version$/i, "").replaceAll("_", "-"));
  return "permission_mode" in init ? "unknown" : undefined;
}

function withoutAuthor(record: Json): Json {
  return { ...record, message: { ...object(record.message), model: undefined } };
}

function addInit(record: Json, row: Row, state: OutputState): void {
  const id = name(record.uuid) ?? row.stamp;
  const model = canonicalModel(record.model);
  state.version = name(record.claude_code_version);
  state.response = undefined;
  const other = otherClient(record);
  state.lookAlike = flag(other !== undefined);
  row.add("", { kind: "session", client: other ?? "claude-code", version: state.version, project: path(record.cwd) });
  row.add(id, { kind: "prompt", by: "operator" });
  if (model) row.add(id, { kind: "request", model, snapshot: snapshotOf(record.model) });
}

function addAgentStart(record: Json, row: Row, state: OutputState): void {
  const [agent, launchId] = [name(record.task_id), name(record.tool_use_id)];
  if (!agent || !launchId || record.task_type !== "local_agent") return;
  state.agents = Object.assign(state.agents ?? {}, { [launchId]: agent });
  const [description, prompt] = [text(record.description) ?? "", text(record.prompt)];
  const task = prompt === undefined ? undefined : describeTask(description, prompt);
  row.add(agent, { kind: "agent", launchIds: [launchId], label: toLabel(description), task }, agent);
}

/**
 * A result that comes in just before a fallback may never be printed. The client starts a call as it prints it, unless
 * an earlier one is still running, so the first withdrawn call with no result had started.
 */
function addWithdrawnStart(record: Json, row: Row, state: OutputState): void {
  const retracted = retractedBy(record);
  const [, id] = state.pending?.find(([uuid]) => retracted.includes(uuid)) ?? [];
  if (id && !recordsCallStarts(state.version)) row.add(id, { kind: "call", id, started: true });
}

function trackCalls(record: Json, state: OutputState): void {
  for (const block of objects(object(record.message).content)) {
    const [uuid, id] = [name(record.uuid), name(block.id)];
    if (block.type === "tool_use" && uuid && id) state.pending = [...(state.pending ?? []).slice(-100), [uuid, id]];
    else if (block.type === "tool_result")
      state.pending = state.pending?.filter(([, call]) => call !== block.tool_use_id);
  }
}

/** `subtype: "success"` can come with `is_error: true`, and `modelUsage` says nothing of who answered. */
function addResult(record: Json, row: Row): void {
  const id = name(record.uuid) ?? row.stamp;
  const failed = record.is_error === true || (record.subtype ?? "success") !== "success";
  const structured = isObject(record.structured_output) ? JSON.stringify(record.structured_output) : "";
  const chars = failed ? 0 : (text(record.result) || structured).length;
  for (const denied of names(objects(record.permission_denials).map((denial) => denial.tool_use_id)))
    row.add(denied, { kind: "call", id: denied, result: "rule" });
  if (record.stop_reason === "refusal") row.add(id, { kind: "refusal", final: true });
  const stop = name((record.terminal_reason !== "completed" && record.terminal_reason) || record.stop_reason);
  row.add(id, { kind: "outcome", chars, stop, failed: flag(failed), flagged: flag(amount(record.safety_stops) > 0) });
}

function decodeOutputRow(record: Json, line: number, context: FileContext, state: OutputState): void {
  const session = name(record.session_id);
  if (!session) return;
  const launchId = name(record.parent_tool_use_id);
  const thread = launchId ? (name(record.agent_id) ?? own(state.agents ?? {}, launchId) ?? launchId) : null;
  const row = new Row(context, {
    source: "output",
    line,
    session,
    thread,
    at: time(record.timestamp ?? record.written_at),
  });
  addUnknownRecords(record, row);
  switch (record.type) {
    case "assistant":
      if (thread === null) context.state.turnOpen = true;
      trackCalls(record, state);
      return addAssistantRow(state.lookAlike ? withoutAuthor(record) : record, row, state);
    case "user":
      trackCalls(record, state);
      addUserRow(record, row, state);
      return;
    case "result":
      context.state.turnOpen = false;
      return addResult(record, row);
    case "system":
      // Output that never reaches a result was cut off, even when it ends before the first turn.
      context.state.turnOpen = record.subtype === "init" || (context.state.turnOpen ?? true);
      if (record.subtype === "init") return addInit(record, row, state);
      if (record.subtype === "task_started") return addAgentStart(record, row, state);
      if (record.subtype === "task_notification") addReportedEnds(endedAgent(record.task_id, record.status), row);
      addWithdrawnStart(record, row, state);
      return addSystemRow(record, row);
  }
}

export const output: Format = {
  id: "claude-output",
  headless: true,
  recognises: (record) => typeof record.type === "string" && typeof record.session_id === "string",
  openingsSuffice: isPayloadRow,
  decode: decodeOutputRow,
};
