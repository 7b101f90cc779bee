/** Finds out which files have changed: by the watcher, by a quick poll of live sessions, and by a sweep of everything. */

import { once } from "node:events";
import { dirname } from "node:path";
import { setTimeout as sleep, setImmediate as yieldToEvents } from "node:timers/promises";
import type { FSWatcher } from "chokidar";
import type { Logger } from "pino";
import { object, text } from "../../probes/util/json.ts";
import { type FoundFile, foundFile, signatureOf, statIfPresent, walk } from "../../store/files/walk.ts";
import { OpenFiles } from "./open-files.ts";
import { UnreadablePaths } from "./unreadable-paths.ts";
import { explainWatchError, watchRoot } from "./watcher.ts";

const POLL_MS = 1000;

/** A file is polled at every tick just after it grew, then at every fifth, and at last left to the sweep. */
const BUSY_FOR_MS = 20_000;
const TICKS_WHEN_QUIET = 5;
const LIVE_FOR_MS = 10 * 60 * 1000;
const MOST_POLLED = 24;
const SLICE_MS = 4;

/** The share of a core that sweeping may take, with a working watcher and without one. */
const SWEEP_SHARE = { watched: 0.0015, alone: 0.03 };
const SWEEP_PAUSE_MS = { least: 500, most: 240_000 };

/** A new folder's watch starts a moment after its event, and a file can appear in between. */
const SECOND_LOOK_MS = 50;

/** A watcher whose root goes away never says that it is ready. */
const WATCHER_START_MS = 5000;

/** The kernel's queue holds 16,384 events by default, and drops the rest in silence. */
const FLOOD_EVENTS = 2000;

export interface ChangeListener {
  wake(path: string): void;
  notice(file: FoundFile): void;
}

export class ChangeDetector {
  /** Why the watcher cannot be relied on, when it cannot. */
  trouble: string | null;
  /** Resolves when every folder has been swept once, and is watched. */
  readonly ready: Promise<void>;
  readonly unreadable: UnreadablePaths;
  private readonly roots = new Map<string, { identity?: string; watcher?: FSWatcher }>();
  /** Files and their folders, each with when it was last active. */
  private readonly polled = new Map<string, { activeAt: number; sweepDueAt: number; signature?: string }>();
  private readonly openFiles = new OpenFiles();
  private readonly stopping = new AbortController();
  private timer?: NodeJS.Timeout;
  /** The sweeps for what changed while the watchers were starting. */
  private catchingUp: Promise<unknown> = Promise.resolve();
  private sweepDueAt = Infinity;
  private sweepWanted = false;
  private events = 0;
  private ticks = 0;

  constructor(
    roots: readonly string[],
    private readonly useWatcher: boolean,
    private readonly listener: ChangeListener,
    private readonly log: Logger,
  ) {
    this.unreadable = new UnreadablePaths(log);
    this.trouble = useWatcher ? null : "it is switched off in the settings";
    for (const root of roots) this.roots.set(root, { identity: "" });
    this.ready = this.sweepAll().then(() => this.startWatching());
  }

  /** The file has just grown, so its session is worth polling. */
  poll(path: string): void {
    this.openFiles.add({ path, writtenAt: Date.now() });
    for (const watched of [dirname(path), path]) {
      const entry = this.polled.get(watched) ?? { sweepDueAt: 0 };
      this.polled.delete(watched);
      this.polled.set(watched, Object.assign(entry, { activeAt: performance.now() }));
    }
    for (const oldest of this.polled.keys()) {
      if (this.polled.size <= MOST_POLLED) break;
      this.polled.delete(oldest);
    }
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    clearInterval(this.timer);
    await Promise.all([...this.roots.values()].map(({ watcher }) => watcher?.close()));
  }

  private async startWatching(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    this.checkRoots();
    this.timer = setInterval(() => this.tick(), POLL_MS);
    const signal = AbortSignal.timeout(WATCHER_START_MS);
    await Promise.allSettled(
      [...this.roots.values()].map(({ watcher }) => watcher && once(watcher, "ready", { signal })),
    );
    await this.catchingUp;
  }

