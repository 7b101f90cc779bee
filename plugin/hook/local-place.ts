/** This machine, as the guard sees it from a hook or from `guard explain`. */

import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { gitArguments, type Machine, type Place } from "../../probes/guard/machine.ts";
import { MACHINE_USAGE_FILE, readOtherSessions } from "../../probes/guard/machine-usage.ts";
import type { CallContext } from "../../probes/guard/rule.ts";
import { readOrEmpty } from "../../store/files/text.ts";

const GIT_TIMEOUT_MS = 2000;

function orUndefined<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function runGit(folder: string, args: string[]): string {
  // Loaded here, as few calls need it and every hook would wait for it.
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const stdio = ["ignore", "pipe", "ignore"] as ["ignore", "pipe", "ignore"];
  return execFileSync("git", gitArguments(folder, args), { encoding: "utf8", stdio, timeout: GIT_TIMEOUT_MS });
}

const machine: Machine = {
  realPath: async (path) => orUndefined(() => realpathSync.native(path)),
  list: async (folder) => orUndefined(() => readdirSync(folder)) ?? [],
  read: async (file) => readOrEmpty(file),
  git: async (folder, args) => orUndefined(() => runGit(folder, args)),
};

export function localPlace(cwd: string | undefined, environment: NodeJS.ProcessEnv = process.env): Place {
  return { machine, cwd, project: environment.CLAUDE_PROJECT_DIR, environment };
}

/** The part of a call's context that is the same in every client's hook. */
export function localContext(
  { session, cwd, bypassesPermissions }: { session: string; cwd?: string; bypassesPermissions: boolean },
  state: string,
): Pick<CallContext, "bypassesPermissions" | "otherSessions" | "place"> {
  return {
    bypassesPermissions,
    otherSessions: async () => readOtherSessions(readOrEmpty(join(state, MACHINE_USAGE_FILE)), session, Date.now()),
    place: async () => localPlace(cwd),
  };
}
