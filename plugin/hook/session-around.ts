import type { HookInput } from "../../probes/clients/claude-code/hooks.ts";
import type { GuardedCall } from "../../probes/guard/rule.ts";
import { readCallDescription } from "../../probes/journals/journal.ts";
import { isUnconfirmed, mayHaveRun } from "../../probes/session/calls.ts";
import { sameWork, workKeys } from "../../probes/session/repeats.ts";
import type { Session } from "../../probes/session/session.ts";
import type { Json } from "../../probes/util/json.ts";
import { pollUntil } from "../../store/files/wait.ts";
import { type Journal, upToCall } from "../../store/journal-file.ts";
import { buildRecentSession, narrowTo, unbatchedCalls } from "./recent-session.ts";

/** The earlier calls that this one could repeat. It spares most calls the building of a session. */
function findSuspects(call: GuardedCall, agent: string | undefined, entries: Json[]): Json[] {
  const unbatched = new Set(unbatchedCalls(entries));
  const compactedAt = call.creates ? entries.findLastIndex(({ event }) => event === "compaction") : -1;
  const isSuspect = (entry: Json, index: number): boolean =>
    entry.agent === agent ? unbatched.has(entry) || index < compactedAt : Boolean(entry.agent && agent);
  return entries.filter(
    (entry, index) =>
      entry.event === "call" &&
      entry.id !== call.id &&
      isSuspect(entry, index) &&
      sameWork(readCallDescription(entry), call) > 0,
  );
}

function read(call: GuardedCall, input: HookInput, journal: Journal): { session?: Session; inDoubt?: boolean } {
  const above = upToCall(journal.recentEntries(), call.id);
  const { suspects, entries } = narrowTo(findSuspects(call, input.agent, above), above, input);
  if (suspects.length === 0) return {};
  const session = buildRecentSession(input, entries, [...suspects, { id: call.id, agent: input.agent }], call.id);
  const current = session.calls.get(call.id);
  // A copy in the same response looks just like a call from a response whose refusal is not on record yet.
  const inDoubt = suspects.some(({ id }) => {
    const other = session.calls.get(String(id));
    if (!other || other.turn !== current?.turn || other.abortedAt !== undefined) return false;
    const isSibling = other.fact.responseId !== undefined && other.fact.responseId === current.fact.responseId;
    return !isSibling && isUnconfirmed(other) && mayHaveRun(other);
  });
  return { session, inDoubt };
}

/** The call is already in the journal. Most are like no other, and cost one search of it. */
export function readSessionAround(call: GuardedCall, input: HookInput, journal: Journal): Session | undefined {
  if (call.id === "" || (!call.task && !journal.holdsAnyTwice(workKeys(call)))) return undefined;
  return pollUntil(
    () => read(call, input, journal),
    ({ inDoubt }) => !inDoubt,
  ).session;
}
