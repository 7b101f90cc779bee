import type { Row } from "../../jsonl/row.ts";
import { type CallPart, callIdIn, type IdState, numberCall, responseIdOf } from "../../session/ids.ts";
import { type Json, name } from "../../util/json.ts";

/** The id of a call's fact, from a row that holds a part of that call. `block` tells two in one row apart. */
export function callIdOf(
  given: unknown,
  part: CallPart,
  record: Json,
  row: Row,
  state: IdState,
  block = 0,
): string | undefined {
  const [id, { thread, at = 0 }] = [name(given), row.origin];
  if (!id) return undefined;
  const place = { at, row: `${name(record.uuid)?.slice(-8) ?? at}:${block}` };
  const number = numberCall(callIdIn(thread, id), part, place, state);
  return number === undefined ? undefined : callIdIn(thread, id, number);
}

export function refusedIdIn(record: Json, state: IdState): string | undefined {
  const id = name(record.refusedMessageId ?? record.refused_message_id);
  return id && responseIdOf(id, undefined, state);
}
