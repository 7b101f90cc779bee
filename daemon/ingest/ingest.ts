/** Decides which files are read and which sessions are evaluated in each round, and commits the round as one. */

import type { ProbeSettings } from "../../probes/settings.ts";
import { decodeOptions } from "../../store/files/decode-options.ts";
import type { Locate } from "../../store/files/locate-sessions.ts";
import { type FoundFile, walk } from "../../store/files/walk.ts";
import { StoredFacts } from "../../store/sql/facts.ts";
import {
  addRoot,
  type FileProblem,
  findFile,
  knownRoots,
  readingNumber,
  signaturesFor,
} from "../../store/sql/files.ts";
import { nextOutdated, staleSessions } from "../../store/sql/session-updates.ts";
import type { Store } from "../../store/sql/store.ts";
import { ClientLogs } from "./client-logs.ts";
import { FileIntake, type Progress } from "./file-intake.ts";
import { OldNews } from "./old-news.ts";
import { FileReader } from "./read-appended.ts";
import { type Priority, ReadQueue } from "./read-queue.ts";
import { adoptSettings, SessionUpdater, type Update } from "./stale-sessions.ts";

/** How long a round keeps taking files. A live line waits for at most one round of other files. */
const ROUND_MS = 12;

/** While more files of the same sessions wait, evaluation takes a sixth of the time, so that it does not run for each. */
const READING_PER_EVALUATION = 5;

export interface Round extends Update {
  problems: FileProblem[];
  /** Files that have changed since the daemon started. */
  live: string[];
  /** Files that could not be read, or are gone. */
  unread: string[];
}

export class Ingest {
  private readonly queue = new ReadQueue();
  private readonly startedAt = Date.now();
  private readonly changedSinceStart = new Set<string>();
  /** Of each file that has been read to its end. */
  private readonly signatures: Map<string, string>;
  /** The sessions of half-read files. Their probes wait, or a long file would run them again at every piece. */
  private readonly halfRead = new Map<string, number[]>();
  /** The sessions that no live file has changed since they were evaluated. Live ones do not wait for them. */
  private readonly backfilled = new Set<number>();
  /** The sessions that were evaluated lately, and when they may be again. */
  private readonly evaluated = new Map<Priority, { sessions: Set<number>; dueAt: number }>();
  /** Known once a round has been stored. */
  private reading?: number;
  private hasOutdatedSessions = true;
  private readonly reader: FileReader;
  private readonly oldNews: OldNews;
  private readonly logs: ClientLogs;
  private readonly files: FileIntake;

  constructor(
    private readonly store: Store,
    private readonly settings: ProbeSettings,
    private readonly locate?: Locate,
  ) {
    this.reader = new FileReader(decodeOptions(settings));
    this.oldNews = new OldNews(store);
    this.signatures = signaturesFor(store, this.reader.stamp);
    this.logs = new ClientLogs(store);
    this.files = new FileIntake(store, settings, this.reader, this.logs);
    for (const [path, signature] of this.signatures) this.logs.noteTranscript(path, signature);
  }

  get backlog(): number {
    return this.queue.size;
  }

  get isIdle(): boolean {
    return this.backlog === 0 && this.backfilled.size === 0 && !this.hasOutdatedSessions;
  }

  /** Whether a file that has changed since the daemon started is waiting. */
  get hasLiveFiles(): boolean {
    return this.changedSinceStart.size > 0;
  }

  get filesRead(): number {
    return this.signatures.size;
  }

  /** The first time that a folder is watched, what it holds is history. Returns whether this is that time. */
  adoptRoot(root: string): boolean {
    if (knownRoots(this.store).includes(root)) return false;
    addRoot(this.store, root, walk(root));
    return true;
  }

  /** Something happened to the file: look now. */
  wake(path: string, changedAt = Math.max(Date.now(), this.startedAt)): void {
    const isFresh = changedAt >= this.startedAt;
    if (isFresh) this.changedSinceStart.add(path);
    this.queue.add(path, isFresh && this.signatures.has(path) ? "live" : "behind", changedAt);
  }

  /** Every folder has been swept, and all that was found has been read. */
  noteCaughtUp(now: number): void {
    this.oldNews.noteCaughtUp(now);
  }

  /** Queues the transcripts of which a client's log may have news. Returns the logs that have become unreadable. */
  checkLogs(now: number): FileProblem[] {
    const { due, problems } = this.backlog === 0 ? this.logs.check(now) : { due: [], problems: [] };
    for (const path of due) this.queue.add(path, "behind", 0);
    return problems;
  }

