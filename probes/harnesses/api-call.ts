/** One saved reply of an API is one run. */

import { canonicalModel, snapshotOf } from "../clients/models.ts";
import { readResponse, type WireReply } from "../journals/wire-journal.ts";
import { isGloballyUnique } from "../session/ids.ts";
import { flag } from "../util/json.ts";
import type { HarnessContext } from "./harness.ts";

export const NO_REPLY: WireReply = { calls: [], complete: true, errorStatus: 500 };

export function addApiCall(reply: WireReply, context: HarnessContext, label?: string): void {
  const { id = "reply", model, refused } = reply;
  const identity = isGloballyUnique(id) ? JSON.stringify([id, label, model, refused, reply.complete]) : undefined;
  const next = context.startRun(label ?? reply.id, identity);
  const requested = canonicalModel(context.requested);
  if (requested) next().add("", { kind: "request", model: requested, snapshot: snapshotOf(context.requested) });
  if (reply.errorStatus === undefined) {
    const response = readResponse({ reply, requested: context.requested }, id, "turn");
    next().add(id, { ...response, answersByCall: response.hasCalls });
  }
  const failed = flag(reply.errorStatus !== undefined || !reply.complete);
  next().add("", { kind: "outcome", chars: 0, failed });
}
