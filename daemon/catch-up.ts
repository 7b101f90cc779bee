/** Does the daemon's reading once, for a command that finds no daemon. */

import { existsSync } from "node:fs";
import { knownRoots } from "../store/files.ts";
import { isUnlocked } from "../store/lock.ts";
import { openStore, storePath } from "../store/store.ts";
import type { Settings } from "./config/parse-settings.ts";
import type { Paths } from "./config/paths.ts";
import { prepareStateFolder } from "./config/state-files.ts";
import { sessionLocator } from "./files/locate-sessions.ts";
import { walk } from "./files/walk.ts";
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
    if (ingest.isIdle && journalKilledClients(store, paths)) read([paths.journals]);
  } finally {
    store.close();
  }
}
