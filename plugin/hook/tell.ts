/** What a hook has to say of a fallback: the note to the model, and a notice to the operator. */

import { wordSwitchBack } from "../../notifier/switch-back.ts";
import type { HookInput } from "../../probes/clients/claude-code/hooks.ts";
import { sameModel } from "../../probes/clients/models.ts";
import { addToTold, awaitsRecord, readTold, type Told, wordNote, wordNotice } from "../../probes/guard/note.ts";
import { wordSecondClient } from "../../probes/guard/second-client.ts";
import { journalStem } from "../../probes/journals/journal.ts";
import type { Session } from "../../probes/session/session.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { amount, type Json, name, object, parseJson } from "../../probes/util/json.ts";
import { shortId } from "../../probes/util/text.ts";
import { listClientProcesses } from "../../store/files/locate-sessions.ts";
import { readTail } from "../../store/files/tail.ts";
import { pollUntil } from "../../store/files/wait.ts";
import { type Journal, writePrivately } from "../../store/journal-file.ts";
import { findPaths } from "../../store/paths.ts";
import { buildRecentSession, unbatchedCalls } from "./recent-session.ts";

const MAX_TOLD_BYTES = 1024 * 1024;

/** Beside the journal, so that `prune` removes both. A torn file only means that they are told again. */
function toldFile(journal: Journal, agent?: string): string {
  return journal.path.replace(/\.hook\.jsonl$/, agent ? `.${journalStem(agent)}.told` : ".told");
}

function readStored(file: string): Json {
  return object(parseJson(readTail(file, MAX_TOLD_BYTES).toString()));
}

function addNews(before: Told, input: HookInput, journal: Journal): Told {
  const { agent } = input;
  const read = (): { told: Told; session: Session } => {
    const entries = agent ? journal.ofAgent(agent) : journal.presentTurn();
    const unbatched = unbatchedCalls(entries);
    // Most of a long turn is over and done with, and decoding it would cost more than all else that a hook does.
    const start = entries.findIndex(
      (entry) => entry.event === "switch" || entry.event === "paused" || entry === unbatched[0],
    );
    const session = buildRecentSession(input, start === -1 ? [] : entries.slice(start), unbatched);
    const thread = session.threads.get(agent ?? null);
    return { told: thread ? addToTold(before, session, thread) : before, session };
  };
  const endsTurn = input.name === "Stop";
  return pollUntil(read, ({ session, told }) => agent !== undefined || !awaitsRecord(session, told, endsTurn)).told;
}

/** Each only when there is something in it that has not been told. */
export function findNews(input: HookInput, journal: Journal): { note?: string; notice?: string } {
  const file = toldFile(journal, input.agent);
  const stored = readStored(file);
  const told = addNews(readTold(stored), input, journal);
  // An agent that starts at once after a fallback is ahead of the main thread's next batch.
  const main = input.agent ? readTold(readStored(toldFile(journal))) : told;
  const current =
    input.agent && input.takesContext === "afresh" ? addNews(main, { ...input, agent: undefined }, journal) : main;
  const note = input.takesContext ? wordNote(current, input.agent ? told : undefined) : undefined;
  const notice = input.agent ? undefined : wordNotice(told);
  const news = {
    note: note !== stored.note || input.takesContext === "afresh" ? note : undefined,
    notice: notice !== stored.notice ? notice : undefined,
  };
  if (news.note || news.notice) writePrivately(file, { ...told, note: note ?? stored.note, notice }, "w");
  return { ...news, notice: news.notice && `${news.notice} More: swapwatch show ${shortId(input.session)}` };
}

/** When the operator has just picked a model that a flag took the session off. The cost is the client's estimate of each switch. */
export function noticeOfSwitchBack(input: HookInput, journal: Journal): string | undefined {
  const { switches } = readTold(readStored(toldFile(journal)));
  const pick = switches.length > 0 ? journal.presentTurn().findLast(({ event }) => event === "switch") : undefined;
  const to = pick?.cause === "manual" ? name(pick.to) : undefined;
  if (!to || !switches.some(({ from, key }) => key && sameModel(from, to))) return undefined;
  const cost = sumOf(journal.recentEntries(), ({ event, cacheWriteUsd }) =>
    event === "switch" ? amount(cacheWriteUsd) : 0,
  );
  return wordSwitchBack(cost, `swapwatch handover ${shortId(input.session)}`);
}

export function noticeOfSecondClient(session: string): string | undefined {
  const [first, second] = listClientProcesses(findPaths())
    .filter((it) => it.session === session && !it.wasKilled)
    .sort((a, b) => a.startedAt - b.startedAt);
  return first && second && wordSecondClient(first.pid);
}
