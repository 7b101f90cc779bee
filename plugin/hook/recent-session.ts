/** A session as far as a hook can read it in a few milliseconds: the ends of its journal and of its transcripts. */

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { CALL_ID, FALLBACK_MARKS, type HookInput, REFUSAL_MARKS } from "../../probes/clients/claude-code/hooks.ts";
import { agentMeta, transcript } from "../../probes/clients/claude-code/transcript.ts";
import { batchedIn } from "../../probes/journals/hook-journal.ts";
import type { Session } from "../../probes/session/session.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { unique } from "../../probes/util/collections.ts";
import { type Json, name } from "../../probes/util/json.ts";
import { linesHolding, readTail } from "../../store/files/tail.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { type Journal, upToCall } from "../../store/journal-file.ts";
import { SessionReader } from "./session-reader.ts";

/** A glance catches a fallback that no hook announces. With something in the journal to explain, it looks further. */
const GLANCE_BYTES = 512 * 1024;
const SEARCH_BYTES = 4 * 1024 * 1024;
const CALLS_LOOKED_UP = 60;
/** No response makes more calls than this. */
const RECENT_CALLS = 30;

/** The calls that change something, and that no batch has brought into the conversation. */
export function unbatchedCalls(all: readonly Json[]): Json[] {
  // What was lost at a gap may have been a batch.
  const entries = all.slice(all.findLastIndex(({ event }) => event === "gap") + 1);
  const batched = new Set<unknown>(batchedIn(entries));
  return entries.filter(({ event, id, effect }) => event === "call" && effect !== "read" && !batched.has(id));
}

/** Without its ending. A Workflow's agents have a folder for each run, which no hook names before they stop. */
function findAgentFile(mainTranscript: string, agent: string): string {
  const folder = join(mainTranscript.replace(/\.jsonl$/, ""), "subagents");
  const workflows = join(folder, "workflows");
  const runs = existsSync(workflows) ? readdirSync(workflows).map((run) => join(workflows, run)) : [];
  const fileIn = (candidate: string): string => join(candidate, `agent-${agent.replace(/[^\w-]/g, "_")}`);
  return fileIn(runs.find((run) => existsSync(`${fileIn(run)}.meta.json`)) ?? folder);
}

function transcriptsOf({ agent, transcript: main = "" }: HookInput): string[] {
  return agent ? [main, `${findAgentFile(main, agent)}.jsonl`] : [main];
}

/**
 * The calls that the conversation holds, well before its end and before any refusal or fallback.
 * A client that reports no batches leaves every call unbatched, and this clears most of them in one pass.
 */
function findKeptCalls(input: HookInput): Set<unknown> {
  const pattern = new RegExp([CALL_ID.source, ...FALLBACK_MARKS, ...REFUSAL_MARKS].join("|"), "g");
  const kept = new Set<unknown>();
  for (const file of transcriptsOf(input)) {
    const found = [...readTail(file, SEARCH_BYTES).toString("latin1").matchAll(pattern)].map(([, id]) => id);
    let sinceMark = 0;
    for (const [index, id] of [...found.entries()].reverse()) {
      sinceMark = id === undefined ? 0 : sinceMark + 1;
      // A refused response's own row has the mark on either side of its call.
      if (sinceMark > RECENT_CALLS && (index === 0 || found[index - 1] !== undefined)) kept.add(id);
    }
  }
  return kept;
}

/** Leaves out the calls that cannot bear on the present one, so that a long turn costs no more than its reading. */
export function narrowTo(suspects: Json[], entries: Json[], input: HookInput): { suspects: Json[]; entries: Json[] } {
  const kept = suspects.length > RECENT_CALLS ? findKeptCalls(input) : new Set();
  const open = suspects.filter(({ id }) => !kept.has(id));
  const calls = entries.filter(({ event }) => event === "call");
  const launches = calls.filter(({ task, id }) => task && !kept.has(id));
  const needed = new Set([...open, ...launches, ...calls.slice(-RECENT_CALLS)].map(({ id }) => id));
  const isNeeded = ({ event, id }: Json): boolean => (event !== "call" && event !== "ran") || needed.has(id);
  return { suspects: open, entries: entries.filter(isNeeded) };
}

/** The rows of `wanted` calls are looked up in the transcripts. `current` is the id of a call that is yet to run. */
export function buildRecentSession(input: HookInput, entries: Json[], wanted: Json[], current?: string): Session {
  const { session, transcript: main = "" } = input;
  const reader = new SessionReader(session);
  reader.addJournal(entries);

  // The marks only choose lines. The real decoder says what they mean, so a quoted record is no record.
  const ids = wanted.slice(-CALLS_LOOKED_UP).map(({ id }) => `${String(id).replace(/@.*/, "")}"`);
  const marks = [...FALLBACK_MARKS, ...(ids.length > 0 ? REFUSAL_MARKS : []), ...ids];
  for (const file of transcriptsOf(input))
    reader.addLines(
      transcript,
      file,
      linesHolding(readTail(file, entries.length > 0 ? SEARCH_BYTES : GLANCE_BYTES), marks),
    );
  // While an agent runs in the foreground, only this file says which call launched it.
  for (const id of unique(wanted.slice(-CALLS_LOOKED_UP).flatMap((entry) => name(entry.agent) ?? []))) {
    const file = `${findAgentFile(main, id)}.meta.json`;
    reader.addLines(agentMeta, file, [readOrEmpty(file)]);
  }
  return reader.build(current);
}

/** With the whole journal, and the transcripts of the main thread and of the calling agent. */
export function readWholeSession(
  current: string | undefined,
  input: HookInput,
  journal: Journal,
  settings: ProbeSettings,
): Session {
  const reader = new SessionReader(input.session);
  const entries = journal.entriesHolding(['"event":']);
  reader.addJournal(current === undefined ? entries : upToCall(entries, current));
  for (const file of transcriptsOf(input)) reader.addLines(transcript, file, readOrEmpty(file).split("\n"));
  return reader.build(current, settings);
}
