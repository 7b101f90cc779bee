/** Deletes history, and remembers just enough that the transcripts cannot bring it back. */

import { canNameSession } from "../../probes/session/lineage.ts";
import { clearProblems, type FileRecord, findFile, freshCursor, isFileInUse, saveFile } from "./files.ts";
import { filesOf, HAS_ACTIVITY, type SessionRow } from "./sessions.ts";
import type { Store } from "./store.ts";

const SESSION_TABLES = [
  "facts",
  "fact_tags",
  "ledger",
  "agent_rows",
  "finding_rows",
  "alert_rows",
  "session_files",
  "acknowledgements",
  "figures",
];

const IS_OLD = `(last_at < @before OR NOT ${HAS_ACTIVITY})`;

export interface PrunableSession extends Pick<SessionRow, "rowId" | "id" | "project" | "lastAt"> {}

/** Latest first. */
export function sessionsBefore(store: Store, before: number): PrunableSession[] {
  const sql = `SELECT id AS rowId, name AS id, project, last_at AS lastAt FROM session_rows s WHERE ${IS_OLD}
    ORDER BY last_at DESC`;
  return store.all(sql, { before });
}

export function sessionsSince(store: Store, since: number): string[] {
  return store.column("SELECT name FROM session_rows WHERE last_at >= ?", since);
}

export function deleteSession(store: Store, id: number): void {
  for (const table of SESSION_TABLES) store.run(`DELETE FROM ${table} WHERE session = ?`, id);
  store.run("DELETE FROM session_rows WHERE id = ?", id);
}

/** A decoder's state can hold labels and paths. The signature stays, so the file is read again only when it changes. */
function rewindFile(store: Store, path: string, record: FileRecord): void {
  const cursor = freshCursor(record.cursor.historyEnds, record.cursor.pass);
  clearProblems(store, saveFile(store, path, { ...record, cursor }), true);
}

/** For a file that has been read again, and so far holds only what was pruned. */
export function savePrunedFile(store: Store, path: string, record: FileRecord): void {
  if (record.signature !== null) return rewindFile(store, path, record);
  // The next piece needs the decoder's state.
  saveFile(store, path, record);
  store.setMeta("vacuum", "due");
}

/** A session goes whole, in a transaction of its own. Returns false when it has been active since after all. */
export function pruneSession(store: Store, id: number, before: number): boolean {
  return store.transact(() => {
    const sql = `SELECT name, coalesce(last_at, 0) AS lastAt FROM session_rows s WHERE id = @id AND ${IS_OLD}`;
    const session = store.get<{ name: string; lastAt: number }>(sql, { id, before });
    if (!session) return false;
    const remember = (name: string, agent: string): unknown =>
      store.run(
        "INSERT INTO pruned VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last_at = max(last_at, excluded.last_at)",
        name,
        agent,
        session.lastAt,
      );
    remember(session.name, "");
    for (const agent of store.column<string>("SELECT DISTINCT thread FROM facts WHERE session = ?", id)) {
      remember(session.name, agent);
      // With the session gone, this agent's own agents would be filed under its id.
      if (canNameSession(agent)) remember(agent, "");
    }
    const files = filesOf(store, id);
    deleteSession(store, id);
    for (const path of files) {
      const record = isFileInUse(store, path) ? undefined : findFile(store, path);
      if (record) rewindFile(store, path, record);
    }
    store.setMeta("vacuum", "due");
    return true;
  });
}

/** The time of the session's last record when it was pruned. With an agent, only if the session had that agent by then. */
export function prunedUpTo(store: Store, session: string, agent = ""): number | undefined {
  return store.column<number>("SELECT last_at FROM pruned WHERE name = ? AND agent = ?", session, agent)[0];
}

/** Forgets the files that no session rests on and that are gone from the disk. */
export function forgetFiles(store: Store, exists: (path: string) => boolean): void {
  const unused = store.all<{ id: number; path: string }>(
    "SELECT id, path FROM files WHERE id NOT IN (SELECT file FROM session_files)",
  );
  const gone = unused.filter(({ path }) => !exists(path));
  store.transact(() => {
    for (const { id } of gone) {
      if (store.get("SELECT 1 FROM session_files WHERE file = ?", id)) continue;
      store.run("DELETE FROM file_problems WHERE file = ?", id);
      store.run("DELETE FROM files WHERE id = ?", id);
      store.setMeta("vacuum", "due");
    }
  });
}

/** Whether deleted rows may still be in the file. */
export function isVacuumDue(store: Store): boolean {
  return store.meta("vacuum") === "due";
}

/**
 * Writes the file anew, so that it shrinks and nothing deleted can be read from it. `secure_delete` would miss the
 * copies that a row leaves when it moves between pages. Returns false when a reader still holds the old pages.
 */
export function vacuum(store: Store): boolean {
  store.run("DELETE FROM templates WHERE id NOT IN (SELECT template FROM facts WHERE template NOT NULL)");
  store.db.exec("VACUUM");
  if (store.db.pragma("wal_checkpoint(TRUNCATE)", { simple: true }) !== 0) return false;
  store.run("DELETE FROM meta WHERE key = 'vacuum'");
  return true;
}
