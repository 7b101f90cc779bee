/** How far each file has been read, and what was wrong in it. */

import type { DecoderState } from "../../probes/jsonl/file-decoder.ts";
import type { Position } from "../../probes/jsonl/line-splitter.ts";
import { SHARED_LINE } from "../../probes/jsonl/record-reader.ts";
import type { Store } from "./store.ts";

export interface Cursor {
  position: Position;
  state: DecoderState;
  /** A hash of bytes before the position. When it differs, this is no longer the file that was read. */
  fingerprint: string;
  /** How often the file has been started again. */
  pass: number;
  /** Bytes before this were there before the daemon first looked. */
  historyEnds: number;
  /** The pass that this one replaces, when the file is read again only because the decoders changed. */
  replaces?: number;
  /** It has yet to be seen ending with a whole line, so it may be a copy that is still being made. */
  arriving?: boolean;
  /** Of a compressed file, which has no position: how many pieces of it are stored. */
  pieces?: number;
}

export interface FileRecord {
  cursor: Cursor;
  /** Null until the file has been read to its end. */
  signature: string | null;
  decoder: string | null;
}

export interface FileProblem {
  file: string;
  line: number | null;
  reason: string;
}

const MAX_PROBLEMS_PER_FILE = 200;

export function freshCursor(historyEnds = 0, pass = 0): Cursor {
  return { position: { offset: 0, line: 0 }, state: { latest: 0 }, fingerprint: "", pass, historyEnds };
}

export function findFile(store: Store, path: string): FileRecord | undefined {
  const row = store.get<Omit<FileRecord, "cursor"> & { cursor: string }>(
    "SELECT signature, decoder, cursor FROM files WHERE path = ?",
    path,
  );
  return row && { ...row, cursor: JSON.parse(row.cursor) };
}

/** Returns the file's id. */
export function saveFile(store: Store, path: string, { signature, decoder, cursor }: FileRecord): number {
  const sql = `INSERT INTO files (path, signature, decoder, cursor) VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET signature = excluded.signature, decoder = excluded.decoder, cursor = excluded.cursor RETURNING id`;
  return store.get<{ id: number }>(sql, path, signature, decoder, JSON.stringify(cursor))?.id ?? 0;
}

/** A client's log has no cursor. Its row is there for evidence and problems to name. Returns its id. */
export function saveLogFile(store: Store, path: string): number {
  const [id] = store.column<number>("SELECT id FROM files WHERE path = ?", path);
  return id ?? saveFile(store, path, { cursor: freshCursor(), signature: null, decoder: "log" });
}

export function isFileInUse(store: Store, path: string): boolean {
  return store.get("SELECT 1 FROM files JOIN session_files ON file = id WHERE path = ?", path) !== undefined;
}

/** The signatures of the files that this decoder has read to their end. */
export function signaturesFor(store: Store, decoder: string): Map<string, string> {
  const rows = store.each<{ path: string; signature: string }>(
    "SELECT path, signature FROM files WHERE decoder = ? AND signature NOT NULL",
    decoder,
  );
  return new Map(Array.from(rows, ({ path, signature }) => [path, signature]));
}

/** By path, for the session's files whose second reading is complete. */
export function replacedPasses(store: Store, session: number): Map<string, number> {
  const sql = `SELECT path, cursor ->> 'replaces' AS pass FROM session_files JOIN files ON files.id = file
    WHERE session = ? AND pass NOT NULL AND (signature NOT NULL OR cursor ->> '$.position.offset' >= cursor ->> 'historyEnds')`;
  return new Map(store.all<{ path: string; pass: number }>(sql, session).map(({ path, pass }) => [path, pass]));
}

/** Counts the changes of decoder, this one included. */
export function readingNumber(store: Store, decoder: string): number {
  const reading = Number(store.meta("reading") ?? 0) + Number(store.meta("decoder") !== decoder);
  store.setMeta("decoder", decoder);
  store.setMeta("reading", String(reading));
  return reading;
}

/** Every folder that has been watched. */
export function knownRoots(store: Store): string[] {
  return store.column("SELECT path FROM roots");
}

/** Marks what is in a newly watched folder as history. */
export function addRoot(store: Store, root: string, files: Iterable<{ path: string; size: number }>): void {
  store.transact(() => {
    for (const { path, size } of files) {
      store.run("INSERT OR IGNORE INTO files (path, cursor) VALUES (?, ?)", path, JSON.stringify(freshCursor(size)));
    }
    store.run("INSERT OR IGNORE INTO roots VALUES (?)", root);
  });
}

/** Returns the problems that are new. Line 0 stands for the whole file. */
export function addProblems<Problem extends { line: number; reason: string }>(
  store: Store,
  file: number,
  problems: readonly Problem[],
): Problem[] {
  const sql =
    "INSERT OR IGNORE INTO file_problems SELECT @file, @line, @reason WHERE (SELECT count(*) FROM file_problems WHERE file = @file) < @most";
  return problems.filter(
    ({ line, reason }) => store.run(sql, { file, line, reason, most: MAX_PROBLEMS_PER_FILE }).changes > 0,
  );
}

/** Line numbers mean nothing once a file is started again. Without `all`, only a failure to open it is cleared. */
export function clearProblems(store: Store, file: number, all: boolean): void {
  store.run("DELETE FROM file_problems WHERE file = ? AND (? OR line = 0)", file, Number(all));
}

export function clearLogProblems(store: Store, path: string, stillTrue = ""): void {
  const sql = "DELETE FROM file_problems WHERE file = (SELECT id FROM files WHERE path = ?) AND reason != ?";
  store.run(sql, path, stillTrue);
}

/** Whole files first and harmless problems last, as a list may be cut short. */
export function listProblems(store: Store): FileProblem[] {
  return store.all<FileProblem>(
    "SELECT * FROM problems ORDER BY line IS NOT NULL, reason = ?, file, line",
    SHARED_LINE,
  );
}
