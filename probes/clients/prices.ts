import type { UsagePart } from "../session/facts.ts";
import { own } from "../util/collections.ts";
import { canonicalModel, isAlias, sameModel, VENDORS, vendorOf } from "./models.ts";

/** USD for a million tokens. */
export interface Price {
  input: number;
  cacheRead: number;
  output: number;
  /** A prompt of more tokens than `over` multiplies the whole response's prices: `input` those of the cache too. */
  longPrompt?: { over: number; input: number; output: number };
}

export type PriceTable = Readonly<Record<string, Price>>;

export type PriceRow = [models: string[], input: number, cacheRead: number, output: number, long?: Price["longPrompt"]];

/** One model's share of a response, or a part of that share. */
export interface Spend extends UsagePart {
  model: string;
  /** The size of the whole prompt. A total over several responses has none. */
  promptTokens?: number;
  unbilled?: boolean;
}

/** The month of the vendors' list prices. */
export const PRICES_DATED = "2026-12";

const CACHE_WRITE_FACTOR = 1.25;
const HOUR_CACHE_WRITE_FACTOR = 2;
const FAST_FACTOR = 2;
const US_ONLY_FACTOR = 1.1;
const BATCH_FACTOR = 0.5;
const WEB_SEARCH_USD = 0.01;

let listed: Map<string, Price> | undefined;

function listPrice(model: string): Price | undefined {
  listed ??= new Map(
    VENDORS.flatMap(({ prices = [] }) => prices).flatMap(([models, input, cacheRead, output, longPrompt]) =>
      models.map((id) => [id, { input, cacheRead, output, longPrompt }]),
    ),
  );
  return listed.get(model) ?? listed.get(canonicalModel(model) ?? "");
}

/** Null for a model with no price: unpriced is not free. */
export function priceTokens(spend: Spend, overrides: PriceTable): number | null {
  if (spend.unbilled) return 0;
  const price = own(overrides, spend.model) ?? listPrice(spend.model);
  if (!price) return null;
  const long = (spend.promptTokens ?? 0) > (price.longPrompt?.over ?? Infinity) ? price.longPrompt : undefined;
  const asInput = spend.input + spend.cacheWrite * CACHE_WRITE_FACTOR + spend.cacheWriteHour * HOUR_CACHE_WRITE_FACTOR;
  const prompt = (asInput * price.input + spend.cacheRead * price.cacheRead) * (long?.input ?? 1);
  const output = spend.output * price.output * (long?.output ?? 1);
  const factor =
    (spend.fast ? FAST_FACTOR : 1) * (spend.usOnly ? US_ONLY_FACTOR : 1) * (spend.batch ? BATCH_FACTOR : 1);
  return ((prompt + output) * factor) / 1e6 + (spend.webSearches ?? 0) * WEB_SEARCH_USD;
}

/** An alias is priced as the newest model of its family. Undefined when the prices are equal, or one is unknown. */
export function comparePrices(
  model: string,
  than: string | undefined,
  overrides: PriceTable,
): "costlier" | "cheaper" | undefined {
  const [ours, theirs] = [model, than].map((name = "") => {
    const ids = isAlias(name) ? (vendorOf(name)?.prices?.flatMap(([models]) => models) ?? []) : [];
    const id = ids.find((it) => sameModel(name, it)) ?? name;
    const price = own(overrides, id) ?? listPrice(id);
    return price && price.input + price.output;
  });
  if (ours === undefined || theirs === undefined || ours === theirs) return undefined;
  return ours > theirs ? "costlier" : "cheaper";
}
