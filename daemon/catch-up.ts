/** Does the daemon's reading once, for a command that finds no daemon. */

import { existsSync } from "node:fs";
import { sessionLocator } from "../store/files/locate-sessions.ts";
import { walk } from "../store/files/walk.ts";
import type { Paths } from "../store/paths.ts";
import type { Settings } from "../store/settings/parse-settings.ts";
import { knownRoots } from "../store/sql/files.ts";
import { isUnlocked } from "../store/sql/lock.ts";
import { openStore, storePath } from "../store/sql/store.ts";
import { prepareStateFolder } from "../store/state-files.ts";
import { Ingest } from "./ingest/ingest.ts";
import { journalKilledClients } from "./killed-clients.ts";
import { rootsOf } from "./roots.ts";

/** It takes no lock, so that a daemon can start meanwhile. That daemon then does the rest. */
export function catchUp(paths: Paths, settings: Settings, onProgress: (backlog: number) => void): void {
  const hasFiles = (root: string): boolean => !walk(root).next().done;
  if (!existsSync(storePath(paths.state)) && !rootsOf(paths, settings.watch).some(hasFiles)) return;
  prepareStateFolder(paths);
  const store = openStore(paths.state);
  try {
    const ingest = new Ingest(store, settings, sessionLocator(paths));
    const read = (roots: readonly string[]): void => {
      for (const root of roots) {
        ingest.adoptRoot(root);
        for (const file of walk(root)) ingest.notice(file);
      }
      while (!ingest.isIdle && isUnlocked(paths.state)) {
        ingest.round(Date.now());
        onProgress(ingest.backlog);
      }
    };
    read(rootsOf(paths, [...(settings.watch ?? []), ...knownRoots(store)]));
    const hasKilled = ingest.isIdle && journalKilledClients(store, paths);
    ingest.checkLogs(Date.now());
    read(hasKilled ? [paths.journals] : []);
  } finally {
    store.close();
  }
}
