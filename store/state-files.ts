/** Writes the small files in the state folder. */

import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, rmSync, statSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { reasonOf, UserError } from "../probes/util/errors.ts";
import { object, parseJson } from "../probes/util/json.ts";
import { addressPath, type DaemonAddress } from "./address.ts";
import { ALIVE_EVERY_MS, ALIVE_FILE } from "./alive-file.ts";
import { readOrEmpty } from "./files/text.ts";
import { writeAtomically } from "./files/write-atomically.ts";
import { isRunning } from "./is-running.ts";
import type { Paths } from "./paths.ts";

export function prepareStateFolder({ state, journals }: Paths): void {
  try {
    mkdirSync(journals, { recursive: true, mode: 0o700 });
    if (statSync(state).mode & 0o077) chmodSync(state, 0o700);
  } catch (error) {
    throw new UserError(`Cannot create ${state} (${reasonOf(error)}); make it writable, or set XDG_STATE_HOME.`, 1);
  }
}

/** The token outlives the daemon, so that scripts and scrapers survive a restart. */
export function loadToken(state: string): string {
  const path = join(state, "token");
  const stored = readOrEmpty(path).trim();
  if (/^[\w-]{32,}$/.test(stored)) return stored;
  const token = randomBytes(32).toString("hex");
  writeAtomically(path, token);
  return token;
}

export function writeAddress(state: string, address: DaemonAddress): void {
  writeAtomically(addressPath(state), `${JSON.stringify(address)}\n`);
}

export function removeAddress(state: string): void {
  try {
    rmSync(addressPath(state), { force: true });
  } catch {
    // Readers check the process too, because a killed daemon also leaves the file behind.
  }
}

/** Returns the way to stop. */
export function keepAlive(state: string): () => Promise<void> {
  const file = join(state, ALIVE_FILE);
  // A full or read-only disk is told of by the store.
  const touch = (): Promise<void> => writeFile(file, "", { mode: 0o600 }).catch(() => {});
  let touched = touch();
  const timer = setInterval(() => {
    touched = touch();
  }, ALIVE_EVERY_MS);
  return async () => {
    clearInterval(timer);
    await touched;
    await rm(file).catch(() => {});
  };
}

/** Writes `proxy.json`. The result takes it back, and leaves the address of any other proxy that still runs. */
export function announceProxy(state: string, port: number): () => void {
  const file = join(state, "proxy.json");
  const [earlier, ours] = [readOrEmpty(file), `${JSON.stringify({ pid: process.pid, port })}\n`];
  writeAtomically(file, ours);
  return () => {
    if (readOrEmpty(file) !== ours) return;
    const { pid } = object(parseJson(earlier));
    try {
      if (typeof pid === "number" && pid > 0 && pid !== process.pid && isRunning(pid)) writeAtomically(file, earlier);
      else rmSync(file);
    } catch {
      // A killed proxy leaves a stale file too.
    }
  };
}
