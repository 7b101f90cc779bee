/** Runs the guard's rules over a history, one session's files at a time, so that its size does not matter. */

import { createReadStream } from "node:fs";
import { CALL_MARK, commandsInRow } from "../../probes/clients/claude-code/past-commands.ts";
import { findClient } from "../../probes/clients/list.ts";
import { type PastCommand, type ReplayedQuestion, type ReplayOptions, replayGuard } from "../../probes/guard/replay.ts";
import { LineSplitter } from "../../probes/jsonl/line-splitter.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { object, parseJson } from "../../probes/util/json.ts";
import { compareText } from "../../probes/util/text.ts";
import { toUtf8 } from "../../store/files/to-utf8.ts";
import type { Input, Inputs } from "./find-inputs.ts";
import { readSessions } from "./read-sessions.ts";

export interface Replay {
  sessions: number;
  calls: number;
  questions: ReplayedQuestion[];
  /** Files that could not be read in full. */
  unread: string[];
  /** Sessions whose client kept no trace of the calls that it withdrew. */
  untraced: string[];
}

export const SESSION_ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

async function readCommands(files: readonly Input[]): Promise<Map<string, PastCommand>> {
  const commands = new Map<string, PastCommand>();
  for (const { path } of files.filter(({ isFile }) => isFile)) {
    const lines = new LineSplitter({ offset: 0, line: 0 }, (bytes) => {
      if (!bytes?.includes(CALL_MARK)) return;
      for (const [id, command] of commandsInRow(object(parseJson(bytes.toString())))) commands.set(id, command);
    });
    try {
      for await (const chunk of toUtf8(createReadStream(path))) lines.push(chunk);
      lines.flush();
    } catch {
      // The first reading has listed it as unread.
    }
  }
  return commands;
}

/** By the last id in each path. */
function groupBySession(files: readonly Input[]): Input[][] {
  return [...groupBy(files, ({ path }) => path.match(SESSION_ID)?.at(-1)).values()];
}

export async function replayFiles(
  inputs: Inputs,
  options: Omit<ReplayOptions, "commands">,
  onProgress?: (files: number) => void,
): Promise<Replay> {
  // A fork copies its parent's calls, ids and all, so these count each once.
  const [sessions, calls, untraced] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const questions = new Map<string, ReplayedQuestion>();
  const unread = inputs.unreadable.map(({ file }) => file);
  let done = 0;
  for (const files of groupBySession(inputs.files)) {
    onProgress?.(done);
    done += files.length;
    const read = await readSessions(files, options.settings);
    unread.push(...read.unread);
    const commands = await readCommands(files);
    for (const { session, report } of read.sessions.filter((it) => findClient(it.session.client)?.canReplay)) {
      sessions.add(session.id);
      if (report.callsLowerBound?.includes("withdrawn")) untraced.add(session.id);
      for (const id of session.calls.keys()) calls.add(id);
      for (const question of await replayGuard(session, { ...options, commands }))
        questions.set(`${question.rule} ${question.callId}`, question);
    }
  }
  const inOrder = [...questions.values()].sort((a, b) => compareText(a.at ?? "", b.at ?? ""));
  return { sessions: sessions.size, calls: calls.size, questions: inOrder, unread, untraced: [...untraced] };
}
