/** Codex rollouts. They name the model that was requested, and never the one that answered. */

import { type FileContext, Row } from "../../jsonl/row.ts";
import { amount, contentText, flag, isObject, type Json, name, object, path, text, time } from "../../util/json.ts";
import { digest, toLabel } from "../../util/text.ts";
import type { Format } from "../client.ts";
import { canonicalModel } from "../models.ts";
import { type SettingState, trackSettings } from "../setting-tracker.ts";
import { addUnknownRecord } from "../unknown-records.ts";
import { unknownRolloutRow } from "./known-records.ts";
import { placeOfRollout } from "./places.ts";
import { isReplayed, type Replay, timeOfId } from "./replay.ts";
import { codexRoles } from "./roles.ts";
import { addCall, addCallEnd, addCallOutput, type CallState } from "./rollout-calls.ts";
import { codexRefusalCategory, codexUsage, speedOf } from "./tools.ts";

interface RolloutState extends CallState, SettingState {
  /** An agent that has yet to answer, and should run at the speed of the thread that launched it. */
  inheritsSpeed?: boolean;
  session?: string;
  thread?: string | null;
  /** Records before this ordinal are a copy of the parent's. */
  firstOwnOrdinal?: number;
  /** Present until the first row of a fork's own. */
  replay?: Replay;
  /** Where the start record is, and what it says of a fork. */
  start?: { at?: number; line: number; forkedFrom?: string; ordinal?: number };
  /** `codex exec` runs one turn, so each further turn is a resume. */
  headless?: boolean;
  turns?: number;
  requested?: string;
  copiedModel?: string;
  /** The response that is being written. */
  answer?: { chars: number; textHash?: string; hasCalls?: boolean };
  /** Newer clients write a record for each response. Older ones only count tokens. */
  recordsUsage?: boolean;
}

/** Codex moves a thread to it only at the usage limit. */
const RESERVE_MODEL = "gpt-reserve";

