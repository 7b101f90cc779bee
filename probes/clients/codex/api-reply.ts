/** A reply of the Responses API, reduced to what the journal keeps. */

import type { ExtraRule } from "../../commands/rule-table.ts";
import type { WireReply } from "../../journals/wire-journal.ts";
import { checkSize, MAX_CALLS, NO_STOP_REASON, type ReplyBuilder } from "../../journals/wire-reply.ts";
import { contentText, isObject, type Json, name, object, objects, text } from "../../util/json.ts";
import { canonicalModel, sameModel } from "../models.ts";
import { readError } from "./api-error.ts";
import { unknownResponseItem } from "./known-records.ts";
import { codexUsage, describeCodexCall, describeScript, isScript } from "./tools.ts";

function modelInHeaders(headers: Json): string | undefined {
  return name(Object.entries(headers).find(([header]) => /^(x-)?openai-model$/i.test(header))?.[1]);
}

export class ResponsesReply implements ReplyBuilder {
  private readonly reply: WireReply = { chars: 0, calls: [], complete: false };
  private readonly taken = new Set<string>();
  /** Each place that names the model. Codex itself looks only at the headers. */
  private readonly named: { header?: string; event?: string; first?: string; last?: string };

  constructor(
    private readonly rules: readonly ExtraRule[],
    headers: Json,
  ) {
    this.named = { header: modelInHeaders(headers) };
  }

  takeEvent(event: Json): void {
    const response = object(event.response);
    this.named.event = modelInHeaders(object(response.headers ?? event.headers)) ?? this.named.event;
    if (event.type === "response.output_item.done") this.takeItem(object(event.item));
    else if (event.type === "error") Object.assign(this.reply, readError(isObject(event.error) ? event.error : event));
    else if (/^response\.(completed|failed|incomplete)$/.test(text(event.type) ?? ""))
      this.takeEnding({ status: text(event.type)?.slice("response.".length), ...response });
    else this.takeNames(response);
  }

  takeWhole(body: Json): void {
    if (Array.isArray(body.output) || isObject(body.error)) this.takeEnding(body);
  }

  /** Where the places disagree, the one that differs from the request is believed. */
  build(requested: string | undefined): WireReply {
    const { header, event, first, last } = this.named;
    const asked = canonicalModel(requested);
    const models = [event, header, last, first].filter((model) => canonicalModel(model));
    const other = models.find((model) => asked && !sameModel(asked, canonicalModel(model) ?? asked));
    return { ...this.reply, model: other ?? models[0] };
  }

  private takeNames(response: Json): void {
    this.reply.id ??= name(response.id);
    this.named.last = name(response.model) ?? this.named.last;
    this.named.first ??= this.named.last;
  }

  private takeEnding(response: Json): void {
    const { reply } = this;
    this.takeNames(response);
    for (const item of objects(response.output)) this.takeItem(item);
    if (isObject(response.usage)) reply.usage = codexUsage(response.usage);
    if (isObject(response.error)) Object.assign(reply, readError(response.error));
    reply.stop = name(object(response.incomplete_details).reason ?? response.status) ?? NO_STOP_REASON;
    reply.effort = name(object(response.reasoning).effort);
    if (reply.stop === "content_filter") reply.refused = true;
    reply.complete = true;
  }

  /** An item can come twice: when it is done, and again in the last event. */
  private takeItem(item: Json): void {
    const { reply } = this;
    const id = name(item.call_id);
    // As in a rollout, the last message is the answer, and earlier ones are commentary.
    if (item.type === "message") reply.chars = contentText(item.content).length;
    if (objects(item.content).some((part) => part.type === "refusal")) reply.refused = true;
    reply.unknownRecord ??= unknownResponseItem(item);
    if (!id || this.taken.has(id)) return;
    this.taken.add(id);
    reply.hasCalls = true;
    const calls = isScript(item)
      ? describeScript(id, item, this.rules)
      : [{ id, description: describeCodexCall(item, this.rules) }];
    checkSize(Math.max(this.taken.size, reply.calls.length + calls.length), MAX_CALLS);
    for (const { id, description } of calls) if (description) reply.calls.push({ id, ...description });
  }
}
