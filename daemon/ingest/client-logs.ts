/**
 * Joins a client's own log to its transcripts. Either can be ahead of the other, so a transcript's entries are looked up
 * whenever it is read, and it is read again whenever the log changes soon after it did.
 */

import { factsFromLog } from "../../probes/clients/client-log.ts";
import type { Fact } from "../../probes/session/facts.ts";
import { type LogFile, logOf, logSignature, readLog } from "../../store/sql/client-log.ts";
import type { StoredFacts } from "../../store/sql/facts.ts";
import { addProblems, clearLogProblems, type FileProblem, saveLogFile } from "../../store/sql/files.ts";
import { addSessionFile } from "../../store/sql/session-updates.ts";
import type { Store } from "../../store/sql/store.ts";

/** The client writes its log in batches, seconds apart. */
const LOG_LAG_MS = 60_000;
/** An entry is written as its response begins, and the transcript has the response when it ends. */
const RESPONSE_LASTS_MS = 30 * 60_000;

interface FollowedLog extends LogFile {
  signature?: string | null;
  /** Each with the time of its last change. */
  transcripts: Map<string, number>;
  /** Every entry written before this has been looked up, once the transcripts that are queued have been read. */
  checkedAt?: number;
}

export class ClientLogs {
  private readonly logs = new Map<string, FollowedLog>();

  constructor(private readonly store: Store) {}

  noteTranscript(path: string, signature: string): void {
    const log = logOf(path);
    if (!log) return;
    const followed = this.logs.get(log.path) ?? { ...log, transcripts: new Map() };
    followed.transcripts.set(path, Number(signature.split(":")[1]));
    this.logs.set(log.path, followed);
  }

  /** The transcripts that may have new entries, and the logs that have just become unreadable. */
  check(now: number): { due: string[]; problems: FileProblem[] } {
    const [due, problems]: [string[], FileProblem[]] = [[], []];
    for (const log of this.logs.values()) {
      const signature = logSignature(log.path);
      if (signature === log.signature) continue;
      if (signature === null) clearLogProblems(this.store, log.path);
      const since = signature === null ? Infinity : this.readUpTo(log) - LOG_LAG_MS;
      const recent = [...log.transcripts].flatMap(([path, writtenAt]) => (writtenAt > since ? path : []));
      const failure = recent.length > 0 && readLog(log, []);
      if (typeof failure === "string") {
        problems.push(...this.report(log, failure));
        continue;
      }
      log.signature = signature;
      if (recent.length > 0) log.checkedAt = now;
      for (const path of recent) due.push(path);
    }
    return { due, problems };
  }

  /** Nothing is queued any more. */
  noteCaughtUp(): void {
    for (const log of this.logs.values()) {
      if (log.checkedAt === undefined) continue;
      this.store.setMeta(`log ${log.path}`, String(log.checkedAt));
      clearLogProblems(this.store, log.path);
      log.checkedAt = undefined;
    }
  }

  /** What the log adds to a transcript's stored facts. `earliest` is the first position that may be new to it. */
  lookUp(transcript: string, session: number, earliest: number, stored: StoredFacts): Fact[] {
    const log = logOf(transcript);
    if (!log) return [];
    const since = Math.min(earliest, this.readUpTo(log));
    const read = readLog(log, [log.thread], since - RESPONSE_LASTS_MS);
    if (typeof read === "string") {
      // The next check tries again, and reports it if it lasts.
      this.store.setMeta(`log ${log.path}`, String(since));
      Object.assign(this.logs.get(log.path) ?? {}, { signature: undefined, checkedAt: undefined });
      return [];
    }
    const [entries = []] = read;
    if (entries.length === 0) return [];
    const thread = stored.sessionName(session) === log.thread ? "" : log.thread;
    const from = entries.reduce((first, { at }) => Math.min(first, at), Infinity);
    const rows = stored.between({ session, thread, position: from, line: 0 }, from, Infinity);
    const turns = rows.filter(({ key }) => !key.startsWith("call:")).map((row) => stored.decode(row));
    addSessionFile(this.store, session, saveLogFile(this.store, log.path));
    return factsFromLog(log.path, entries, turns);
  }

  private readUpTo({ path }: LogFile): number {
    return Number(this.store.meta(`log ${path}`) ?? 0);
  }

  private report({ path }: LogFile, reason: string): FileProblem[] {
    clearLogProblems(this.store, path, reason);
    const added = addProblems(this.store, saveLogFile(this.store, path), [{ line: 0, reason }]);
    return added.map(() => ({ file: path, line: null, reason }));
  }
}
