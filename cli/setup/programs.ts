/** Finds and runs other programs. */

import { spawnSync } from "node:child_process";
import { accessSync, existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import which from "which";
import type { Client } from "../../probes/clients/client.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { sanitize } from "../../probes/util/text.ts";
import type { Paths } from "../../store/paths.ts";

const TIMEOUT_MS = 20_000;

export function hasAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

export function findProgram(name: string, otherFolders: string[] = []): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...otherFolders].filter(isAbsolute);
  return which.sync(name, { path: folders.join(delimiter), nothrow: true }) ?? undefined;
}

/** `reason` is the first line of why it failed. */
export function runProgram([program = "", ...args]: readonly string[]): {
  ok: boolean;
  output: string;
  reason: string;
} {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
    maxBuffer: 64 * 1024 * 1024,
  });
  const reason = error ? reasonOf(error) : stderr.trim().split("\n")[0] || `exit ${status}`;
  return { ok: status === 0, output: stdout ?? "", reason: sanitize(reason).slice(0, 200) };
}

function findClientProgram(client: Client, home: string): string | undefined {
  const folders = [".local/bin", ...(client.programFolders ?? [])].map((folder) => join(home, folder));
  return findProgram(client.program, folders);
}

/** Undefined where no such client is installed. */
export function clientVersion(client: Client, home: string): string | undefined {
  const program = findClientProgram(client, home);
  return program && /\d+\.\d+\.\d+/.exec(runProgram([program, "--version"]).output)?.[0];
}

export function hasClient(client: Client, paths: Paths): boolean {
  return existsSync(paths.folders(client)[0]) || findClientProgram(client, paths.home) !== undefined;
}
