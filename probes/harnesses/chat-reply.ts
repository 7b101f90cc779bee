/** A reply of the Chat Completions API as it was saved: one completion, or the chunks of a stream. */

import { ChatReply } from "../clients/codex/chat-reply.ts";
import type { WireReply } from "../journals/wire-journal.ts";
import { isObject, type Json, objects } from "../util/json.ts";
import { addApiCall } from "./api-call.ts";
import type { HarnessContext, HarnessFormat } from "./harness.ts";

interface StreamState {
  /** By id: a harness may write several streams to one file at once. */
  streams?: Map<unknown, { reply: ChatReply; context: HarnessContext }>;
}

export function isCompletion({ object: kind, model, choices }: Json): boolean {
  const isChoice = (choice: Json): boolean => isObject(choice.message) && "finish_reason" in choice;
  return kind === "chat.completion" || (typeof model === "string" && objects(choices).some(isChoice));
}

function isChunk({ object: kind, id, choices }: Json): boolean {
  return (
    kind === "chat.completion.chunk" || (id !== undefined && objects(choices).some(({ delta }) => isObject(delta)))
  );
}

export function readCompletion(completion: Json, { rules }: HarnessContext): WireReply {
  const builder = new ChatReply(rules);
  builder.takeWhole(completion);
  return builder.build();
}

export const chatReply: HarnessFormat<StreamState> = {
  id: "chat-reply",
  name: "Chat Completions",
  secondHand: true,
  recognises: (record) => isCompletion(record) || isChunk(record),
  decode(record, context, state) {
    if (isCompletion(record)) return addApiCall(readCompletion(record, context), context);
    // Azure opens a stream with a chunk that has no id and no choice.
    if (!record.id && objects(record.choices).length === 0) return;
    state.streams ??= new Map();
    const stream = state.streams.get(record.id) ?? { reply: new ChatReply(context.rules), context };
    state.streams.set(record.id, stream);
    stream.reply.takeEvent(record);
  },
  end(_, { streams = new Map() }) {
    for (const { reply, context } of streams.values()) addApiCall(reply.build(), context);
  },
};
