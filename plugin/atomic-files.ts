/** Changes to files that neither a kill nor a second client can tear. An older client needs the shell for them. */

import { compareVersions } from "../probes/clients/versions.ts";
import { object } from "../probes/util/json.ts";
import type { Files } from "./host.ts";

/** The oldest client in which it was seen. */
const CONDITIONAL_WRITE_SINCE = "2.1.358";

async function shell(files: Files, script: string, ...args: string[]): Promise<boolean> {
  return (await files.run(["/bin/sh", "-c", script, "sh", ...args])).exitCode === 0;
}

export async function moveFile(files: Files, from: string, to: string): Promise<void> {
  try {
    await files.rename(from, to);
  } catch (error) {
    if (!(await shell(files, 'command -p mv -f "$1" "$2"', from, to))) throw error;
  }
}

export async function replaceFile(files: Files, path: string, content: string): Promise<void> {
  const temporary = `${path}.${crypto.randomUUID()}.tmp`;
  await files.write(temporary, content);
  await moveFile(files, temporary, path);
}

/** Makes an empty file. Of all processes that try, one gets true. */
export async function claimFile(files: Files, path: string): Promise<boolean> {
  if (await files.exists(path)) return false;
  if (compareVersions(await files.clientVersion(), CONDITIONAL_WRITE_SINCE) >= 0)
    return object(await files.createIfAbsent(path)).isSet === true;
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the shell's
  if (await shell(files, 'umask 077; command -p mkdir -p "${1%/*}"; set -C; : > "$1"', path)) return true;
  if (await files.exists(path)) return false;
  throw new Error("its file cannot be made");
}
