/** One hook event: journal it, then answer if there is something to say. */

import { describeCommand, describeLaunch } from "../../probes/clients/call-description.ts";
import {
  askAnswer,
  contextAnswer,
  type HookInput,
  isHeadless,
  noticeAnswer,
  opensCall,
  readHookInput,
  sessionInOpening,
} from "../../probes/clients/claude-code/hooks.ts";
import { denyAnswer, readCodexHookInput } from "../../probes/clients/codex/hooks.ts";
import { judgeDestructive } from "../../probes/guard/destructive.ts";
import { asksAboutCalls } from "../../probes/guard/list.ts";
import { parentOf, SESSION_VARIABLE } from "../../probes/journals/child-report.ts";
import { batchedIn, cutOffEvents } from "../../probes/journals/hook-journal.ts";
import { wordRecap } from "../../probes/state/recap.ts";
import { amount, type Json, object, parseJson } from "../../probes/util/json.ts";
import { Journal } from "../../store/journal-file.ts";
import { SettingsReader, wordSettingsFault } from "../../store/settings/last-good.ts";
import type { Settings } from "../../store/settings/parse-settings.ts";
import { NODE_DISK } from "../../store/settings/settings-disk.ts";
import { nameSessionToShell, noticeOfChildren, reportToParent } from "./child-sessions.ts";
import { handleCodexHook } from "./codex-hook.ts";
import { guardCall } from "./guard-call.ts";
import type { HookOptions } from "./hook-options.ts";
import { pausesOnFlag } from "./pause-setting.ts";
import { readWholeSession } from "./recent-session.ts";
import { findNews, noticeOfSecondClient, noticeOfSwitchBack } from "./tell.ts";

export interface Payload {
  text: string;
  /** `text` is only its opening. */
  tooLarge?: boolean;
}

interface HookContext {
  input: HookInput;
  journal: Journal;
  settings: Settings;
}

const OPENING_LENGTH = 4096;

/** The client prints nothing of a headless run's hooks but the stderr of one that fails as the session ends. */
function recapOf({ input, journal, settings }: HookContext): Json | undefined {
  const since = amount(journal.entriesHolding(['"event":"start"']).at(-1)?.at);
  const stderr = wordRecap(readWholeSession(undefined, input, journal, settings), since);
  return stderr ? { stderr } : undefined;
}

/** After a crash, the transcript says which calls were cut off only once the next call may have started. */
function recordCutOff(journal: Journal): void {
  const earlier = journal.recentEntries();
  if (earlier.at(-1)?.event === "end") return;
  for (const event of cutOffEvents(earlier, batchedIn(earlier))) journal.record(event);
}

function answerOther({ input, journal, settings }: HookContext): Json | undefined {
  const { event } = input;
  if (event?.event === "switch" && event.cause === "unknown" && pausesOnFlag(input)) event.pausesOnFlag = true;
  const parent = parentOf(input.session, process.env[SESSION_VARIABLE]);
  if (event?.event === "start") event.parent = parent;
  const isResume = event?.event === "start" && event.resumed;
  const second = isResume && noticeOfSecondClient(input.session);
  if (isResume && !second) recordCutOff(journal);
  // A prompt ends the turn that the note is about, so it is journalled last.
  const endsTurn = event?.event === "prompt";
  if (event && !endsTurn) journal.record(event);
  try {
    if (event?.event === "start") nameSessionToShell(input.session);
    if (input.name === "Stop" && input.window) journal.noteWindow(input.window);
    const canTell = input.takesContext !== undefined || input.name === "Stop";
    const { note, notice: own } = canTell ? findNews(input, journal) : {};
    if (parent && (input.name === "Stop" || event?.event === "end")) reportToParent(parent, input, journal);
    if (event?.event === "end" && isHeadless(process.env)) return recapOf({ input, journal, settings });
    const children = canTell && !input.agent && noticeOfChildren(input.session, journal, settings);
    const notice = [own, children].filter(Boolean).join(" ");
    const context = note && settings.tellModel !== false ? contextAnswer(input, note) : undefined;
    // The client shows nothing from the switch's own hook until later.
    const back = endsTurn ? noticeOfSwitchBack(input, journal) : undefined;
    const fault = (endsTurn || event?.event === "start") && wordSettingsFault(settings);
    const words = [notice, back, second, fault].filter(Boolean).join(" ");
    return words ? { ...context, ...noticeAnswer(words, notice !== "") } : context;
  } finally {
    if (endsTurn) journal.record(event);
  }
}

/** `at` is when the event happened. Resolves to what to print, if anything: as JSON, or its `stderr` alone. */
export async function handleHook(payload: Payload, options: HookOptions, at: number): Promise<Json | undefined> {
  const { text, tooLarge } = payload;
  const gap = (reason: string): Json | undefined => {
    const opening = text.slice(0, OPENING_LENGTH);
    new Journal(options.state, { at, session: sessionInOpening(opening) ?? "unknown" }).record({
      event: "gap",
      reason,
    });
    const isGuarded = asksAboutCalls(options) && opensCall(opening);
    const hold = options.inCodex ? denyAnswer : askAnswer;
    return isGuarded ? hold(`swapwatch: The guard cannot check this call, as ${reason}.`) : undefined;
  };
  if (tooLarge) return gap("a hook's payload was too large to read");
  try {
    const settings = await new SettingsReader({ ...options, home: process.env.HOME ?? "" }).read(NODE_DISK, true);
    const given = object(parseJson(text));
    const fromCodex = options.inCodex && readCodexHookInput(given, settings.effectRules);
    if (fromCodex) return await handleCodexHook(fromCodex, options, settings, at);
    const input = readHookInput(given, settings.effectRules);
    if (!input) return gap("a hook's payload was malformed");
    const journal = new Journal(options.state, { at, session: input.session, agent: input.agent });
    if (input.event?.event === "call") {
      const question = await guardCall(input.event, input, journal, options, settings);
      return question ? askAnswer(question) : undefined;
    }
    return answerOther({ input, journal, settings });
  } catch (error) {
    return gap(`a hook failed with ${error instanceof Error ? error.name : "an error"}`);
  }
}

/** Runs the costliest code once, so that a compiled copy made afterwards holds it. */
export async function warmUp(): Promise<void> {
  const command = "mkdir a; make";
  await judgeDestructive(describeCommand("Bash", command, []), { command });
  describeCommand("Bash", `cd "$HOME/a b" && X=1 timeout 5 git -C . log $(cat 'c') 2>&1 | tail -n 2 > d; ls *.e`, []);
  describeLaunch("Agent", "Review tables", "Read src/tables.ts", "opus");
}
