/** Copilot CLI's `events.jsonl`, which holds a session and its agents. A message names the model that was requested. */

import { type FileContext, Row } from "../../jsonl/row.ts";
import type { UsagePart } from "../../session/facts.ts";
import { amount, flag, isObject, type Json, name, object, objects, path, text, time } from "../../util/json.ts";
import { toLabel } from "../../util/text.ts";
import type { Format } from "../client.ts";
import { causeOfStatus } from "../http-status.ts";
import { type SettingState, trackSettings } from "../setting-tracker.ts";
import { addUnknownRecord } from "../unknown-records.ts";
import { addCall, addCallEnd, addCallStart, type CallState, launchIdOf } from "./calls.ts";
import { unknownEvent } from "./known-records.ts";
import { addAutoPick, addModelChange, type ModelState, namedModel } from "./model-changes.ts";

interface EventState extends CallState, ModelState, SettingState {
  session?: string;
  /** The responses whose usage is on record and whose round has yet to end, one for each thread. */
  answering?: { thread: string | null; id: string; model?: string; refused?: boolean }[];
}

/** The input count includes the cache. */
function tokensOf(usage: Json): UsagePart[] {
  const [cacheRead, cacheWrite] = [amount(usage.cacheReadTokens), amount(usage.cacheWriteTokens)];
  const input = Math.max(0, amount(usage.inputTokens) - cacheRead - cacheWrite);
  return [{ model: null, input, output: amount(usage.outputTokens), cacheRead, cacheWrite, cacheWriteHour: 0 }];
}

function takeAnswering(row: Row, state: EventState): NonNullable<EventState["answering"]>[number] | undefined {
  const own = state.answering?.find(({ thread }) => thread === row.origin.thread);
  state.answering = state.answering?.filter((it) => it !== own);
  return own;
}

function addStart(id: string, data: Json, row: Row, state: EventState): void {
  const project = path(object(data.context).cwd);
  row.add("", { kind: "session", client: "copilot", version: name(data.copilotVersion), project }, null);
  state.requested = namedModel(data.selectedModel);
  if (state.requested) row.add(id, { kind: "request", model: state.requested });
}

function addUsage(id: string, usage: Json, row: Row, state: EventState): void {
  const { thread } = row.origin;
  const isTurn = /^conversation-(agent|subagent|user)$/.test(text(usage.interactionType) ?? "conversation-agent");
  const [model, stop] = [namedModel(usage.model), name(usage.finishReason)];
  const refused = flag(stop === "content_filter");
  const role = isTurn ? "turn" : "side";
  row.add(id, { kind: "response", id, role, requested: model, stop, refused, usage: tokensOf(usage) });
  if (!isTurn) return;
  takeAnswering(row, state);
  state.answering = [...(state.answering ?? []), { thread, id, model, refused }];
  if (thread === null) trackSettings({ id, values: { effort: name(usage.reasoningEffort) } }, row, state);
}

function addMessage(event: string, data: Json, row: Row, state: EventState): void {
  const { thread } = row.origin;
  const id = state.answering?.find((it) => it.thread === thread)?.id ?? event;
  const [requests, chars] = [objects(data.toolRequests), text(data.content)?.length ?? 0];
  const model = namedModel(data.model) ?? (thread === null ? state.requested : undefined);
  row.add(id, { kind: "response", id, role: "turn", requested: model, chars, hasCalls: flag(requests.length > 0) });
  for (const request of requests) addCall(request, { event, model }, row, state);
}

function addAgentEvent(type: string, data: Json, row: Row, state: EventState): void {
  // Old clients know an agent only by its launch.
  const thread = row.origin.thread ?? name(data.toolCallId);
  if (!thread) return;
  if (type === "subagent.started") {
    const launch = launchIdOf(data, state);
    const label = toLabel(text(data.agentDescription ?? data.agentDisplayName) ?? "");
    return row.add(
      thread,
      { kind: "agent", launchIds: launch ? [launch] : [], label, resolved: namedModel(data.model) },
      thread,
    );
  }
  const end = {
    endedAt: row.origin.at,
    failed: flag(type === "subagent.failed"),
    stopped: flag(data.cancelled === true),
  };
  row.add(thread, { kind: "agent", defined: namedModel(data.configuredModelPreference), ...end }, thread);
}

function addEvent(type: unknown, id: string, data: Json, row: Row, state: EventState): void {
  const isMain = row.origin.thread === null;
  switch (type) {
    case "session.start":
      return addStart(id, data, row, state);
    case "session.resume":
      state.requested = namedModel(data.selectedModel) ?? state.requested;
      return row.add(id, { kind: "restart", ended: false });
    case "session.shutdown":
      return isMain ? row.add(id, { kind: "restart", ended: true }) : undefined;
    case "session.model_change":
      // An agent's first one only says what it was given, which its launch may not have asked for.
      return isMain || data.cause !== undefined ? addModelChange(id, data, row, isMain ? state : {}) : undefined;
    case "session.auto_mode_resolved":
      return addAutoPick(id, data, row, isMain ? state : {});
    case "user.message":
      return row.add(id, { kind: "prompt", by: data.source || data.isAutopilotContinuation ? "client" : "operator" });
    case "session.usage_record":
      return addUsage(id, object(data.usage), row, state);
    case "assistant.message":
      return addMessage(id, data, row, state);
    case "assistant.turn_end": {
      const { id: responseId, model, refused } = takeAnswering(row, state) ?? {};
      return refused ? row.add(id, { kind: "refusal", final: true, responseId, model }) : undefined;
    }
    case "tool.execution_start":
      return addCallStart(data, id, row, state);
    case "tool.execution_complete":
      return addCallEnd(data, row, state);
    case "subagent.started":
    case "subagent.completed":
    case "subagent.failed":
      return addAgentEvent(type, data, row, state);
    case "session.error":
      return row.add(id, { kind: "error", cause: causeOfStatus(amount(data.statusCode)), fatal: true });
    case "session.compaction_complete":
      return data.success === true ? row.add(id, { kind: "compaction" }) : undefined;
    default:
      return addUnknownRecord(unknownEvent(type, data), row);
  }
}

function decodeEvent(record: Json, line: number, context: FileContext, state: EventState): void {
  const data = object(record.data);
  if (record.type === "session.start") state.session = name(data.sessionId);
  state.session ??= name(/([^\\/]+)[\\/]events\.jsonl/.exec(context.file)?.[1] ?? context.file);
  const thread = name(record.agentId ?? data.parentToolCallId) ?? null;
  const origin = { source: "transcript", line, session: state.session ?? "", thread } as const;
  const row = new Row(context, { ...origin, at: time(record.timestamp) });
  addEvent(record.type, name(record.id) ?? row.stamp, data, row, state);
}

export const events: Format = {
  id: "copilot-events",
  endings: ["events.jsonl"],
  recognises: ({ type, id, timestamp, data, parentId }) =>
    parentId !== undefined &&
    typeof type === "string" &&
    typeof id === "string" &&
    typeof timestamp === "string" &&
    isObject(data),
  openingsSuffice: ({ type }) => type === "tool.execution_complete" || type === "system.message",
  decode: decodeEvent,
};
