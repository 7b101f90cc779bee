import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import type Database from "better-sqlite3";
import { codeOf, reasonOf, UserError } from "../../probes/util/errors.ts";
import { openDatabase } from "./binding.ts";

const lockPath = (stateFolder: string, holder = "daemon"): string => join(stateFolder, `${holder}.lock`);

/**
 * One daemon to a store, and one command that reads files in its place. Node has no file locks of its own, so this borrows SQLite's, which the kernel
 * releases when the process dies. Returns the release, or undefined when another process holds the lock.
 */
export function lockStore(stateFolder: string, holder: "daemon" | "command" = "daemon"): (() => void) | undefined {
  const path = lockPath(stateFolder, holder);
  let db: Database.Database | undefined;
  try {
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
    db = openDatabase(path, { timeout: 250 });
    db.pragma("journal_mode = MEMORY");
    db.exec("BEGIN EXCLUSIVE");
    return () => db?.close();
  } catch (error) {
    db?.close();
    if (codeOf(error) === "SQLITE_BUSY") return undefined;
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot lock ${path} (${reasonOf(error)}); delete it, and make its folder writable.`, 1);
  }
}

/** True only when the lock is known to be free. Unlike a process id, a lock cannot pass to another program. */
export function isUnlocked(stateFolder: string): boolean {
  if (!existsSync(lockPath(stateFolder))) return true;
  try {
    const db = openDatabase(lockPath(stateFolder), { readonly: true, timeout: 0 });
    try {
      db.pragma("user_version");
    } finally {
      db.close();
    }
    return true;
  } catch {
    return false;
  }
}
