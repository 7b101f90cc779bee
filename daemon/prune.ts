/** What `prune` and the retention setting delete: sessions, their journals, and corrupt stores that were set aside. */

import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate as yieldToEvents } from "node:timers/promises";
import { isAcknowledgement, journalStem } from "../probes/journals/journal.ts";
import { groupBy } from "../probes/util/collections.ts";
import { amount, object, parseJson } from "../probes/util/json.ts";
import { readTail } from "../store/files/tail.ts";
import { statIfPresent, walk } from "../store/files/walk.ts";
import { forgetFiles, type PrunableSession, pruneSession, sessionsBefore, sessionsSince } from "../store/sql/prune.ts";
import { isSetAside, type Store } from "../store/sql/store.ts";

export interface Prunable {
  sessions: PrunableSession[];
  journals: string[];
  corruptStores: string[];
}

/** It holds more acknowledgements than anyone makes. */
const TAIL_BYTES = 1024 * 1024;

function filesIn(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name));
}

function wasWrittenSince(path: string, time: number): boolean {
  return (statIfPresent(path)?.mtimeMs ?? 0) >= time;
}

/** An acknowledgement, or a copy of the folder, makes a file new and its session no newer. */
function showsActivitySince(journal: string, time: number): boolean {
  if (!wasWrittenSince(journal, time)) return false;
  const lines = readTail(journal, TAIL_BYTES).toString().split("\n").filter(Boolean);
  // An empty one has just been started.
  if (lines.length === 0) return true;
  return lines
    .map((line) => object(parseJson(line)))
    .some((entry) => !isAcknowledgement(entry) && amount(entry.at) >= time);
}

/** A session's files go together. */
function oldJournals(store: Store, folder: string, before: number): string[] {
  const active = new Set(sessionsSince(store, before).map(journalStem));
  return [...groupBy(filesIn(folder), (path) => basename(path).split(".")[0] ?? "")]
    .filter(([stem]) => !active.has(stem))
    .map(([, files]) => files)
    .filter((files) => !files.flatMap((file) => [...walk(file)]).some(({ path }) => showsActivitySince(path, before)))
    .flat();
}

export function findPrunable(store: Store, journalFolder: string, before: number): Prunable {
  return {
    sessions: sessionsBefore(store, before),
    journals: oldJournals(store, journalFolder, before),
    corruptStores: filesIn(dirname(store.db.name)).filter((file) => isSetAside(file) && !wasWrittenSince(file, before)),
  };
}

/** It gives way between sessions, so that the daemon goes on alerting. */
export async function prune(
  store: Store,
  journalFolder: string,
  before: number,
  signal?: AbortSignal,
): Promise<Prunable> {
  const sessions: PrunableSession[] = [];
  for (const session of sessionsBefore(store, before)) {
    if (pruneSession(store, session.rowId, before)) sessions.push(session);
    await yieldToEvents(undefined, { signal });
  }
  const { journals, corruptStores } = findPrunable(store, journalFolder, before);
  for (const file of [...journals, ...corruptStores]) rmSync(file, { force: true, recursive: true });
  forgetFiles(store, existsSync);
  return { sessions, journals, corruptStores };
}
