/** The context window, as far as a model's name tells it. */

import { text } from "../../util/json.ts";
import { canonicalModel } from "../models.ts";

export interface WindowState {
  /** The model that was last asked for with the large window. */
  largeWindowOn?: string;
}

/** Later models have the large window whether or not it is asked for. */
const SMALL_BY_DEFAULT = /^claude-(opus|sonnet)-4(-[0-6])?$/;

/** In tokens. Undefined until the large window has been asked for, as the name alone then says nothing. */
export function windowOf(requested: unknown, state: WindowState): string | undefined {
  const model = canonicalModel(requested) ?? "";
  if (text(requested)?.toLowerCase().endsWith("[1m]")) {
    state.largeWindowOn = model;
    return "1000000";
  }
  return model === state.largeWindowOn && SMALL_BY_DEFAULT.test(model) ? "200000" : undefined;
}
