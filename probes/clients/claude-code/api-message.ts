/** The Messages API's own shapes, as found in transcripts, in output and on the wire. */

import type { ResponseInfo, Tokens, UsagePart } from "../../session/facts.ts";
import { amount, type Json, name, object, objects } from "../../util/json.ts";
import { canonicalModel } from "../models.ts";

export function tokensOf(usage: Json): Tokens {
  const cacheWriteHour = amount(object(usage.cache_creation).ephemeral_1h_input_tokens);
  return {
    input: amount(usage.input_tokens),
    output: amount(usage.output_tokens),
    cacheRead: amount(usage.cache_read_input_tokens),
    cacheWrite: Math.max(0, amount(usage.cache_creation_input_tokens) - cacheWriteHour),
    cacheWriteHour,
  };
}

/** Top-level usage leaves out a declined attempt, so iterations replace it where there are any. */
export function usageParts(usage: Json): UsagePart[] {
  const iterations = objects(usage.iterations);
  const webSearches = amount(object(usage.server_tool_use).web_search_requests);
  const searches = webSearches > 0 && { webSearches };
  const mode = {
    ...(usage.speed === "fast" && { fast: true }),
    ...(usage.inference_geo === "us" && { usOnly: true }),
    ...(usage.service_tier === "batch" && { batch: true }),
  };
  if (iterations.length === 0) return [{ model: null, ...tokensOf(usage), ...mode, ...searches }];
  const handover = iterations.findLastIndex((iteration) => iteration.type === "fallback_message");
  return iterations.map((iteration, index) => ({
    model: canonicalModel(iteration.model) ?? null,
    ...tokensOf(iteration),
    ...mode,
    ...(index === iterations.length - 1 && searches),
    ...(index < handover && iteration.type !== "advisor_message" && { declined: true }),
  }));
}

export function handoverInBlock(block: Json): ResponseInfo["handover"] {
  const to = block.type === "fallback" ? canonicalModel(object(block.to).model) : undefined;
  return to === undefined ? undefined : { from: canonicalModel(object(block.from).model), to };
}

/** The category of the refusal that ended a message, or that handed it over. */
export function categoryIn(message: Json, blocks: readonly Json[]): string | undefined {
  const trigger = blocks.findLast((block) => block.type === "fallback")?.trigger;
  return name(object(message.stop_details).category ?? object(trigger).category);
}

/** The only sign of a server that keeps routing to the fallback model. */
export function handoverInUsage(usage: Json): ResponseInfo["handover"] {
  const iterations = objects(usage.iterations);
  const to = canonicalModel(iterations.findLast((iteration) => iteration.type === "fallback_message")?.model);
  if (to === undefined) return undefined;
  return { from: canonicalModel(iterations.find((iteration) => iteration.type === "message")?.model), to };
}
