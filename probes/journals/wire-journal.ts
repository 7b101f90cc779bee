/** The wire journal's events, and the facts that they hold. */

import { causeOfStatus } from "../clients/http-status.ts";
import { authorOf, canonicalModel, sameModel, snapshotOf } from "../clients/models.ts";
import { addUnknownRecord } from "../clients/unknown-records.ts";
import type { Row } from "../jsonl/row.ts";
import type { CallDescription, FallbackCause, ResponseInfo, UsagePart } from "../session/facts.ts";
import { callIdIn, type IdState, isGloballyUnique, numberCall, responseIdOf } from "../session/ids.ts";
import { servedBy } from "../session/model-history.ts";
import { own } from "../util/collections.ts";
import { amount, flag, type Json, name, names, object, objects } from "../util/json.ts";
import { type GapEvent, readCallDescription } from "./journal.ts";

/** What the tap makes of one reply. */
export interface WireReply extends Omit<ResponseInfo, "kind" | "role" | "id" | "requested" | "requestId"> {
  id?: string;
  calls: ({ id: string } & CallDescription)[];
  /** The type of its first block or item that may hold a call, and that no decoder knows. */
  unknownRecord?: string;
  /** The status that an error inside the stream stands for. */
  errorStatus?: number;
  /** The reply reached its last event. */
  complete: boolean;
}

export interface ExchangeEvent {
  event: "exchange";
  client: string;
  /** What the client says the request is for: `turn` for a thread's own. */
  class?: string;
  parentAgent?: string;
  requestId?: string;
  requested?: string;
  /** Only looked for when the client gives no class. */
  offersTools?: boolean;
  /** An SDK sent the request again, after an error. */
  retry?: boolean;
  /** The call, or the reply, that the request answers. Only looked for when it names no session. */
  follows?: string;
  effort?: string;
  status: number;
  reply?: WireReply;
}

/** The model on the client's command line, which the client may replace before it sends any request. */
export interface LaunchEvent {
  event: "launch";
  model: string;
}

export type WireEvent = ExchangeEvent | LaunchEvent | GapEvent;

/** Requests that name no session are filed under a stand-in. Each is a call of its own. */
export function isStandInSession(session: string): boolean {
  return /^anon[0-9a-f]{12}$/.test(session);
}

/** One thread's requests so far. */
interface ThreadRequests {
  first: string;
  model: string;
  /** Why its last request got no answer. */
  failure?: { cause: FallbackCause; category?: string };
}

export interface WireState extends IdState {
  threads?: Record<string, ThreadRequests>;
}

const REMEMBERED_THREADS = 200;

/** With no class from the client, a request on a new model is the thread's own only when it follows a failure. */
function roleOf(entry: Json, requested: string | undefined, earlier: ThreadRequests | undefined): ResponseInfo["role"] {
  if (entry.class !== undefined) return entry.class === "turn" ? "turn" : "side";
  if (entry.offersTools !== true) return "unsure";
  const continues = !earlier || earlier.failure || requested === earlier.model || requested === earlier.first;
  return continues ? "turn" : "unsure";
}

function readUsage(part: Json): UsagePart {
  return {
    model: canonicalModel(part.model) ?? null,
    input: amount(part.input),
    output: amount(part.output),
    cacheRead: amount(part.cacheRead),
    cacheWrite: amount(part.cacheWrite),
    cacheWriteHour: amount(part.cacheWriteHour),
    ...(part.declined === true && { declined: true }),
    ...(part.fast === true && { fast: true }),
    ...(part.usOnly === true && { usOnly: true }),
    ...(part.batch === true && { batch: true }),
    ...(amount(part.webSearches) > 0 && { webSearches: amount(part.webSearches) }),
  };
}

export function readResponse(entry: Json, id: string, role: ResponseInfo["role"]): ResponseInfo {
  const reply = object(entry.reply);
  const handover = object(reply.handover);
  const to = canonicalModel(handover.to);
  // The client asks again after a broken reply. If it keeps the text after all, its own files count it.
  const isBroken = reply.complete === false || reply.errorStatus !== undefined;
  return {
    kind: "response",
    id,
    role,
    requestId: name(entry.requestId),
    requested: canonicalModel(entry.requested),
    ...authorOf(reply.model, snapshotOf(entry.requested)),
    routedTo: canonicalModel(reply.routedTo),
    effort: name(reply.effort ?? entry.effort),
    stop: isBroken ? undefined : name(reply.stop),
    handover: to ? { from: canonicalModel(handover.from), to } : undefined,
    chars: isBroken ? 0 : amount(reply.chars),
    charsBeforeHandover:
      isBroken || reply.charsBeforeHandover === undefined ? undefined : amount(reply.charsBeforeHandover),
    hasCalls: flag(reply.hasCalls === true),
    answersByCall: flag(reply.answersByCall === true),
    refused: flag(reply.refused === true),
    category: name(reply.category),
    usage: objects(reply.usage).map(readUsage),
  };
}

