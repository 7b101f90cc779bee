/** A reply of the Messages API, reduced to what the journal keeps. */

import type { ExtraRule } from "../../commands/rule-table.ts";
import type { WireReply } from "../../journals/wire-journal.ts";
import { checkSize, MAX_CALLS, MAX_HELD_CHARS, NO_STOP_REASON, type ReplyBuilder } from "../../journals/wire-reply.ts";
import { own } from "../../util/collections.ts";
import { amount, flag, type Json, name, object, objects, parseJson, text } from "../../util/json.ts";
import { categoryIn, handoverInBlock, handoverInUsage, usageParts } from "./api-message.ts";
import { unknownBlock } from "./known-records.ts";
import { describeClaudeCall } from "./tools.ts";

const STATUS_OF_ERROR: Record<string, number> = {
  overloaded_error: 529,
  rate_limit_error: 429,
  not_found_error: 404,
  api_error: 500,
  timeout_error: 504,
};

const USAGE_FIELDS = [
  "input_tokens",
  "output_tokens",
  "cache_read_input_tokens",
  "cache_creation_input_tokens",
  "cache_creation",
  "iterations",
  "speed",
  "inference_geo",
  "service_tier",
  "server_tool_use",
];

/** A call whose input is still streaming. */
interface OpenCall {
  block: Json;
  input: string;
  size: number;
}

export class MessagesReply implements ReplyBuilder {
  private readonly reply: WireReply & { chars: number } = { chars: 0, calls: [], complete: false };
  private readonly usage: Record<string, unknown> = {};
  private readonly open = new Map<number, OpenCall>();
  private held = 0;

  constructor(private readonly rules: readonly ExtraRule[]) {}

  takeEvent(event: Json): void {
    switch (event.type) {
      case "message_start":
        return this.takeMessage(object(event.message));
      case "content_block_start":
        return this.startBlock(amount(event.index), object(event.content_block));
      case "content_block_delta":
        return this.extendBlock(amount(event.index), object(event.delta));
      case "content_block_stop":
        return this.stopBlock(amount(event.index));
      case "message_delta":
        return this.takeEnding(object(event.delta), object(event.usage));
      case "error":
        this.reply.errorStatus = own(STATUS_OF_ERROR, name(object(event.error).type)) ?? 400;
        this.reply.complete = true;
        return;
      case "message_stop":
        this.reply.complete = true;
    }
  }

  takeWhole(body: Json): void {
    if (body.type === "error") return this.takeEvent(body);
    this.takeMessage(body);
    this.reply.complete = Array.isArray(body.content);
  }

  build(): WireReply {
    const { reply, usage } = this;
    return {
      ...reply,
      stop: reply.stop ?? NO_STOP_REASON,
      handover: reply.handover ?? handoverInUsage(usage),
      usage: usageParts(usage).slice(0, MAX_CALLS),
    };
  }

  private takeMessage(message: Json): void {
    this.reply.id ??= name(message.id);
    this.reply.model ??= name(message.model);
    for (const block of objects(message.content)) this.takeBlock(block);
    this.takeEnding(message, object(message.usage));
  }

  /** Later counts are totals, and a null leaves the earlier one standing. */
  private takeEnding(ending: Json, usage: Json): void {
    for (const field of USAGE_FIELDS) this.usage[field] = usage[field] ?? this.usage[field];
    this.reply.stop = name(ending.stop_reason) ?? this.reply.stop;
    if (ending.stop_reason !== "refusal") return;
    this.reply.refused = true;
    this.reply.category = categoryIn(ending, []);
  }

  private hold(call: OpenCall, size: number): void {
    call.size += size;
    this.held += size;
    checkSize(this.held, MAX_HELD_CHARS);
  }

  private startBlock(index: number, block: Json): void {
    if (block.type !== "tool_use") return this.takeBlock(block);
    const call = { block, input: "", size: 0 };
    this.hold(call, JSON.stringify(block).length);
    this.open.set(index, call);
  }

  private extendBlock(index: number, delta: Json): void {
    if (delta.type === "text_delta") this.reply.chars += text(delta.text)?.length ?? 0;
    const [call, piece] = [this.open.get(index), text(delta.partial_json)];
    if (!call || !piece) return;
    this.hold(call, piece.length);
    call.input += piece;
  }

  /** The client starts a call when its block ends, so one that never ends was never issued. */
  private stopBlock(index: number): void {
    const call = this.open.get(index);
    if (!call) return;
    this.open.delete(index);
    this.held -= call.size;
    this.takeBlock({ ...call.block, input: parseJson(call.input) ?? call.block.input });
  }

  private takeBlock(block: Json): void {
    const { reply } = this;
    reply.unknownRecord ??= unknownBlock(block);
    if (block.type === "text") reply.chars += text(block.text)?.length ?? 0;
    else if (block.type === "fallback") {
      reply.charsBeforeHandover ??= reply.chars;
      reply.handover = handoverInBlock(block) ?? reply.handover;
      reply.category = categoryIn({}, [block]);
    } else if (block.type === "tool_use") this.takeCall(name(block.id), name(block.name), object(block.input));
  }

  private takeCall(id: string | undefined, tool: string | undefined, input: Json): void {
    if (!id || !tool) return;
    const { reply } = this;
    checkSize(reply.calls.length + 1, MAX_CALLS);
    reply.calls.push({ id, ...describeClaudeCall(tool, input, this.rules) });
    // With --json-schema, this call is the answer.
    const isAnswer = tool === "StructuredOutput";
    if (isAnswer) reply.chars += JSON.stringify(input).length;
    reply.answersByCall ??= flag(isAnswer);
    reply.hasCalls ??= flag(!isAnswer);
  }
}
