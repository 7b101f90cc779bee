/** A reply of OpenAI's Responses API as it was saved: one response, or the events of a stream. */

import { ResponsesReply } from "../clients/codex/api-reply.ts";
import type { WireReply } from "../journals/wire-journal.ts";
import { type Json, text } from "../util/json.ts";
import { addApiCall } from "./api-call.ts";
import type { HarnessContext, HarnessFormat } from "./harness.ts";

interface StreamState {
  stream?: ResponsesReply;
}

export function isResponseObject({ object: kind, id, model, output }: Json): boolean {
  return Array.isArray(output) && (kind === "response" || (typeof model === "string" && /^resp_/.test(text(id) ?? "")));
}

export function readResponseObject(response: Json, context: HarnessContext): WireReply {
  const builder = new ResponsesReply(context.rules, {});
  builder.takeWhole(response);
  const complete = !/^(queued|in_progress|cancelled)$/.test(text(response.status) ?? "");
  return { ...builder.build(context.requested), complete };
}

/** The Messages API's error event has its code one level down. */
function isStreamEvent({ type, code, sequence_number }: Json): boolean {
  if (type === "error") return typeof code === "string" || typeof sequence_number === "number";
  return text(type)?.startsWith("response.") === true;
}

function endStream(context: HarnessContext, state: StreamState): void {
  if (state.stream) addApiCall(state.stream.build(context.requested), context);
  state.stream = undefined;
}

export const responsesReply: HarnessFormat<StreamState> = {
  id: "responses-reply",
  name: "Responses API replies",
  secondHand: true,
  recognises: (record) => isResponseObject(record) || isStreamEvent(record),
  decode(record, context, state) {
    if (isResponseObject(record)) return addApiCall(readResponseObject(record, context), context);
    if (record.type === "response.created") endStream(context, state);
    state.stream ??= new ResponsesReply(context.rules, {});
    state.stream.takeEvent(record);
    if (/^response\.(completed|failed|incomplete)$/.test(text(record.type) ?? "")) endStream(context, state);
  },
  end: endStream,
};
