import { askDaemon } from "../daemon/status.ts";
import { reasonOf, UserError } from "../probes/util/errors.ts";
import { plural } from "../probes/util/text.ts";
import { findPaths } from "../store/paths.ts";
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
import { loadSettings } from "./settings.ts";

const ANSWER_MS = 1000;

export async function explainingStoreErrors<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!isStoreError(error)) throw error;
    throw new UserError(`Cannot use the store ${storePath(findPaths().state)}: ${explainStoreError(error)}.`, 1);
  }
}

/** Without a daemon, the store is as old as the last command. Returns the settings that it was brought up to. */
export async function updateStore(): Promise<Settings> {
  const paths = findPaths();
  const settings = await loadSettings();
  const warn = (why: string): void => note(`This may be out of date. ${why}`);
  if (!isUnlocked(paths.state)) {
    await askDaemon(paths.state, ANSWER_MS).catch((error: unknown) => warn(reasonOf(error)));
    return settings;
  }
  const { catchUp } = await import("../daemon/catch-up.ts");
  const progress = progressLine();
  try {
    catchUp(paths, settings, (backlog) => progress.update(`Reading: ${plural(backlog, "file")} to go`));
  } catch (error) {
    if (!isStoreError(error)) throw error;
    if (!isCorruption(error)) warn(`Cannot write the store: ${explainStoreError(error)}.`);
  } finally {
    progress.clear();
  }
  return settings;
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
    if (!store)
      throw new UserError('Nothing is stored yet, and no transcript was found; "swapwatch scan" reads other files.');
    store.run("BEGIN");
    const result = await query(store, settings);
    store.close();
    return result;
  });
}
