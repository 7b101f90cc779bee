import { setTimeout as sleep } from "node:timers/promises";
import { askDaemon } from "../daemon/status.ts";
import { describeUnreadable } from "../notifier/format.ts";
import { UserError } from "../probes/util/errors.ts";
import { findPaths, type Paths } from "../store/paths.ts";
import type { Settings } from "../store/settings/parse-settings.ts";
import { isUnlocked } from "../store/sql/lock.ts";
import {
  explainStoreError,
  isCorruption,
  isStoreError,
  openStoreToRead,
  type Store,
  storePath,
} from "../store/sql/store.ts";
import { note, progressLine } from "./output.ts";
import { wordReading } from "./render/format.ts";
import { loadSettings } from "./settings.ts";

const ANSWER_MS = 1000;
const POLL_MS = 100;
const DAEMON_START_MS = 10_000;

export async function explainingStoreErrors<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!isStoreError(error)) throw error;
    throw new UserError(`Cannot use the store ${storePath(findPaths().state)}: ${explainStoreError(error)}.`, 1);
  }
}

/** Resolves to what is still unread, in sentences. `waits`: also for a daemon that has yet to read its history. */
async function readOn(
  paths: Paths,
  settings: Settings,
  waits: boolean,
  show: (progress: string) => void,
): Promise<string[]> {
  for (let silentMs = 0; ; await sleep(POLL_MS)) {
    if (isUnlocked(paths.state)) {
      const { catchUp } = await import("../daemon/catch-up.ts");
      const unreadable = catchUp(paths, settings, (it) =>
        show(it ? wordReading(it) : "Waiting for another swapwatch to read the history"),
      );
      if (!waits || isUnlocked(paths.state)) return describeUnreadable(unreadable);
    }
    const daemon = await askDaemon(paths.state, waits ? undefined : ANSWER_MS);
    if (daemon?.storeTrouble) return [`The daemon cannot write the store: ${daemon.storeTrouble}.`];
    // A daemon from before an upgrade does not say.
    if (daemon && daemon.caughtUp !== false) return describeUnreadable(daemon.unreadable ?? []);
    if (!waits) return daemon ? [`The daemon is still at work on the history. ${wordReading(daemon)}.`] : [];
    if (daemon) show(wordReading(daemon));
    else silentMs += POLL_MS;
    if (silentMs > DAEMON_START_MS) return ["Another process holds the store, and does not answer."];
  }
}

/** Without a daemon, the store is as old as the last command. `unread` says why it may still be behind. */
export async function bringUpToDate(waits: boolean): Promise<{ settings: Settings; unread: string[] }> {
  const [settings, progress] = [await loadSettings(), progressLine()];
  try {
    return { settings, unread: await readOn(findPaths(), settings, waits, progress.update) };
  } catch (error) {
    if (isStoreError(error))
      return { settings, unread: isCorruption(error) ? [] : [`Cannot write the store: ${explainStoreError(error)}.`] };
    if (error instanceof UserError && !isUnlocked(findPaths().state)) return { settings, unread: [error.message] };
    throw error;
  } finally {
    progress.clear();
  }
}

/** Returns the settings that the store was brought up to. */
export async function updateStore(): Promise<Settings> {
  const { settings, unread } = await bringUpToDate(false);
  for (const why of unread) note(`This may be out of date. ${why}`);
  return settings;
}

export function nothingStored(): UserError {
  return new UserError('Nothing is stored yet, and no transcript was found; "swapwatch scan" reads other files.');
}

/** Runs a query on one snapshot of the store, with the daemon running or not. */
export async function readStore<Result>(
  query: (store: Store, settings: Settings) => Result | Promise<Result>,
  whenEmpty?: Result,
): Promise<Result> {
  const settings = await updateStore();
  return explainingStoreErrors(async () => {
    const store = openStoreToRead(findPaths().state);
    if (!store && whenEmpty) return whenEmpty;
    if (!store) throw nothingStored();
    store.run("BEGIN");
    const result = await query(store, settings);
    store.close();
    return result;
  });
}
