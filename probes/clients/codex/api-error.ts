/** An error of OpenAI's APIs, in a reply's body or in its stream. */

import type { WireReply } from "../../journals/wire-journal.ts";
import { type Json, name } from "../../util/json.ts";
import { codexRefusalCategory } from "./tools.ts";

const STATUS_OF_ERROR: [RegExp, number][] = [
  [/overloaded|slow_down/, 529],
  [/rate_limit|usage_limit|quota/, 429],
  [/model_not_found/, 404],
  [/server_error/, 500],
];

export function readError(error: Json): Partial<WireReply> {
  const code = name(error.code) ?? name(error.type) ?? "";
  const category = codexRefusalCategory(code);
  // Azure answers a filtered prompt with `content_filter`.
  if (category || code === "content_filter") return { refused: true, category, complete: true };
  return { errorStatus: STATUS_OF_ERROR.find(([pattern]) => pattern.test(code))?.[1] ?? 400, complete: true };
}
