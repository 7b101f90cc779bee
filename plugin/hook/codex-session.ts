/** A Codex session as a hook reads it: from its rollouts, as the journal holds only what the guard did. */

import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { CodexHookInput } from "../../probes/clients/codex/hooks.ts";
import { placeOfRollout } from "../../probes/clients/codex/places.ts";
import { timeOfId } from "../../probes/clients/codex/replay.ts";
import { rollout } from "../../probes/clients/codex/rollout.ts";
import type { GuardedCall } from "../../probes/guard/rule.ts";
import type { Session } from "../../probes/session/session.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { readTail } from "../../store/files/tail.ts";
import { statIfPresent } from "../../store/files/walk.ts";
import { SessionReader } from "./session-reader.ts";

/** A rollout is filed under the local date on which its thread was made. */
function findRollout(beside: string, thread: string): string | undefined {
  const [place, madeAt] = [placeOfRollout(beside), timeOfId(thread)];
  if (!place || !madeAt) return undefined;
  const day = new Date(madeAt);
  const date = [day.getFullYear(), day.getMonth() + 1, day.getDate()].map((it) => String(it).padStart(2, "0"));
  const folder = join(place.home, "sessions", ...date);
  const file = statIfPresent(folder) && readdirSync(folder).find((name) => name.endsWith(`${thread}.jsonl`));
  return file && join(folder, file);
}

/** With the calling thread's rollout, and for a launch with those of the main thread and of every agent. */
export function readCodexSession(call: GuardedCall, input: CodexHookInput, settings: ProbeSettings): Session {
  const { session, agent, transcript } = input;
  const reader = new SessionReader(session, settings.effectRules);
  const threads = new Set([agent ?? session, ...(call.task ? [session] : [])]);
  for (const thread of threads) {
    const file = thread === (agent ?? session) ? transcript : findRollout(transcript ?? "", thread);
    if (file) reader.addLines(rollout, file, readTail(file, Infinity).toString().split("\n"));
    if (call.task) for (const id of reader.agentIds()) threads.add(id);
  }
  reader.dropPendingCopy(call, agent ?? null);
  reader.addJournal([{ event: "call", agent, at: Date.now(), ...call }]);
  return reader.build(call.id, settings);
}
