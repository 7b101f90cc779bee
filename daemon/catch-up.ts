/** Does the daemon's reading once, for a command that finds no daemon. */

import { existsSync } from "node:fs";
import { reasonOf } from "../probes/util/errors.ts";
import { sessionLocator } from "../store/files/locate-sessions.ts";
import { walk } from "../store/files/walk.ts";
import type { Paths } from "../store/paths.ts";
import type { Settings } from "../store/settings/parse-settings.ts";
import { knownRoots } from "../store/sql/files.ts";
import { isUnlocked, lockStore } from "../store/sql/lock.ts";
import { openStore, type Store, storePath } from "../store/sql/store.ts";
import { prepareStateFolder } from "../store/state-files.ts";
import { Ingest } from "./ingest/ingest.ts";
import type { UnreadablePath } from "./ingest/unreadable-paths.ts";
import { journalKilledClients } from "./killed-clients.ts";
import { rootsOf } from "./roots.ts";

/** No alert waits for a round here, and each commit writes its pages again. */
const ROUND_MS = 200;

export interface Progress {
  files: number;
  backlog: number;
}

/** Two commands would starve each other of the store, so the second waits, and then has little left to do. */
function takeTurn(state: string, onWait: () => void): () => void {
  for (;;) {
    const release = lockStore(state, "command");
    if (release) return release;
    onWait();
  }
}

/**
 * A daemon can start meanwhile, and then does the rest. `onProgress` gets nothing while another command is reading.
 * Returns the folders that could not be read.
 */
export function catchUp(paths: Paths, settings: Settings, onProgress: (progress?: Progress) => void): UnreadablePath[] {
  const unreadable: UnreadablePath[] = [];
  const hasFiles = (root: string): boolean => !walk(root).next().done;
  if (!existsSync(storePath(paths.state)) && !rootsOf(paths, settings.watch).some(hasFiles)) return [];
  prepareStateFolder(paths);
  const release = takeTurn(paths.state, onProgress);
  let store: Store | undefined;
  try {
    store = openStore(paths.state);
    const ingest = new Ingest(store, settings, sessionLocator(paths));
    const read = (roots: readonly string[]): void => {
      for (const root of roots) {
        ingest.adoptRoot(root);
        for (const file of walk(root, (path, error) => unreadable.push({ path, reason: reasonOf(error) })))
          ingest.notice(file);
      }
      while (!ingest.isIdle && isUnlocked(paths.state)) {
        ingest.round(Date.now(), ROUND_MS);
        onProgress({ files: ingest.filesRead, backlog: ingest.backlog });
      }
    };
    read(rootsOf(paths, [...(settings.watch ?? []), ...knownRoots(store)]));
    const hasKilled = ingest.isIdle && journalKilledClients(store, paths);
    ingest.checkLogs(Date.now());
    read(hasKilled ? [paths.journals] : []);
    return unreadable;
  } finally {
    store?.close();
    release();
  }
}
