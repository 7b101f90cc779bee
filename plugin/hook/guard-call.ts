/** Journals a call, and puts it to the guard's rules. */

import { type HookInput, isBackground, isHeadless } from "../../probes/clients/claude-code/hooks.ts";
import { describeWithoutPrefix } from "../../probes/guard/destructive.ts";
import { workInJournal } from "../../probes/guard/earlier-work.ts";
import { checkCall } from "../../probes/guard/list.ts";
import { objectionIn } from "../../probes/guard/question.ts";
import type { CallContext } from "../../probes/guard/rule.ts";
import type { HookEvent } from "../../probes/journals/hook-journal.ts";
import type { Journal } from "../../store/journal-file.ts";
import type { Settings } from "../../store/settings/parse-settings.ts";
import { readDefinedModel, readSessionOfAgents } from "./agents-session.ts";
import type { HookOptions } from "./hook-options.ts";
import { localContext } from "./local-place.ts";
import { readWholeSession } from "./recent-session.ts";
import { readSessionAround } from "./session-around.ts";

/** Resolves to the question, if there is one. */
export async function guardCall(
  issued: Extract<HookEvent, { event: "call" }>,
  input: HookInput,
  journal: Journal,
  { guards, state }: HookOptions,
  settings: Settings,
): Promise<string | undefined> {
  const call = describeWithoutPrefix(issued, input.command, settings.effectRules);
  const { id } = call;
  if (call.task && guards.length > 0) call.defined = readDefinedModel(input);
  const fault = journal.record(call);
  const writtenJournal = (): Journal => {
    if (fault) throw new Error(`it cannot write ${journal.path} (${fault})`);
    return journal;
  };
  const context: CallContext = {
    ...localContext(input, state),
    settings,
    command: input.shellCommand,
    isHeadless: async () => isHeadless(process.env),
    session: () => readWholeSession(id, input, writtenJournal(), settings),
    sessionAround: () => readSessionAround(call, input, writtenJournal()),
    sessionOfAgents: () => readSessionOfAgents(id, input, writtenJournal(), settings),
    // What was moved stays there, however long ago that was.
    earlierWork: () =>
      workInJournal([
        ...journal.entriesHolding(['"moved":']).map(({ moved }) => ({ moved })),
        ...journal.recentEntries(),
      ]),
    noteWork: ({ made, moved }) => journal.record({ event: "work", id, made, ...(moved.length > 0 && { moved }) }),
  };
  const rulings = await checkCall(call, context, guards);
  for (const ruling of rulings)
    journal.record({ event: "guard", callId: id, ...ruling, background: isBackground(process.env) });
  return objectionIn(rulings)?.reason;
}
