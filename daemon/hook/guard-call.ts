/** Journals a call, and puts it to the guards. A guard that cannot decide asks. */

import type { HookInput } from "../../probes/clients/claude-code/hooks.ts";
import { isBackground } from "../../probes/clients/claude-code/hooks.ts";
import { describeWithoutPrefix, judgeDestructive } from "../../probes/guard/destructive.ts";
import { workFields, workInJournal } from "../../probes/guard/earlier-work.ts";
import { nameCall, type Ruling, wordQuestion } from "../../probes/guard/question.ts";
import type { HookEvent } from "../../probes/journals/hook-journal.ts";
import { isPresent } from "../../probes/util/collections.ts";
import type { Settings } from "../config/parse-settings.ts";
import { guardAgents, readDefinedModel } from "./guard-agents.ts";
import { guardAgainstRepeat } from "./guard-repeats.ts";
import type { HookOptions } from "./hook-options.ts";
import type { Journal } from "./journal-file.ts";
import { localPlace } from "./local-place.ts";

type CallEvent = Extract<HookEvent, { event: "call" }>;

/** With no journal, the next call cannot be told from a repeat of this one. */
function withoutJournal(call: CallEvent, journal: Journal, fault: string): Ruling | undefined {
  if (call.effect === "read" || call.isCheck) return undefined;
  const reason = `The guard cannot tell whether the ${nameCall(call)} is a repeat, as it cannot write ${journal.path} (${fault}).`;
  return { rule: "repeats", decision: "ask", reason };
}

/** Resolves to the question, if there is one. */
export async function guardCall(
  issued: CallEvent,
  input: HookInput,
  journal: Journal,
  { guards, state }: HookOptions,
  settings: Settings,
): Promise<string | undefined> {
  const call = describeWithoutPrefix(issued, input.command, settings.effectRules);
  const guardsLaunch = call.task !== undefined && guards.includes("agents");
  if (guardsLaunch) call.defined = readDefinedModel(input);
  const circumstances = {
    rules: settings.effectRules,
    scope: settings.guard,
    settingsFault: settings.guardFault,
    command: input.shellCommand,
    bypassesPermissions: input.bypassesPermissions,
    place: localPlace(input.cwd),
    // What was moved stays there, however long ago that was.
    earlier: () =>
      workInJournal([
        ...journal.entriesHolding(['"moved":']).map(({ moved }) => ({ moved })),
        ...journal.recentEntries(),
      ]),
  };
  const judgement = guards.includes("destructive") ? await judgeDestructive(call, circumstances) : undefined;
  const fault = journal.record({ ...call, ...(judgement && workFields(judgement.work)) });
  const judgeRepeat = (): Ruling | undefined =>
    fault ? withoutJournal(call, journal, fault) : guardAgainstRepeat(call, input, journal);
  const rulings = [
    guards.includes("repeats") ? judgeRepeat() : undefined,
    judgement?.ruling,
    guardsLaunch ? guardAgents(call.id, input, journal, state, settings) : undefined,
  ].filter(isPresent);
  for (const ruling of rulings)
    journal.record({ event: "guard", callId: call.id, ...ruling, background: isBackground(process.env) });
  return wordQuestion(rulings);
}
