/** What the destructive guard needs to know of the place where a command runs. The hook and the plugin each provide it. */

import type { Values } from "../commands/variables.ts";
import { ancestorsOf, baseName, parentOf } from "../util/paths.ts";

/** These reject only when the disk hangs. */
export interface Machine {
  /** With every link followed. Undefined when there is no such file. */
  realPath(path: string): Promise<string | undefined>;
  list(folder: string): Promise<string[]>;
  read(file: string): Promise<string>;
  /** What git prints. Undefined when it fails. */
  git(folder: string, args: string[]): Promise<string | undefined>;
}

/** For a past session, whose files are gone: every path is taken to exist, with no link and no repository. */
export function pastMachine(branch?: string): Machine {
  return {
    realPath: async (path) => (path.endsWith("/.git") ? undefined : path),
    list: async () => [],
    read: async () => "",
    git: async (_, [subcommand]) => (subcommand === "symbolic-ref" ? branch : undefined),
  };
}

export interface Place {
  machine: Machine;
  /** Where the command starts. */
  cwd?: string;
  /** Where the session started. */
  project?: string;
  environment: Values;
}

/** A repository's own settings could name a program as its file monitor. */
export function gitArguments(folder: string, args: string[]): string[] {
  return ["-C", folder, "-c", "core.fsmonitor=false", "--literal-pathspecs", ...args];
}

/** Follows the links in as much of the path as exists. */
export async function followLinks(path: string, machine: Machine): Promise<string> {
  if (path === "/" || !path.startsWith("/")) return path;
  const real = await machine.realPath(path);
  return real ?? `${(await followLinks(parentOf(path), machine)).replace(/\/$/, "")}/${baseName(path)}`;
}

export async function findRepository(path: string, machine: Machine): Promise<string | undefined> {
  for (const folder of ancestorsOf(path)) if (await machine.realPath(`${folder}/.git`)) return folder;
  return undefined;
}

const MOST_GIT_RUNS = 20;

/** For one command. A hook that ran out of time would let the call through, so git is asked only so often. */
export function remembering(machine: Machine): Machine {
  const [paths, outputs] = [
    new Map<string, Promise<string | undefined>>(),
    new Map<string, Promise<string | undefined>>(),
  ];
  return {
    ...machine,
    async realPath(path) {
      if (!paths.has(path)) paths.set(path, machine.realPath(path));
      return paths.get(path);
    },
    async git(folder, args) {
      const key = JSON.stringify([folder, args]);
      if (!outputs.has(key) && outputs.size < MOST_GIT_RUNS) outputs.set(key, machine.git(folder, args));
      return outputs.get(key);
    },
  };
}
