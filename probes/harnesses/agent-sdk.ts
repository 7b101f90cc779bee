/**
 * Messages of the Python Agent SDK, dumped with `dataclasses.asdict`. That drops the class of each message and block, and
 * every harness adds it back in its own way or not at all, so the fields alone tell them apart.
 */

import { isObject, type Json, object, objects, text } from "../util/json.ts";
import type { HarnessContext, HarnessFormat } from "./harness.ts";
import { isStreamEvent } from "./messages-reply.ts";

function kindOf(record: Json): "system" | "result" | "assistant" | "user" | "stream_event" | undefined {
  const { subtype, data, content } = record;
  if (typeof subtype === "string") {
    if (isObject(data)) return "system";
    return typeof record.is_error === "boolean" && record.type !== "result" ? "result" : undefined;
  }
  if (record.type !== "stream_event" && "uuid" in record && isStreamEvent(object(record.event))) return "stream_event";
  if (!Array.isArray(content) || ("role" in record && !("parent_tool_use_id" in record))) return undefined;
  if (typeof record.model === "string") return "assistant";
  return objects(content).some((block) => "tool_use_id" in block) ? "user" : undefined;
}

function withType(block: Json): Json {
  if ("tool_use_id" in block) return { ...block, type: "tool_result" };
  if ("input" in block && "name" in block) return { ...block, type: "tool_use" };
  return "text" in block ? { ...block, type: "text" } : block;
}

/** The SDK drops the field that marks a refusal before a retry, and keeps the client's notice of it. */
function addSystemMessage(event: Json, context: HarnessContext): void {
  context.addEvent(event);
  if (/^.{1,60} safeguards stopped the response/.test(text(event.content) ?? ""))
    context.addEvent({ type: "user", session_id: event.session_id, refused_message_id: event.uuid ?? "refused" });
}

export const agentSdk: HarnessFormat = {
  id: "agent-sdk",
  name: "Python Agent SDK dumps",
  recognises: (record) => kindOf(record) !== undefined,
  decode(record, context) {
    const type = kindOf(record);
    const { subtype, model, message_id: id, stop_reason, usage, error } = record;
    if (type === "system") addSystemMessage({ ...object(record.data), type, subtype }, context);
    else if (type === "result") context.addEvent({ ...record, type });
    else if (type !== "stream_event") {
      const message = { id, model, stop_reason, usage, content: objects(record.content).map(withType) };
      context.addEvent({ ...record, type, message, error: error ?? undefined });
    }
  },
};
