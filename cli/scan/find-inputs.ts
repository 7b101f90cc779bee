/** Lists the files under the paths that a scan was given, each once. */

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { LogEntry } from "../../probes/clients/client-log.ts";
import { isUnfinishedWrite } from "../../probes/journals/journal.ts";
import { codeOf, reasonOf, UserError } from "../../probes/util/errors.ts";
import { identityOf, isToolOutputFolder, type WalkOptions, walkTree } from "../../store/files/walk.ts";
import { attachLogs } from "./logs.ts";

export const STDIN = "-";

export interface Input {
  path: string;
  bytes: number;
  /** Given by name, so it must be a run. */
  named: boolean;
  /** As opposed to a pipe. */
  isFile: boolean;
  /** What the client's own log says of this transcript. */
  log?: { path: string; entries: LogEntry[] };
}

export interface Inputs {
  files: Input[];
  skipped: { file: string; reason: string }[];
  unreadable: { file: string; reason: string }[];
}

const NEVER_RUNS = new Set([".git", "node_modules"]);

/** For a path inside an archive. macOS adds a file of attributes for each real one. */
export function isPassedOver(member: string): boolean {
  return member.split("/").some((part) => NEVER_RUNS.has(part) || isToolOutputFolder(part) || part.startsWith("._"));
}

export function findInputs(paths: readonly string[]): Inputs {
  const inputs: Inputs = { files: [], skipped: [], unreadable: [] };
  // The walk adds the folders, so only files pass the check below.
  const seen = new Set<string>();

  function visit(root: string, isGiven: boolean): void {
    const options: WalkOptions = {
      skip(file, { name }) {
        const holdsNoRuns = NEVER_RUNS.has(name) || isToolOutputFolder(file);
        if (holdsNoRuns) inputs.skipped.push({ file, reason: "a folder that holds no runs" });
        return holdsNoRuns;
      },
      onError(file, error, isFolder) {
        const reason = reasonOf(error);
        if (isGiven && file === root && !isFolder)
          throw new UserError(`Cannot read ${file} (${reason}); check the path.`);
        (codeOf(error) === "ELOOP" ? inputs.skipped : inputs.unreadable).push({ file, reason });
      },
    };
    for (const [path, stats] of walkTree(root, options, seen)) {
      if (seen.has(identityOf(path, stats))) continue;
      seen.add(identityOf(path, stats));
      const named = isGiven && path === root;
      if (isUnfinishedWrite(path, stats.size))
        inputs.skipped.push({ file: path, reason: "an unfinished write of a journal" });
      else if (stats.isFile() || named) inputs.files.push({ path, bytes: stats.size, named, isFile: stats.isFile() });
      else inputs.skipped.push({ file: path, reason: "not a regular file" });
    }
  }

  for (const path of new Set(paths)) {
    if (path === STDIN) inputs.files.push({ path, bytes: 0, named: true, isFile: false });
    else visit(path, true);
    // A session's agents have files of their own.
    const agents = join(dirname(path), basename(path, ".jsonl"), "subagents");
    if (path.endsWith(".jsonl") && existsSync(agents)) visit(agents, false);
  }
  attachLogs(inputs);
  return inputs;
}
