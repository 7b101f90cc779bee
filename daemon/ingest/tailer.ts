/** Keeps the ingest running: whenever there is something to read, and again after the store has failed. */

import type { Logger } from "pino";
import type { ProbeSettings } from "../../probes/settings.ts";
import type { Locate } from "../../store/files/locate-sessions.ts";
import type { FileProblem } from "../../store/sql/files.ts";
import { explainStoreError, isCorruption, isStoreError, type Store } from "../../store/sql/store.ts";
import { ChangeDetector } from "./change-detector.ts";
import { Ingest } from "./ingest.ts";
import type { UnreadablePath } from "./unreadable-paths.ts";

const RETRY_MS = 1000;
const LOG_CHECK_MS = 500;
const PROBLEMS_LOGGED_AT_ONCE = 20;

export interface TailerOptions {
  store: Store;
  roots: readonly string[];
  settings: ProbeSettings;
  locate: Locate;
  useWatcher: boolean;
  log: Logger;
  /** Something was stored, and perhaps alerts with it. */
  onCommit(alerts: number): void;
  onCorruption(error: unknown): void;
}

export interface TailerStatus {
  roots: readonly string[];
  files: number;
  /** Files with bytes still to read. */
  backlog: number;
  /** All that was on disk at the start has been read. */
  caughtUp: boolean;
  unreadable: UnreadablePath[];
  watcherTrouble: string | null;
  storeTrouble: string | null;
}

export class Tailer {
  /** Some folder is watched for the first time, so its history is being read. */
  readonly readsHistory: boolean;
  /** Resolves when a change to any file is seen at once. */
  readonly ready: Promise<void>;
  /** Resolves when everything that was on disk at the start has been read. */
  readonly caughtUp: Promise<void>;
  private ingest: Ingest;
  private readonly changeDetector: ChangeDetector;
  private cancel?: () => void;
  private onIdle?: () => void;
  private storeTrouble: string | null = null;
  private watching = false;
  private hasCaughtUp = false;
  private stopped = false;
  private grewAt = -Infinity;
  private readonly logCheck = setInterval(() => {
    if (this.watching) this.attempt(() => this.logProblems(this.ingest.checkLogs(Date.now())));
  }, LOG_CHECK_MS);

  constructor(private readonly options: TailerOptions) {
    this.ingest = new Ingest(options.store, options.settings, options.locate);
    this.readsHistory = options.roots.map((root) => this.ingest.adoptRoot(root)).includes(true);
    this.changeDetector = new ChangeDetector(
      options.roots,
      options.useWatcher,
      {
        wake: (path) => this.attempt(() => this.ingest.wake(path)),
        notice: (file) => this.attempt(() => this.ingest.notice(file)),
      },
      options.log,
    );
    this.ready = this.changeDetector.ready;
    this.caughtUp = this.ready.then(
      () =>
        new Promise((resolve) => {
          this.watching = true;
          this.onIdle = resolve;
          this.schedule();
        }),
    );
  }

  get status(): TailerStatus {
    const { ingest, changeDetector, storeTrouble } = this;
    return {
      roots: this.options.roots,
      files: ingest.filesRead,
      backlog: ingest.backlog,
      caughtUp: this.hasCaughtUp,
      unreadable: changeDetector.unreadable.list,
      watcherTrouble: changeDetector.trouble,
      storeTrouble,
    };
  }

  /** Since a file last grew. Undefined while there is something to read. */
  get quietForMs(): number | undefined {
    return this.watching && this.ingest.isIdle ? performance.now() - this.grewAt : undefined;
  }

  /** Stored sessions are evaluated again, and read again if the effect rules have changed. */
  useSettings(settings: ProbeSettings): void {
    this.attempt(() => {
      this.ingest = new Ingest(this.options.store, settings, this.options.locate);
      this.changeDetector.sweepSoon();
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.logCheck);
    this.cancel?.();
    await this.changeDetector.stop();
  }

  private schedule(): void {
    if (this.cancel || this.stopped) return;
    const run = (): void => {
      this.cancel = undefined;
      this.attempt(() => this.round());
    };
    const [timeout, immediate] = this.storeTrouble ? [setTimeout(run, RETRY_MS)] : [undefined, setImmediate(run)];
    this.cancel = () => (timeout ? clearTimeout(timeout) : clearImmediate(immediate));
  }

  private attempt(work: () => void): void {
    if (this.stopped) return;
    try {
      work();
    } catch (error) {
      if (!isStoreError(error)) throw error;
      if (isCorruption(error)) return this.options.onCorruption(error);
      const trouble = explainStoreError(error);
      if (trouble !== this.storeTrouble)
        this.options.log.error(`Cannot write the store: ${trouble}. Nothing is lost, and reading resumes by itself.`);
      this.storeTrouble = trouble;
    }
    // A backlog would slow down the change detector's start, and until that is over a live session may go unseen.
    const hasWork = this.watching ? !this.ingest.isIdle : this.ingest.hasLiveFiles;
    if (hasWork || this.storeTrouble) this.schedule();
  }

  private logProblems(problems: readonly FileProblem[]): void {
    for (const { file, line, reason } of problems.slice(0, PROBLEMS_LOGGED_AT_ONCE))
      this.options.log.warn({ file, line }, `${file}${line ? `:${line}` : ""}: ${reason}`);
  }

  private round(): void {
    const { log, onCommit } = this.options;
    const { alerts, failures, problems, live, unread } = this.ingest.round(Date.now());
    const recovered = this.storeTrouble !== null;
    if (recovered) log.info("The store can be written again; catching up.");
    this.storeTrouble = null;
    // A round can fail after its commit, so alerts may be waiting from then.
    onCommit(alerts + Number(recovered));
    if (live.length > 0) this.grewAt = performance.now();
    for (const path of live) this.changeDetector.poll(path);
    for (const path of unread) this.changeDetector.unreadable.check(path);
    this.logProblems(problems);
    for (const { session, error } of failures) {
      log.error(
        { err: error },
        `The probes failed on session ${session}, so its findings may be out of date. This is a bug in swapwatch.`,
      );
    }
    if (!this.watching || !this.ingest.isIdle) return;
    this.ingest.noteCaughtUp(Date.now());
    this.hasCaughtUp = true;
    this.onIdle?.();
  }
}
