/** Why Copilot CLI changed its model. In Auto mode, the server picks one for each prompt. */

import type { Row } from "../../jsonl/row.ts";
import { own } from "../../util/collections.ts";
import { type Json, text } from "../../util/json.ts";
import { canonicalModel } from "../models.ts";

export interface ModelState {
  /** What the main thread asks for. */
  requested?: string;
  /** The client went into Auto mode by itself, so the picks of that mode are not the operator's. */
  isAutoImposed?: boolean;
}

const AUTOMATIC = {
  refusal_fallback: "refusal",
  rate_limit_auto_switch: "usage-limit",
  managed_settings: "restricted",
} as const;

/** A resume keeps its model unless `--model` is given, which is `startup`. `agent` is the pick of a custom agent. */
const BY_OPERATOR = /^(\w+_command|model_picker|startup|agent|sdk|changeboarding_shortcut|auto_tier_recommendation)$/;

export function namedModel(given: unknown): string | undefined {
  return given === "auto" ? undefined : canonicalModel(given);
}

export function addModelChange(id: string, data: Json, row: Row, state: ModelState): void {
  const [source, to] = [text(data.source), namedModel(data.newModel)];
  const cause = own(AUTOMATIC, text(data.cause) ?? source);
  // Old clients name no source. They give a cause for every change but the operator's.
  const isChosen = data.cause === undefined && (source === undefined || BY_OPERATOR.test(source));
  if (cause)
    row.add(id, {
      kind: "fallback",
      cause,
      from: to && (namedModel(data.previousModel) ?? state.requested),
      to,
      retracted: [],
    });
  else if (isChosen) row.add(id, { kind: "choice", models: to ? [to] : [] });
  else if (source === "plan_mode" && to) row.add(id, { kind: "plan", entered: true, model: to });
  state.requested = to;
  state.isAutoImposed = !to && !isChosen;
}

export function addAutoPick(id: string, data: Json, row: Row, state: ModelState): void {
  state.requested = namedModel(data.chosenModel);
  if (state.requested && !state.isAutoImposed) row.add(id, { kind: "choice", models: [state.requested] });
}
