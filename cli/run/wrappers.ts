/**
 * Reaches the clients that a script starts. A variable cannot: Codex ignores it, and Claude Code's settings beat it. So the
 * script finds wrappers first on its PATH, each of which starts its client under a `run` of its own. Those append to one
 * journal, which the outer `run` follows.
 */

import { closeSync, fstatSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import which from "which";
import { shellCommand } from "../../probes/commands/quote.ts";
import type { WireEntry } from "../../probes/journals/wire-exchange.ts";
import { LineSplitter } from "../../probes/jsonl/line-splitter.ts";
import { reasonOf, UserError } from "../../probes/util/errors.ts";
import { isObject, parseJson } from "../../probes/util/json.ts";
import { readChunks } from "../../store/files/bytes.ts";
import { CLIENT_NAMES } from "./arguments.ts";

const OUTER_RUN = "SWAPWATCH_OUTER_RUN";
const POLL_MS = 20;

export interface OuterRun {
  folder: string;
  upstream?: string;
  /** The variables that it pointed at its own proxy, each with what it was before. */
  replaced: Record<string, { ours: string; before?: string }>;
}

export function journalOf({ folder }: Pick<OuterRun, "folder">): string {
  return join(folder, "wire.jsonl");
}

/** In a `run` that a wrapper started: takes the outer one's changes out of the environment. */
export function leaveOuterRun(env: NodeJS.ProcessEnv): OuterRun | undefined {
  const outer = parseJson(env[OUTER_RUN]) as OuterRun | undefined;
  if (!isObject(outer)) return undefined;
  delete env[OUTER_RUN];
  env.PATH = env.PATH?.split(delimiter)
    .filter((folder) => folder !== outer.folder)
    .join(delimiter);
  for (const [variable, { ours, before }] of Object.entries(outer.replaced)) {
    if (env[variable] !== ours) continue;
    if (before === undefined) delete env[variable];
    else env[variable] = before;
  }
  return outer;
}

export interface Wrappers {
  path: string;
  /** Reads what is left of the journal, and removes the wrappers. */
  close(): void;
}

/** Undefined when no client is on the PATH. */
export function installWrappers(
  outer: Omit<OuterRun, "folder">,
  onEntry: (entry: WireEntry) => void,
): Wrappers | undefined {
  const found = CLIENT_NAMES.flatMap((name) => {
    const program = which.sync(name, { nothrow: true });
    return program ? [{ name, program: resolve(program) }] : [];
  });
  if (found.length === 0 || process.platform === "win32") return undefined;
  let [folder, fd, offset] = ["", -1, 0];
  try {
    folder = mkdtempSync(join(tmpdir(), "swapwatch-run-"));
    fd = openSync(journalOf({ folder }), "w+", 0o600);
    for (const { name, program } of found) {
      const command = [process.execPath, process.argv[1] ?? "", "run", "--client", name, "--", program];
      const script = `#!/bin/sh\nexport ${OUTER_RUN}=${shellCommand([JSON.stringify({ ...outer, folder })])}\nexec ${shellCommand(command)} "$@"\n`;
      writeFileSync(join(folder, name), script, { mode: 0o700 });
    }
  } catch (error) {
    throw new UserError(`Cannot write to ${tmpdir()} (${reasonOf(error)}); set TMPDIR to a writable folder.`, 1);
  }
  const lines = new LineSplitter({ offset: 0, line: 0 }, (bytes) => {
    const entry = parseJson(bytes?.toString());
    if (isObject(entry)) onEntry(entry as unknown as WireEntry);
  });
  const follow = (): void => {
    for (const chunk of readChunks(fd, offset, fstatSync(fd).size)) {
      offset += chunk.length;
      lines.push(chunk);
    }
  };
  const timer = setInterval(follow, POLL_MS);
  return {
    path: `${folder}${delimiter}${process.env.PATH}`,
    close() {
      clearInterval(timer);
      follow();
      closeSync(fd);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
