/** Asks the system to say when a folder changes. Events can be lost without a word, so they only ever mean "look now". */

import { resolve } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { isWatchedFile } from "../../probes/jsonl/file-decoder.ts";
import { codeOf, reasonOf } from "../../probes/util/errors.ts";
import { isUnwatched } from "../../store/files/walk.ts";

export interface WatchListener {
  file(path: string): void;
  folder(path: string): void;
  ready(): void;
  /** An event about anything else. It only tells how busy the queue is. */
  other(): void;
  failure(error: unknown): void;
}

export const OUT_OF_WATCHES =
  "the system has no inotify watches left; raise fs.inotify.max_user_watches and max_user_instances";

export function explainWatchError(error: unknown): string {
  if (/ENOSPC|EMFILE/.test(codeOf(error))) return OUT_OF_WATCHES;
  return error instanceof Error && "path" in error ? `${error.path}: ${reasonOf(error)}` : reasonOf(error);
}

export function watchRoot(root: string, listener: WatchListener): FSWatcher {
  // A folder's watch reports its files' changes as raw events. A watch for each file would cost ten times the memory.
  const watcher = watch(root, {
    ignoreInitial: true,
    atomic: false,
    ignored: (path, stats) => isWatchedFile(path) || isUnwatched(path) || stats?.isFile() === true,
  });
  return watcher
    .on("raw", (_event, name, details) => {
      const folder =
        typeof details === "object" && details && "watchedPath" in details ? String(details.watchedPath) : root;
      const path = resolve(folder, name ?? "");
      if (name && isWatchedFile(name) && !isUnwatched(path)) listener.file(path);
      else listener.other();
    })
    .on("addDir", (path) => listener.folder(path))
    .on("ready", () => listener.ready())
    .on("error", (error) => listener.failure(error));
}
