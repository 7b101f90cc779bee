/** A reply of the Chat Completions API, whole or in chunks, reduced to what the journal keeps. */

import type { ExtraRule } from "../../commands/rule-table.ts";
import type { WireReply } from "../../journals/wire-journal.ts";
import { checkSize, MAX_CALLS, MAX_HELD_CHARS, NO_STOP_REASON, type ReplyBuilder } from "../../journals/wire-reply.ts";
import { meansFinished } from "../../session/stop-reasons.ts";
import { amount, contentText, isObject, type Json, name, object, objects, text } from "../../util/json.ts";
import { readError } from "./api-error.ts";
import { codexUsage, describeCodexCall } from "./tools.ts";

export class ChatReply implements ReplyBuilder {
  private readonly reply: WireReply & { chars: number } = { chars: 0, calls: [], complete: false };
  /** By the numbers of the choice and of the call. */
  private readonly calls = new Map<string, { id?: string; name?: string; arguments: string }>();
  private held = 0;

  constructor(private readonly rules: readonly ExtraRule[]) {}

  takeEvent(chunk: Json): void {
    const { reply } = this;
    reply.id ??= name(chunk.id);
    // A gateway that falls back in the middle of a stream names the new model from then on.
    reply.model = name(chunk.model) ?? reply.model;
    if (isObject(chunk.usage)) reply.usage = codexUsage(chunk.usage);
    if (isObject(chunk.error)) Object.assign(reply, readError(chunk.error));
    for (const choice of objects(chunk.choices)) this.takeChoice(choice);
  }

  takeWhole(body: Json): void {
    this.takeEvent(body);
    this.reply.complete ||= Array.isArray(body.choices);
  }

  build(): WireReply {
    const calls = [...this.calls.values()].flatMap(({ id, ...call }) => {
      const description = describeCodexCall({ type: "function_call", ...call }, this.rules);
      return id && description ? [{ id, ...description }] : [];
    });
    return { ...this.reply, stop: this.reply.stop ?? NO_STOP_REASON, calls };
  }

  private takeChoice(choice: Json): void {
    const { reply } = this;
    const [message, stop] = [object(choice.message ?? choice.delta), name(choice.finish_reason)];
    reply.chars += contentText(message.content).length;
    // OpenRouter keeps the provider's own reason beside its own.
    if (message.refusal || stop === "content_filter" || choice.native_finish_reason === "refusal") reply.refused = true;
    if (message.function_call) reply.hasCalls = true;
    for (const [place, call] of objects(message.tool_calls).entries())
      this.takeCall(`${amount(choice.index)} ${amount(call.index ?? place)}`, call);
    if (!stop) return;
    reply.complete = true;
    // Of several choices, one that did not finish decides.
    if (!reply.stop || meansFinished(reply.stop)) reply.stop = stop;
  }

  private takeCall(key: string, part: Json): void {
    const given = object(part.function ?? part.custom);
    const call = this.calls.get(key) ?? { id: name(part.id), name: name(given.name), arguments: "" };
    const piece = text(given.arguments) ?? "";
    this.held += piece.length;
    checkSize(this.held, MAX_HELD_CHARS);
    call.arguments += piece;
    checkSize(this.calls.set(key, call).size, MAX_CALLS);
    this.reply.hasCalls = true;
  }
}
