/** pi's session files and JSON output. A message's `model` is the request, and only `responseModel` names the author. */

import { authorOf, canonicalModel, snapshotOf } from "../clients/models.ts";
import { NO_STOP_REASON } from "../journals/wire-reply.ts";
import type { Row } from "../jsonl/row.ts";
import { amount, contentText, flag, isObject, type Json, name, object, objects, text } from "../util/json.ts";
import type { HarnessFormat, RunWriter } from "./harness.ts";
import { addToolCalls } from "./tool-calls.ts";

interface PiState {
  next?: RunWriter;
  effort?: string;
}

/** These repeat what `message_end` has. */
const REPEATING_EVENT = /^(message_(start|update)|(turn|agent)_(start|end)|tool_execution_\w+)$/;
/** pi turns a refusal into an error, whose text is all that can show it. */
const REFUSAL = /refus|content_filter|\w_policy\b|usage policy/i;

function isHeader({ type, id, cwd }: Json): boolean {
  return type === "session" && typeof id === "string" && typeof cwd === "string";
}

function isReply({ role, stopReason, api }: Json): boolean {
  return role === "assistant" && typeof stopReason === "string" && typeof api === "string";
}

function holdsMessage({ type, message, parentId }: Json): boolean {
  return isObject(message) && (type === "message_end" || (type === "message" && parentId !== undefined));
}

function isRepeat({ type, message }: Json): boolean {
  return REPEATING_EVENT.test(text(type) ?? "") && object(message).type === undefined;
}

function addReply(message: Json, effort: string | undefined, isAlone: boolean, row: Row): void {
  const [usage, stop] = [object(message.usage), name(message.stopReason) ?? NO_STOP_REASON];
  const id = name(message.responseId) ?? String(amount(message.timestamp) || row.stamp);
  const calls = objects(message.content).filter(({ type }) => type === "toolCall");
  const author = authorOf(message.responseModel, snapshotOf(message.model));
  const tokens = {
    input: amount(usage.input),
    output: amount(usage.output),
    cacheRead: amount(usage.cacheRead),
    cacheWrite: amount(usage.cacheWrite),
  };
  row.add(id, {
    kind: "response",
    id,
    role: "turn",
    requested: canonicalModel(message.model),
    ...author,
    effort,
    stop,
    chars: contentText(message.content).length,
    hasCalls: flag(calls.length > 0),
    answersByCall: flag(isAlone && calls.length > 0),
    refused: flag(stop === "error" && REFUSAL.test(text(message.errorMessage) ?? "")),
    usage: [{ model: null, ...tokens, cacheWriteHour: 0 }],
  });
  addToolCalls(calls, id, author.model, row);
}

export const pi: HarnessFormat<PiState> = {
  id: "pi",
  name: "pi's sessions and JSON output",
  recognises: (record) =>
    isHeader(record) ||
    isReply(record) ||
    holdsMessage(record) ||
    isRepeat(record) ||
    /^(model|thinking_level)_change$/.test(text(record.type) ?? ""),
  decode(record, context, state) {
    const message = object(record.message);
    if (isHeader(record)) state.next = context.startRun(name(record.id), name(record.id));
    else if (isReply(record)) addReply(record, undefined, true, context.startRun(name(record.responseId))());
    else if (record.type === "thinking_level_change") state.effort = name(record.thinkingLevel);
    else if (record.type === "model_change") {
      const model = canonicalModel(record.modelId);
      const row = state.next?.();
      if (model) row?.add(name(record.id) ?? row.stamp, { kind: "choice", models: [model] });
    } else if (holdsMessage(record)) {
      state.next ??= context.startRun(undefined);
      const row = state.next();
      if (message.role === "assistant") addReply(message, state.effort, false, row);
      else if (message.role === "user")
        row.add(String(amount(message.timestamp) || row.stamp), { kind: "prompt", by: "operator" });
    }
  },
};
