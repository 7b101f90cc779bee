import { readAddress } from "../daemon/config/address.ts";
import type { Settings } from "../daemon/config/parse-settings.ts";
import { findPaths } from "../daemon/config/paths.ts";
import { UserError } from "../probes/util/errors.ts";
import { nextOutdated } from "../store/session-updates.ts";
import { explainStoreError, isStoreError, openStore, openStoreToRead, type Store, storePath } from "../store/store.ts";
import { loadSettings } from "./settings.ts";

export async function explainingStoreErrors<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!isStoreError(error)) throw error;
    throw new UserError(`Cannot use the store ${storePath(findPaths().state)}: ${explainStoreError(error)}.`, 1);
  }
}

/** Runs a query on one snapshot of the store, with the daemon running or not. */
export function readStore<Result>(query: (store: Store) => Result | Promise<Result>): Promise<Result> {
  return explainingStoreErrors(async () => {
    const store = openStoreToRead(findPaths().state);
    if (!store)
      throw new UserError('Nothing is stored yet; run "swapwatch start" once, or use "swapwatch scan" on files.');
    store.run("BEGIN");
    const result = await query(store);
    store.close();
    return result;
  });
}

/** A running daemon follows the settings itself. Without one, stored findings may have been made under others. */
export async function loadSettingsForStore(): Promise<Settings> {
  const paths = findPaths();
  const settings = await loadSettings();
  if (readAddress(paths.state)) return settings;
  const { evaluationStamp, refreshStore } = await import("../daemon/ingest/stale-sessions.ts");
  await explainingStoreErrors(() => {
    const reader = openStoreToRead(paths.state);
    const isCurrent = !reader || (reader.meta("evaluation") === evaluationStamp(settings) && !nextOutdated(reader));
    reader?.close();
    if (isCurrent) return;
    const store = openStore(paths.state);
    refreshStore(store, settings);
    store.close();
  });
  return settings;
}