  private tick(): void {
    const pollsQuiet = ++this.ticks % TICKS_WHEN_QUIET === 0 || this.trouble !== null;
    if (pollsQuiet) this.watchMended();
    this.checkRoots();
    for (const [path, entry] of this.polled) {
      if (!pollsQuiet && performance.now() - entry.activeAt > BUSY_FOR_MS) continue;
      const stats = statIfPresent(path);
      if (!stats || performance.now() - entry.activeAt > LIVE_FOR_MS) this.polled.delete(path);
      else if (stats.isFile()) this.listener.notice(foundFile(path, stats));
      else if (entry.signature !== signatureOf(stats) && performance.now() >= entry.sweepDueAt) {
        // A folder of thousands of agents changes with each, and is not worth listing every time.
        if (entry.signature !== undefined)
          void this.sweep(path).then((cost) => Object.assign(entry, { sweepDueAt: this.dueAfter(cost) }));
        entry.signature = signatureOf(stats);
      }
    }
    if (pollsQuiet || process.platform === "darwin") this.pollOpenFiles();
    if (this.events >= FLOOD_EVENTS) this.sweepSoon();
    this.events = 0;
    if (performance.now() >= this.sweepDueAt) void this.sweepAll();
  }

  private pollOpenFiles(): void {
    for (const path of this.openFiles.paths) {
      const stats = statIfPresent(path);
      if (stats) this.listener.notice(foundFile(path, stats));
      else this.openFiles.delete(path);
    }
  }

  /** A watcher does not come back to a folder that it could not read, so its root gets a new one. */
  private watchMended(): void {
    for (const path of this.unreadable.takeMended()) {
      if (statIfPresent(path)?.isFile()) this.listener.wake(path);
      else for (const [root, known] of this.roots) if (path.startsWith(root)) known.identity = undefined;
    }
  }

  /** A root may not exist yet, or be deleted and made again. */
  private checkRoots(): void {
    for (const [root, known] of this.roots) {
      const stats = statIfPresent(root);
      const identity = stats?.isDirectory() ? `${stats.ino}:${stats.birthtimeMs}` : "";
      if (identity === known.identity) continue;
      void known.watcher?.close();
      this.roots.set(root, { identity, watcher: identity && this.useWatcher ? this.watch(root) : undefined });
      if (!identity) this.unreadable.check(root);
      else if (!this.useWatcher) void this.sweep(root);
    }
  }

  private watch(root: string): FSWatcher {
    return watchRoot(root, {
      file: (path) => {
        this.events++;
        this.listener.wake(path);
      },
      other: () => this.events++,
      folder: (path) => void this.sweep(path).then(() => sleep(SECOND_LOOK_MS).then(() => this.sweep(path))),
      ready: () => {
        this.catchingUp = this.catchingUp.then(() => this.sweep(root));
      },
      failure: (error) => {
        const path = text(object(error).path);
        if (path && this.unreadable.check(path)) return;
        const trouble = explainWatchError(error);
        if (this.trouble === null)
          this.log.warn(`The file watcher failed (${trouble}). Sweeps take over, so alerts may come later.`);
        this.trouble = trouble;
        this.sweepSoon();
      },
    });
  }

  sweepSoon(): void {
    this.sweepWanted = true;
    if (this.sweepDueAt !== Infinity) this.sweepDueAt = 0;
  }

  private async sweepAll(): Promise<void> {
    this.sweepDueAt = Infinity;
    this.sweepWanted = false;
    let cost = 0;
    for (const root of this.roots.keys()) cost += await this.sweep(root);
    this.sweepDueAt = this.sweepWanted ? 0 : this.dueAfter(cost);
  }

  /** Sweeps pace themselves: the more files there are, the longer the pause. */
  private dueAfter(cost: number): number {
    const pause = cost / (this.trouble === null ? SWEEP_SHARE.watched : SWEEP_SHARE.alone);
    return performance.now() + Math.min(Math.max(pause, SWEEP_PAUSE_MS.least), SWEEP_PAUSE_MS.most);
  }

  /** Works in slices, so that a live line never waits for it. Returns the milliseconds that it took. */
  private async sweep(folder: string): Promise<number> {
    let [cost, sliceStart] = [0, performance.now()];
    for (const file of walk(folder, (path) => this.unreadable.check(path))) {
      if (this.stopping.signal.aborted) break;
      this.listener.notice(file);
      this.openFiles.add(file);
      if (performance.now() - sliceStart < SLICE_MS) continue;
      cost += performance.now() - sliceStart;
      await yieldToEvents();
      sliceStart = performance.now();
    }
    return cost + performance.now() - sliceStart;
  }
}