function addStart(meta: Json, at: number | undefined, line: number, context: FileContext, state: RolloutState): void {
  const id = name(meta.id);
  if (!id) return;
  const { subagent } = object(meta.source);
  const spawn = object(object(subagent).thread_spawn);
  const parent = name(spawn.parent_thread_id ?? meta.parent_thread_id);
  const session =
    subagent === undefined ? id : ([name(meta.session_id), parent].find((root) => root && root !== id) ?? id);
  const thread = session === id ? null : id;
  const firstOwnOrdinal = amount(meta.subagent_history_start_ordinal);
  const forkedFrom = name(meta.forked_from_id);
  Object.assign(state, {
    session,
    thread,
    firstOwnOrdinal,
    headless: meta.source === "exec",
    recordsCommands: meta.history_mode === "paginated",
    start: { at, line, forkedFrom, ordinal: amount(meta.forked_from_ordinal_exclusive) || undefined },
    replay: forkedFrom && !firstOwnOrdinal ? { createdAt: timeOfId(id), lastRowAt: at } : undefined,
  } satisfies RolloutState);

  const row = new Row(context, { source: "transcript", line, session, thread, at });
  row.add("", { kind: "session", client: "codex", version: name(meta.cli_version), project: path(meta.cwd) }, null);
  if (thread === null) return;
  const role = name(spawn.agent_role ?? meta.agent_role);
  const clientFolder = placeOfRollout(context.file)?.home;
  // A role can name a speed of its own.
  state.inheritsSpeed = flag(role === undefined);
  row.add(thread, {
    kind: "agent",
    launchIds: [],
    defined: row.definedModel({ format: codexRoles, type: role, project: text(meta.cwd), clientFolder }),
    // With no id of its root, an agent's agent is filed under its parent until the parent's rollout is read.
    parent: parent === session && amount(spawn.depth) < 2 ? undefined : parent,
    label: toLabel(text(spawn.agent_path)?.replace(/^.*\//, "") ?? text(spawn.agent_nickname) ?? ""),
    side: flag(!isObject(object(subagent).thread_spawn)),
  });
}

/** A fork that copied no turn must take its model from the parent's rollout. */
function endReplay({ model }: Replay, context: FileContext, state: RolloutState): void {
  const { session, thread, start } = state;
  state.replay = undefined;
  state.copiedModel = model;
  if (!session || thread !== null || !start) return;
  const row = new Row(context, { source: "transcript", line: start.line, session, thread, at: start.at });
  if (model) row.add("", { kind: "fork", model });
  else if (start.forkedFrom)
    row.add(start.forkedFrom, { kind: "fork", parent: start.forkedFrom, ordinal: start.ordinal });
}

function addResponse(id: string, usage: Json, row: Row, state: RolloutState): void {
  row.add(id, {
    kind: "response",
    id,
    role: "turn",
    requested: state.requested ?? state.copiedModel,
    ...state.answer,
    usage: codexUsage(usage),
  });
  trackSettings({ id, values: state.turnSettings ?? {} }, row, state);
  const speed = state.inheritsSpeed && state.turnSettings?.speed;
  if (speed) row.add(`${id}:speed`, { kind: "setting", setting: "speed", value: speed, atLaunch: true });
  state.inheritsSpeed = undefined;
  state.answer = undefined;
}

/** From a turn's context, or from the settings that were applied to the thread. */
function noteSettings(given: Json, state: RolloutState): void {
  const effort = name(given.effort ?? object(object(given.collaboration_mode).settings).reasoning_effort);
  const speed =
    given.service_tier === undefined ? state.turnSettings?.speed : speedOf(name(given.service_tier) ?? "default");
  state.turnSettings = { ...state.turnSettings, effort, speed };
}

function addResponseItem(item: Json, row: Row, state: RolloutState): void {
  const id = name(item.call_id ?? item.id);
  const type = text(item.type) ?? "";
  if (type === "message" && item.role === "assistant") {
    const words = contentText(item.content);
    state.answer = { chars: words.length, textHash: digest(words) };
  } else if (id && type.endsWith("_call_output")) addCallOutput(id, item, row, state);
  else if (id && (item.call_id ? !type.endsWith("_output") : type === "local_shell_call")) {
    state.answer = { chars: 0, ...state.answer, hasCalls: true };
    addCall(id, item, row, state);
  }
}

function addTurnEnd(event: Json, row: Row, state: RolloutState): void {
  const id = name(event.turn_id) ?? row.stamp;
  const { thread, at } = row.origin;
  if (state.answer) addResponse(id, {}, row, state);
  const error = event.type === "error" ? event : event.error;
  const category = codexRefusalCategory(object(error).codex_error_info);
  if (category) row.add(id, { kind: "refusal", final: true, category, model: state.requested });
  else if (isObject(error)) row.add(id, { kind: "error", fatal: true });
  if (thread !== null) row.add(thread, { kind: "agent", endedAt: at });
}

function addEvent(event: Json, row: Row, state: RolloutState): void {
  switch (event.type) {
    case "thread_settings_applied":
      return noteSettings(object(event.thread_settings), state);
    case "task_started":
      if (amount(event.model_context_window))
        state.turnSettings = { ...state.turnSettings, context: String(event.model_context_window) };
      if (state.headless && state.turns) row.add(row.stamp, { kind: "restart", ended: false });
      state.turns = (state.turns ?? 0) + 1;
      return row.add(name(event.turn_id) ?? row.stamp, { kind: "prompt", by: "operator" });
    case "item_completed":
      return addCallEnd(object(event.item), row, state);
    case "token_count":
      // With the time alone for an id, another session's response could be taken for a copy of it.
      if (!state.recordsUsage && state.answer)
        addResponse(`${state.session}${row.stamp}`, object(object(event.info).last_token_usage), row, state);
      return;
    case "error":
    case "task_complete":
      return addTurnEnd(event, row, state);
    case "turn_aborted":
      if (row.origin.thread !== null) row.add(row.origin.thread, { kind: "agent", endedAt: row.origin.at });
      return;
    default:
      return addCallEnd(event, row, state);
  }
}

function decodeRolloutRow(record: Json, line: number, context: FileContext, state: RolloutState): void {
  const payload = object(record.payload);
  const at = time(record.timestamp);
  if (state.session === undefined) {
    if (record.type === "session_meta") addStart(payload, at, line, context, state);
    return;
  }
  if (typeof record.ordinal === "number" && record.ordinal < (state.firstOwnOrdinal ?? 0)) return;
  // The copy starts with the parent's own start record.
  if (
    record.type === "session_meta" &&
    payload.id !== (state.thread ?? state.session) &&
    !state.turns &&
    !state.requested
  )
    state.replay ??= { createdAt: timeOfId(state.thread ?? state.session), lastRowAt: at };
  if (state.replay && isReplayed(record, at, state.replay)) return;
  if (state.replay) endReplay(state.replay, context, state);
  const row = new Row(context, {
    source: "transcript",
    line,
    session: state.session,
    thread: state.thread ?? null,
    at,
  });
  addUnknownRecord(unknownRolloutRow(record.type, payload), row);
  switch (record.type) {
    case "turn_context": {
      const model = canonicalModel(payload.model);
      const ordinal = amount(record.ordinal) || undefined;
      if (model === RESERVE_MODEL && state.requested && model !== state.requested)
        row.add(row.stamp, { kind: "fallback", cause: "usage-limit", from: state.requested, to: model, retracted: [] });
      if (model && model !== state.requested) row.add(row.stamp, { kind: "request", model, ordinal });
      state.requested = model ?? state.requested;
      return noteSettings(payload, state);
    }
    case "token_usage_record":
      state.recordsUsage = true;
      return addResponse(name(payload.response_id) ?? row.stamp, object(payload.usage), row, state);
    case "compacted":
      return row.add(row.stamp, { kind: "compaction" });
    case "response_item":
      return addResponseItem(payload, row, state);
    case "event_msg":
      return addEvent(payload, row, state);
  }
}

export const rollout: Format = {
  id: "codex-rollout",
  endings: [".jsonl", ".jsonl.zst"],
  recognises: ({ type, timestamp, payload }) =>
    typeof type === "string" && typeof timestamp === "string" && isObject(payload),
  openingsSuffice: ({ type, payload }) =>
    type === "world_state" || (text(object(payload).type) ?? "").endsWith("_call_output"),
  decode: decodeRolloutRow,
};
