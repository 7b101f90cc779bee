import { type Dirent, readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { CLIENTS } from "../../probes/clients/list.ts";
import { isWatchedFile } from "../../probes/jsonl/file-decoder.ts";
import { codeOf } from "../../probes/util/errors.ts";

export interface FoundFile {
  path: string;
  size: number;
  signature: string;
  writtenAt: number;
}

/** Differs whenever the file may have changed. It is no identity: the cursor's fingerprint is. */
export function signatureOf(stats: Stats): string {
  return `${stats.size}:${stats.mtimeMs}:${stats.ino}`;
}

export function foundFile(path: string, stats: Stats): FoundFile {
  return { path, size: stats.size, signature: signatureOf(stats), writtenAt: stats.mtimeMs };
}

export function statIfPresent(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Saved tool output may quote a transcript, and a quoted record is no record. */
export function isToolOutputFolder(path: string): boolean {
  return /(^|[\\/])tool-results$/.test(path);
}

/** What the daemon neither watches nor reads. */
export function isUnwatched(path: string): boolean {
  return isToolOutputFolder(path) || CLIENTS.some(({ unwatched }) => unwatched?.test(path));
}

export function identityOf(path: string, stats: Stats): string {
  return stats.ino === 0 ? path : `${stats.dev}:${stats.ino}`;
}

export interface WalkOptions {
  skip(path: string, entry: Dirent): boolean;
  onError?(path: string, error: unknown, isFolder: boolean): void;
}

/** The path and everything under it, in order. Links are followed, and each folder is entered once. */
export function* walkTree(path: string, options: WalkOptions, entered = new Set<string>()): Generator<[string, Stats]> {
  let stats: Stats | undefined;
  let entries: Dirent[] = [];
  try {
    stats = statSync(path);
    if (stats.isDirectory()) {
      if (entered.has(identityOf(path, stats))) return;
      entered.add(identityOf(path, stats));
      entries = readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    }
  } catch (error) {
    return options.onError?.(path, error, stats !== undefined);
  }
  yield [path, stats];
  for (const entry of entries) {
    const child = join(path, entry.name);
    if (!options.skip(child, entry)) yield* walkTree(child, options, entered);
  }
}

/** The files under a folder that the daemon reads. */
export function* walk(folder: string, onUnreadable?: (folder: string, error: unknown) => void): Generator<FoundFile> {
  const options: WalkOptions = {
    skip: (path, entry) => (entry.isFile() && !isWatchedFile(path)) || isUnwatched(path),
    onError(path, error, isFolder) {
      if (codeOf(error) === "EACCES" || (isFolder && codeOf(error) !== "ENOENT")) onUnreadable?.(path, error);
    },
  };
  for (const [path, stats] of walkTree(folder, options)) {
    if (stats.isFile() && isWatchedFile(path)) yield foundFile(path, stats);
  }
}
