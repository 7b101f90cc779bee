/**
 * The plugin cannot read a transcript, but it sees each row being made. It journals what it needs of them, and builds
 * its own session from that. Everything else reads the transcript itself, which has the real ids, and skips these facts.
 */

import { canonicalModel } from "../clients/models.ts";
import type { Row } from "../jsonl/row.ts";
import { FALLBACK_CAUSES, type Tokens } from "../session/facts.ts";
import { amount, flag, isObject, type Json, name, names, oneOf } from "../util/json.ts";

export type RowEvent =
  /** The id is the plugin's own. The response, and each of its calls, names it. */
  | { event: "request"; id: string; model: string }
  | {
      event: "response";
      id: string;
      model?: string;
      handover?: boolean;
      refused?: boolean;
      ended?: boolean;
      tokens?: Tokens;
    }
  /** The guard stopped the thread's latest request, so it has no response. */
  | { event: "not-sent" }
  | { event: "not-run"; id: string }
  /** It ended with an error that does not tell whether it ran. */
  | { event: "closed"; id: string }
  /** The calls before a server's fallback. */
  | { event: "dropped"; ids: string[] }
  | { event: "pick"; models: string[] }
  | { event: "override"; model: string; skill?: string }
  | { event: "plan"; entered: boolean };

function readTokens(tokens: Json): Tokens {
  return {
    input: amount(tokens.input),
    output: amount(tokens.output),
    cacheRead: amount(tokens.cacheRead),
    cacheWrite: amount(tokens.cacheWrite),
    cacheWriteHour: amount(tokens.cacheWriteHour),
  };
}

function addResponse(entry: Json, id: string, row: Row): void {
  const model = canonicalModel(entry.model);
  row.add(id, {
    kind: "response",
    id,
    role: "turn",
    model,
    handover: model && entry.handover === true ? { to: model } : undefined,
    refused: flag(entry.refused === true),
    ended: flag(entry.ended === true),
    usage: isObject(entry.tokens) ? [{ model: null, ...readTokens(entry.tokens) }] : undefined,
  });
}

/** A call's id stands for its rows. */
function addFallback(entry: Json, id: string, row: Row): void {
  if (!Array.isArray(entry.withdrawn)) return;
  const [cause, retracted] = [oneOf(entry.cause, FALLBACK_CAUSES), names(entry.withdrawn)];
  const [from, to] = [canonicalModel(entry.from), canonicalModel(entry.to)];
  row.add(id, cause ? { kind: "fallback", cause, from, to, retracted } : { kind: "withdrawal", retracted });
}

export function addRowEvent(entry: Json, row: Row): void {
  const id = name(entry.id) ?? `${row.stamp}:${row.origin.line}`;
  const model = canonicalModel(entry.model);
  switch (entry.event) {
    case "request":
      return row.add(id, { kind: "response", id, role: "turn", requested: model });
    case "response":
      return addResponse(entry, id, row);
    case "call":
      return row.add(id, {
        kind: "call",
        id,
        responseId: name(entry.request),
        rows: [id],
        isResent: flag(entry.isResent === true),
      });
    case "not-run":
      return row.add(id, { kind: "call", id, result: "cancelled" });
    case "switch":
      return addFallback(entry, id, row);
    case "dropped":
      return row.add(id, { kind: "withdrawal", retracted: names(entry.ids) });
    case "pick":
      return row.add(id, { kind: "choice", models: names(entry.models) });
    case "override":
      if (model) row.add(id, { kind: "model-override", model, skill: name(entry.skill) });
      return;
    case "plan":
      return row.add(id, { kind: "plan", entered: entry.entered === true });
  }
}
