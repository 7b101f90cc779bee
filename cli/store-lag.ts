/** Whether the store holds all that a session's files say, and why not. */

import { realpathSync } from "node:fs";
import { askDaemon } from "../daemon/status.ts";
import { isWatchedFile } from "../probes/jsonl/file-decoder.ts";
import { isInside } from "../probes/util/paths.ts";
import { type FoundFile, foundFile, statIfPresent } from "../store/files/walk.ts";
import { findFile } from "../store/sql/files.ts";
import { findSessionId, staleSessions } from "../store/sql/session-updates.ts";
import { filesOf } from "../store/sql/sessions.ts";
import { isHeldInOlderFormat, openStoreToRead } from "../store/sql/store.ts";

/** Longer than the slowest poll, so that a daemon which is only on its way is not reported. */
const GRACE_MS = 6000;
const ANSWER_MS = 1000;

export interface Lag {
  /** Words that follow "the daemon". Undefined when it will catch up in a moment. */
  trouble?: string;
}

/** Undefined when the session's stored findings are up to date. */
function unreadFiles(state: string, session: string, paths: readonly string[]): FoundFile[] | undefined {
  const files = paths.filter(isWatchedFile).flatMap((path) => {
    const stats = statIfPresent(path);
    return stats ? [foundFile(path, stats)] : [];
  });
  const store = openStoreToRead(state);
  if (!store) return files;
  try {
    store.run("BEGIN");
    const id = findSessionId(store, session);
    // By signature, as the client and the daemon may reach one file through different links.
    const known = [...paths, ...(id === undefined ? [] : filesOf(store, id))];
    const read = new Set(known.map((path) => findFile(store, path)?.signature));
    const unread = files.filter(({ signature }) => !read.has(signature));
    return unread.length > 0 || staleSessions(store).some((stale) => stale.id === id) ? unread : undefined;
  } finally {
    store.close();
  }
}

/** For a daemon that is running. Undefined when the store is up to date. */
export async function findLag(state: string, session: string, paths: readonly string[]): Promise<Lag | undefined> {
  if (isHeldInOlderFormat(state)) return { trouble: "needs a restart after the upgrade" };
  if (!unreadFiles(state, session, paths)) return undefined;
  const daemon = await askDaemon(state, ANSWER_MS).catch(() => undefined);
  if (!daemon) return { trouble: "does not answer" };
  if (daemon.storeTrouble) return { trouble: "cannot write its store" };
  const unread = unreadFiles(state, session, paths);
  if (!unread) return undefined;
  const roots = daemon.roots.filter(statIfPresent).map((root) => realpathSync(root));
  const isWatched = ({ path }: FoundFile): boolean =>
    daemon.roots.some((root) => isInside(root, path)) || roots.some((root) => isInside(root, realpathSync(path)));
  if (!unread.every(isWatched)) return { trouble: "does not watch this session" };
  return unread.some(({ writtenAt }) => Date.now() - writtenAt > GRACE_MS) ? { trouble: "is behind" } : {};
}
