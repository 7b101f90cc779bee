/** One of Codex's hook events. Its rollouts already hold the session, so these only run the guard. */

import { type CodexHookInput, denyAnswer } from "../../probes/clients/codex/hooks.ts";
import { codeInPrompt, codeOfCall, isAllowed, wordDenial } from "../../probes/guard/allowance.ts";
import { describeWithoutPrefix } from "../../probes/guard/destructive.ts";
import { workInJournal } from "../../probes/guard/earlier-work.ts";
import { checkCall } from "../../probes/guard/list.ts";
import type { Ruling } from "../../probes/guard/question.ts";
import type { CallContext, GuardedCall } from "../../probes/guard/rule.ts";
import type { Session } from "../../probes/session/session.ts";
import type { Json } from "../../probes/util/json.ts";
import { once } from "../../probes/util/lazy.ts";
import { Journal, writePrivately } from "../../store/journal-file.ts";
import { codexHookStamp } from "../../store/paths.ts";
import type { Settings } from "../../store/settings/parse-settings.ts";
import { readCodexSession } from "./codex-session.ts";
import type { HookOptions } from "./hook-options.ts";
import { localContext } from "./local-place.ts";

/** Codex runs a hook only once it is trusted, and `doctor` tells by this whether it has. */
function stamp(state: string, event: string): void {
  try {
    writePrivately(codexHookStamp(state, event), {}, "w");
  } catch {
    // A full disk must not switch the guard off.
  }
}

/** A hook and a rollout can know a call by different ids, so its work is journalled under its fingerprint. */
function workSoFar(journal: Journal, session: () => Session): Json[] {
  const work = journal.entriesHolding(['"event":"work"']);
  const ran = work.length > 0 ? [...session().calls.values()].filter(({ outcome }) => outcome === "ran") : [];
  return [...work, ...ran.map(({ fact }) => ({ event: "ran", id: fact.fingerprint }))];
}

async function judge(
  call: GuardedCall,
  input: CodexHookInput,
  journal: Journal,
  options: HookOptions,
  settings: Settings,
): Promise<Ruling[]> {
  const session = once(() => readCodexSession(call, input, settings));
  const context: CallContext = {
    ...localContext(input, options.state),
    settings,
    command: input.command,
    isHeadless: async () => true,
    session,
    // Codex withdraws no response, so only a compaction can hide work from it.
    sessionAround: () => (call.creates || call.task ? session() : undefined),
    sessionOfAgents: session,
    earlierWork: () => workInJournal(workSoFar(journal, session)),
    noteWork: ({ made, moved }) => journal.record({ event: "work", id: call.fingerprint, made, moved }),
  };
  return checkCall(call, context, options.guards);
}

export async function handleCodexHook(
  input: CodexHookInput,
  options: HookOptions,
  settings: Settings,
  at: number,
): Promise<Json | undefined> {
  const journal = new Journal(options.state, { at, session: input.session, agent: input.agent });
  stamp(options.state, input.name);
  const answered = codeInPrompt(input.prompt ?? "");
  if (answered) journal.record({ event: "allow", code: answered });
  if (!input.call) return undefined;

  const call = describeWithoutPrefix(input.call, input.command, settings.effectRules);
  const code = codeOfCall(call, input.cwd);
  const verdicts = await judge(call, input, journal, options, settings);
  const objects = verdicts.some(({ decision }) => decision !== "skipped");
  const isAnswered = objects && isAllowed(code, journal.entriesHolding(['"event":"allow"']), at);
  // An answer that cannot be used up would hold for every later call.
  const passes = isAnswered && journal.record({ event: "allow", code, usedBy: call.id }) === undefined;
  const rulings = verdicts.map((it): Ruling => {
    if (it.decision === "skipped") return it;
    return passes ? { ...it, decision: "skipped", reason: "The operator allowed it." } : { ...it, decision: "deny" };
  });
  for (const ruling of rulings) journal.record({ event: "guard", callId: call.id, ...ruling });
  const denial = wordDenial(rulings, code);
  return denial === undefined ? undefined : denyAnswer(denial);
}
