/**
 * The shell script that stands in Node's place in the hooks, the status line and the service. Homebrew, nvm and their
 * kin keep Node in a folder named for its version, which an upgrade removes, and nvm keeps global packages there too.
 */

import { existsSync, realpathSync, rmSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { shellCommand } from "../../probes/commands/quote.ts";
import { unique } from "../../probes/util/collections.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { statIfPresent } from "../../store/files/walk.ts";
import { writeAtomically } from "../../store/files/write-atomically.ts";
import type { Installation } from "./commands.ts";
import { makeFolder } from "./settings-file.ts";
import type { SetupStep } from "./steps.ts";

const VERSIONED = /^(.*\/)(node-|node-v|v|)\d+(?:\.\d+)*(?:[-_][^/]*)?(\/(?:installation\/)?(?:bin\/)?node)$/;

const quote = (word: string): string => shellCommand([word]);
const preferred = (node: string): string => `\nnode=${quote(node)}\n`;

/** Such as /opt/homebrew/bin/node, which an upgrade points at the new version. */
function linksTo(node: string, path: string): string[] {
  const candidates = path.split(delimiter).flatMap((folder) => (isAbsolute(folder) ? join(folder, "node") : []));
  return unique(candidates.filter((link) => link !== node && existsSync(link) && realpathSync(link) === node));
}

/** A pattern for the versions beside this one, unless anybody could put one there. */
function otherVersions(node: string): string {
  const [, parent, prefix = "", rest = ""] = VERSIONED.exec(node) ?? [];
  const isShared = !parent || ((statIfPresent(parent)?.mode ?? 0) & 0o002) !== 0;
  return isShared ? '""' : `${quote(parent + prefix)}[0-9]*${rest}`;
}

export function launcherScript(node: string, path: string): string {
  return `#!/bin/sh
# Written by "swapwatch install". Runs one of swapwatch's files, also after an upgrade has moved Node.
export SWAPWATCH_LAUNCHER="$0"
script=$1
shift${preferred(node)}[ -x "$node" ] && [ -f "$script" ] && exec "$node" "$script" "$@"

IFS='
'
newest_first=
for other in ${otherVersions(node)}; do newest_first=$other$IFS$newest_first; done
set -f
for node in ${['"$node"', ...linksTo(node, path).map(quote)].join(" ")} $newest_first $(command -v node); do
  file=$script
  [ -f "$file" ] || file=\${node%/bin/node}/lib/node_modules/swapwatch/dist/\${script##*/}
  # A Node without this function is too old.
  [ -f "$file" ] && "$node" -e 'process.getBuiltinModule("fs")' </dev/null 2>/dev/null && exec "$node" "$file" "$@"
done
echo 'swapwatch cannot run, as Node or the package is gone. Install it again, and run "swapwatch install".' >&2
# Claude Code takes exit 2 from a hook as a denial.
exit 1
`;
}

/** The PATH differs from shell to shell, so only the Node that it prefers is compared. */
export function isLauncherCurrent({ launcher, node }: Installation): boolean {
  return readOrEmpty(launcher).includes(preferred(node));
}

export function installLauncher(installation: Installation): SetupStep[] {
  const { launcher, node } = installation;
  const take = (): undefined => {
    makeFolder(dirname(launcher));
    writeAtomically(launcher, launcherScript(node, process.env.PATH ?? ""), 0o755);
  };
  const changes = [`write this script, which runs ${node}, or its successor after an upgrade`];
  return isLauncherCurrent(installation) ? [] : [{ file: launcher, changes, take }];
}

export function uninstallLauncher({ launcher }: Installation): SetupStep[] {
  const take = (): undefined => void rmSync(launcher, { force: true });
  return existsSync(launcher) ? [{ file: launcher, changes: ["remove this script"], take }] : [];
}
