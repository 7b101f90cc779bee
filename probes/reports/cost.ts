/** Tokens by model and their list price: each response once, and each iteration at its own model's price. */

import { sameModel, vendorOf } from "../clients/models.ts";
import { type PriceTable, priceTokens, type Spend } from "../clients/prices.ts";
import { countTokens, type FactOf, factsOfKind, type Tokens } from "../session/facts.ts";
import { type ModelSwitch, servedBy } from "../session/model-history.ts";
import type { Thread } from "../session/session.ts";
import { flatMap, groupBy, sumOf, unique } from "../util/collections.ts";

/** An estimate at list price. `usd` leaves out the models in `unpriced`, and is null when all are. */
export interface Cost {
  usd: number | null;
  unpriced: string[];
  byModel: Record<string, Tokens & { usd: number | null }>;
}

export type { Spend };

export function spendOf(response: FactOf<"response">): Spend[] {
  const answeredBy = servedBy(response) ?? response.requested ?? "unknown";
  return (response.usage ?? []).map((part) => {
    const model = part.model ?? (part.declined ? (response.handover?.from ?? response.model) : undefined) ?? answeredBy;
    const isRefused = part.declined || response.refused;
    // Spelled out, because a spread here is a fiftieth of a scan's time.
    return {
      input: part.input,
      output: part.output,
      cacheRead: part.cacheRead,
      cacheWrite: part.cacheWrite,
      cacheWriteHour: part.cacheWriteHour,
      declined: part.declined,
      fast: part.fast,
      usOnly: part.usOnly,
      webSearches: part.webSearches,
      batch: part.batch,
      model,
      promptTokens: countTokens(part) - part.output,
      unbilled: isRefused && part.output === 0 && vendorOf(model)?.waivesRefusal?.(response.category),
    } satisfies Record<keyof Spend, unknown>;
  });
}

export function ownResponses(thread: Thread): FactOf<"response">[] {
  return factsOfKind(thread.facts, "response").filter((response) => !response.inherited);
}

export function priceSpend(spend: readonly Spend[], prices: PriceTable): Cost {
  const byModel = [...groupBy(spend, (part) => part.model)].map(([model, parts]) => {
    const total = (field: keyof Tokens): number => sumOf(parts, (part) => part[field]);
    const tokens = {
      input: total("input"),
      output: total("output"),
      cacheRead: total("cacheRead"),
      cacheWrite: total("cacheWrite"),
      cacheWriteHour: total("cacheWriteHour"),
    };
    const sums = parts.map((part) => priceTokens(part, prices));
    return [model, { ...tokens, usd: sums.includes(null) ? null : sumOf(sums, Number) }] as const;
  });
  const unpriced = unique(byModel.filter(([, { usd }]) => usd === null).map(([model]) => model));
  const allUnpriced = unpriced.length > 0 && unpriced.length === byModel.length;
  return {
    usd: allUnpriced ? null : sumOf(byModel, ([, { usd }]) => usd ?? 0),
    unpriced,
    byModel: Object.fromEntries(byModel),
  };
}

/** Responses whose token counts are missing or redacted were not free. */
export function priceResponses(responses: readonly FactOf<"response">[], prices: PriceTable): Cost {
  const spend = flatMap(responses, spendOf);
  const isUncounted = responses.length > 0 && !spend.some((part) => countTokens(part) > 0);
  return { ...priceSpend(spend, prices), ...(isUncounted && { usd: null }) };
}

/** A switch is not always a cold cache, so its cost is what the next response really wrote. */
export function cacheRewriteOf(change: ModelSwitch): Spend[] {
  const spend = change.response ? spendOf(change.response) : [];
  return spend
    .filter((part) => sameModel(part.model, change.to))
    .map((part) => ({ ...part, input: 0, output: 0, cacheRead: 0, webSearches: 0 }));
}