function addTurnEvents(entry: Json, requested: string, earlier: ThreadRequests | undefined, row: Row): ThreadRequests {
  const reply = object(entry.reply);
  const id = name(entry.requestId) ?? `wire${row.stamp}`;
  if (earlier?.failure && !sameModel(earlier.model, requested)) {
    row.add(id, { kind: "switch-notice", from: earlier.model, to: requested, ...earlier.failure });
  }
  if (!earlier) row.add(id, { kind: "request", model: requested });
  const status = amount(reply.errorStatus ?? entry.status);
  const cause = causeOfStatus(status);
  if (status >= 400) row.add(`wire:${id}`, { kind: "error", cause });
  const failure =
    reply.refused === true ? { cause: "refusal" as const, category: name(reply.category) } : cause && { cause };
  return { first: earlier?.first ?? requested, model: requested, failure };
}

/** A request that may be a turn's own and may not, or a call of its own. Even one that failed says what was asked for. */
function addLoneExchange(entry: Json, role: ResponseInfo["role"], row: Row): void {
  const { session, line } = row.origin;
  const reply = object(entry.reply);
  const status = amount(reply.errorStatus ?? entry.status);
  const id = name(reply.id) ?? `wire${row.stamp}`;
  const errorStatus = status >= 300 && reply.refused !== true ? status : undefined;
  // Gateways and mocks repeat ids, and two calls must never merge into one.
  const key = isStandInSession(session) ? `${id}${row.stamp}${reply.id && isGloballyUnique(id) ? "" : `:${line}`}` : id;
  const response = readResponse(entry, id, errorStatus ? "unsure" : role);
  const callIds = names(objects(reply.calls).map((call) => call.id));
  const links = isStandInSession(session) && { follows: name(entry.follows), ...(callIds.length > 0 && { callIds }) };
  row.add(key, { ...response, errorStatus, retry: flag(entry.retry === true), ...links });
  addCalls(reply, response, row);
}

function addCalls(reply: Json, response: ResponseInfo, row: Row, state?: IdState): void {
  if (response.role !== "turn") return;
  const model = servedBy(response);
  const { thread, at = 0, line } = row.origin;
  for (const [index, call] of objects(reply.calls).entries()) {
    const given = name(call.id);
    const number =
      given && state ? numberCall(callIdIn(thread, given), "use", { at, row: `${line}:${index}` }, state) : 1;
    const id = given && callIdIn(thread, given, number);
    if (id) row.add(id, { kind: "call", id, responseId: response.id, model, ...readCallDescription(call) });
  }
}

export function addWireEvent(entry: Json, row: Row, state: WireState): void {
  if (entry.event !== "launch") return addExchange(entry, row, state);
  const model = canonicalModel(entry.model);
  if (model) row.add(`launch${row.stamp}`, { kind: "request", model });
}

function addExchange(entry: Json, row: Row, state: WireState): void {
  const { session, thread } = row.origin;
  const threadKey = `${session}/${thread ?? ""}`;
  const earlier = own(state.threads ?? {}, threadKey);
  const requested = canonicalModel(entry.requested);
  const role = roleOf(entry, requested, earlier);
  const client = name(entry.client);
  if (client) row.add("", { kind: "session", client }, null);
  const reply = object(entry.reply);
  addUnknownRecord(name(reply.unknownRecord), row);
  if (role === "unsure" || (role === "turn" && isStandInSession(session))) return addLoneExchange(entry, role, row);
  if (role === "turn" && requested) {
    if (!earlier && thread !== null) row.add(thread, { kind: "agent", launchIds: [], parent: name(entry.parentAgent) });
    const others = Object.entries(state.threads ?? {}).filter(([id]) => id !== threadKey);
    state.threads = Object.fromEntries([
      ...others.slice(-REMEMBERED_THREADS),
      [threadKey, addTurnEvents(entry, requested, earlier, row)],
    ]);
  }

  // A refusal can come as an error body, which has no id.
  const given = name(reply.id) ?? (reply.refused === true ? `wire${row.stamp}` : undefined);
  if (!given) return;
  const responseId = responseIdOf(given, name(entry.requestId), state);
  const response = readResponse(entry, responseId, role);
  row.add(responseId, response);
  addCalls(reply, response, row, state);
}
