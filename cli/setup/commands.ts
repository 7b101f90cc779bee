/** The shell commands that go into the client's settings, and how to know them again. */

import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type HookOptions, hookArguments, readHookArguments } from "../../plugin/hook/hook-options.ts";
import { shellCommand } from "../../probes/commands/quote.ts";
import { readScript } from "../../probes/commands/shell.ts";
import { digest } from "../../probes/util/text.ts";
import { findPaths, type Paths } from "../../store/paths.ts";
import { userSettingsPath } from "./settings-file.ts";

/** Absolute paths: neither a service manager nor a client's shell can be relied on to have the user's PATH. */
export interface Installation {
  node: string;
  launcher: string;
  cli: string;
  hook: string;
  plugin: string;
  /** The folder of the systemd units. */
  units: string;
}

function packageRoot(): string {
  // From one folder up, as dist/ has a package.json of its own.
  let root = dirname(dirname(fileURLToPath(import.meta.url)));
  while (!existsSync(join(root, "package.json")) && root !== dirname(root)) root = dirname(root);
  // pnpm runs the command through a link that lasts, to a folder that is named for the version.
  const asRun = dirname(dirname(process.argv[1] ?? root));
  return existsSync(asRun) && realpathSync(asRun) === root ? asRun : root;
}

/** Not in the state folder, which people delete. One for each settings file, so that `uninstall` breaks no other. */
function launcherPath(paths: Paths): string {
  const given = process.env.XDG_DATA_HOME;
  const data = given && isAbsolute(given) ? given : join(paths.home, ".local/share");
  return join(data, "swapwatch", `swapwatch-node-${digest(userSettingsPath(paths), 8)}`);
}

export function findInstallation(paths = findPaths()): Installation {
  const root = packageRoot();
  return {
    node: process.execPath,
    launcher: launcherPath(paths),
    cli: join(root, "dist/swapwatch.js"),
    hook: join(root, "dist/hook.cjs"),
    plugin: join(root, "dist/plugin"),
    units: join(root, "systemd"),
  };
}

const CANNOT_RUN = "echo 'swapwatch: cannot run, install it again'; }";

/** The programs that a command runs, without those of the status line's own fallback. */
function invocationsOf(command: unknown): string[][] {
  if (typeof command !== "string") return [];
  const all = readScript(command).invocations.map(({ argv }) => argv);
  if (!command.endsWith(CANNOT_RUN)) return all;
  return all.slice(0, all.at(-2)?.[0] === "/bin/sh" ? -2 : -1);
}

/** A command that the user has built into a longer script of their own is theirs. */
function argvOf(command: unknown): string[] {
  const [only, ...others] = invocationsOf(command);
  return only && others.length === 0 ? only : [];
}

export function hookCommand({ launcher, hook }: Installation, options: HookOptions): string {
  return shellCommand([launcher, hook, ...hookArguments(options)]);
}

/** Undefined for a hook that is not ours. `files` are what it needs in order to run. */
export function readHookCommand(command: unknown): (HookOptions & { files: string[] }) | undefined {
  const argv = argvOf(command);
  const options = readHookArguments(argv);
  return options && { ...options, files: argv.slice(0, 2) };
}

/** The user's own command is passed as an argument, so that the settings alone are enough to restore it. */
export function statusLineCommand({ launcher, cli }: Installation, state: string, own: string | undefined): string {
  const ours = [launcher, cli, "statusline", "--state", state, ...(own === undefined ? [] : ["--after", own])];
  // Theirs is printed even when swapwatch is gone.
  const theirs = own === undefined ? "" : `${shellCommand(["/bin/sh", "-c", own])}; `;
  return `${shellCommand(ours)} || { ${theirs}${CANNOT_RUN}`;
}

function isStatusLine([, cli = "", name, stateFlag]: readonly string[]): boolean {
  return cli.endsWith("swapwatch.js") && name === "statusline" && stateFlag === "--state";
}

export function readStatusLineCommand(command: unknown): { own?: string } | undefined {
  const argv = argvOf(command);
  const [afterFlag, own] = argv.slice(5);
  return isStatusLine(argv) ? { own: afterFlag === "--after" ? own : undefined } : undefined;
}

/** Ours, inside a longer script of the user's, which only they can edit. */
export function isEmbedded(command: unknown): boolean {
  const invocations = invocationsOf(command);
  const isOurs = (argv: string[]): boolean => readHookArguments(argv) !== undefined || isStatusLine(argv);
  return invocations.length > 1 && invocations.some(isOurs);
}
