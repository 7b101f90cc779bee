/** The names and prices of OpenAI's models. */

import type { ModelVendor } from "../models.ts";
import type { PriceRow } from "../prices.ts";

const LONG = { over: 272_000, input: 2, output: 1.5 };

/** The standard tier of developers.openai.com/api/docs/pricing, and of the models' own pages there. */
const PRICES: PriceRow[] = [
  [["gpt-6.3-astra", "gpt-6.2-astra"], 8, 0.4, 40, LONG],
  [["gpt-6-astra"], 10, 1, 50, LONG],
  [["gpt-6.2-sol", "gpt-6.1-sol"], 2, 0.1, 10, LONG],
  [["gpt-6-sol"], 2, 0.2, 10, LONG],
  [["gpt-6.1-terra"], 1, 0.05, 5, LONG],
  [["gpt-6-luna"], 0.1, 0.01, 0.5, LONG],
  [["gpt-5.6-sol", "gpt-5.6"], 4, 0.4, 20, LONG],
  [["gpt-5.6-terra"], 2, 0.2, 12, LONG],
  [["gpt-5.6-luna"], 0.2, 0.02, 1.2, LONG],
  [["gpt-5.5"], 5, 0.5, 30, LONG],
  [["gpt-5.4"], 2.5, 0.25, 15, LONG],
  [["gpt-5.4-mini"], 0.75, 0.075, 4.5],
  [["gpt-5.4-nano"], 0.2, 0.02, 1.25],
  [["gpt-5.3-codex", "gpt-5.2"], 1.75, 0.175, 14],
  [["gpt-5.1", "gpt-5.1-codex", "gpt-5", "gpt-5-codex"], 1.25, 0.125, 10],
  [["gpt-5-mini"], 0.25, 0.025, 2],
];

export const openAi: ModelVendor = {
  ownsModel: (model) => /^(gpt-|codex-|o\d)/.test(model),
  canonical: (lower) =>
    /(?:^|[./])((?:gpt-|codex-|o\d)[^/]*)$/
      .exec(lower)?.[1]
      ?.replace(/(-(\d{4}-\d\d-\d\d|\d{8}|\d{4}))?(:[a-z]+)?$/, ""),
  aliases: { "gpt-5.6": ["gpt-5.6-sol"], "gpt-4-turbo-preview": ["gpt-4-0125-preview", "gpt-4-1106-preview"] },
  prices: PRICES,
};
