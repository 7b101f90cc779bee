/** Turns what the tap read of one request and its reply into entries for the wire journal. */

import { canonicalModel, mayServe } from "../clients/models.ts";
import { type Json, name } from "../util/json.ts";
import { digest } from "../util/text.ts";
import { JOURNAL_VERSION, type JournalHeader } from "./journal.ts";
import type { WireEvent, WireReply } from "./wire-journal.ts";
import type { WireRequest } from "./wire-request.ts";

export type WireEntry = JournalHeader & WireEvent;

export interface ResponseHead {
  at: number;
  status: number;
  headers: Json;
}

const DAY_MS = 86_400_000;
const UNNAMED_FALLBACK = "gateway-fallback";

/** Requests that name no session may be anybody's. One stand-in for each model and day keeps them from looking like a switch. */
function standInSession({ client, requested }: WireRequest, at: number): string {
  return `anon${digest(`${client} ${requested} ${Math.floor(at / DAY_MS)}`, 12)}`;
}

export function gapEntry(session: string, at: number, reason: string): WireEntry {
  return { swapwatch: JOURNAL_VERSION, source: "wire", at, session, event: "gap", reason };
}

export function launchEntry(session: string, at: number, model: string): WireEntry {
  return { swapwatch: JOURNAL_VERSION, source: "wire", at, session, event: "launch", model };
}

/** A gateway may leave the requested name in the body, and say in a header who answered. */
function routedTo({ requested }: WireRequest, headers: Json, { model }: WireReply): string | undefined {
  const [asked, named] = [canonicalModel(requested), canonicalModel(model)];
  if (!asked || (named && !mayServe(asked, named))) return undefined;
  if (Number(headers["x-litellm-attempted-fallbacks"]) > 0) {
    const group = canonicalModel(headers["x-litellm-model-group"]);
    return group && !mayServe(asked, group) ? group : UNNAMED_FALLBACK;
  }
  const routed = canonicalModel(headers["ngrok-aig-model"]);
  return routed && !mayServe(asked, routed) ? routed : undefined;
}

export function exchangeEntry(request: WireRequest, head: ResponseHead, reply: WireReply): WireEntry {
  const { at, status, headers } = head;
  const { session = standInSession(request, at), ...asked } = request;
  return {
    swapwatch: JOURNAL_VERSION,
    source: "wire",
    at,
    session,
    event: "exchange",
    ...asked,
    requestId: name(headers["request-id"] ?? headers["x-request-id"]),
    status,
    // An error status says all there is to say, unless its body holds a refusal.
    reply: status < 300 || reply.refused ? { ...reply, routedTo: routedTo(request, headers, reply) } : undefined,
  };
}