  /** A sweep came by the file. */
  notice({ path, size, signature, writtenAt }: FoundFile): void {
    if (this.signatures.get(path) === signature) return;
    const queued = this.queue.priorityOf(path);
    if (queued === "live" || (queued === "behind" && writtenAt <= this.queue.changedAt(path))) return;
    const known = findFile(this.store, path);
    const isHistory = known && (size === known.cursor.historyEnds || known.signature === signature);
    if (isHistory && !this.changedSinceStart.has(path)) this.queue.add(path, "history", writtenAt);
    else this.wake(path, Math.min(writtenAt, Date.now()));
  }

  /**
   * Reads for a moment, live files first, and commits cursors, facts, findings and alerts together.
   * A crash or an error before the commit leaves nothing behind, and the same files stay queued.
   */
  round(now: number, lengthMs = ROUND_MS): Round {
    const { store, settings } = this;
    const { priority } = this.queue;
    const deadline = performance.now() + lengthMs;
    const hasTime = (): boolean => performance.now() < deadline;
    const progress: Progress[] = [];
    const { updater, reading, problems } = store.transact(() => {
      if (this.reading === undefined) adoptSettings(store, settings);
      const stored = new StoredFacts(store, settings.prices);
      const updater = new SessionUpdater(stored, settings, now, this.locate);
      const reading = this.reading ?? readingNumber(store, this.reader.stamp);
      const transaction = { stored, updater, reading, historyBefore: this.oldNews.historyBefore(now), problems: [] };
      for (const path of this.queue.paths(priority)) {
        const advance = (): Progress => this.files.advance(path, this.halfRead.get(path) ?? [], transaction);
        let done = advance();
        while (!done.atEnd && hasTime()) done = advance();
        progress.push(done);
        if (!hasTime()) break;
      }
      this.evaluate(priority, progress, updater);
      for (let id = this.backlog === 0 && nextOutdated(store); id; id = hasTime() && nextOutdated(store))
        updater.refresh(id);
      return transaction;
    });
    this.reading = reading;
    const live = progress.map(({ path }) => path).filter((path) => this.changedSinceStart.has(path));
    for (const done of progress) this.dequeue(done, priority);
    this.hasOutdatedSessions = nextOutdated(store) !== undefined;
    if (this.backlog === 0) this.logs.noteCaughtUp();
    const unread = progress.filter(({ atEnd, signature }) => atEnd && signature === null).map(({ path }) => path);
    return { ...updater.result, problems, live, unread };
  }

  private evaluate(priority: Priority, progress: Progress[], updater: SessionUpdater): void {
    const isLive = priority === "live";
    for (const { sessions, atEnd } of progress)
      for (const id of sessions) this.backfilled[isLive && atEnd ? "delete" : "add"](id);
    const startedAt = performance.now();
    const finished = progress.filter(({ atEnd }) => atEnd);
    const last = this.evaluated.get(priority);
    const recent = last && startedAt < last.dueAt ? last.sessions : new Set<number>();
    const sessions = finished.flatMap((it) => it.sessions);
    const moreWait = this.queue.count(priority) > finished.length;
    if (moreWait && recent.size > 0 && sessions.every((id) => recent.has(id))) return;

    const halfRead = new Map([...this.halfRead].filter(([path]) => this.queue.isAtLeast(path, priority)));
    for (const { path, atEnd, sessions } of progress) halfRead.set(path, atEnd ? [] : sessions);
    const waiting = new Set([...halfRead.values()].flat());
    const ready = staleSessions(this.store).filter(({ id }) => !waiting.has(id));
    if (!isLive) this.backfilled.clear();
    updater.evaluate(ready.filter(({ id }) => !this.backfilled.has(id)));
    const dueAt = performance.now() + (performance.now() - startedAt) * READING_PER_EVALUATION;
    this.evaluated.set(priority, { sessions: new Set([...recent, ...sessions]), dueAt });
  }

  private dequeue({ path, signature, atEnd, sessions }: Progress, priority: Priority): void {
    if (signature === null) this.signatures.delete(path);
    else {
      this.signatures.set(path, signature);
      this.logs.noteTranscript(path, signature);
    }
    if (atEnd) {
      this.halfRead.delete(path);
      this.queue.delete(path);
      this.changedSinceStart.delete(path);
      return;
    }
    this.halfRead.set(path, sessions);
    if (priority === "live") this.queue.add(path, "behind", this.queue.changedAt(path));
  }
}
