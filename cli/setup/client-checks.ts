/** Checks of Claude Code's side: its versions, our hooks in its settings, and what it does when a request is flagged. */

import { constants, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hookEventsFor, OPTIONAL_EVENTS } from "../../probes/clients/claude-code/hooks.ts";
import type { Client } from "../../probes/clients/client.ts";
import { compareVersions } from "../../probes/clients/versions.ts";
import { unique } from "../../probes/util/collections.ts";
import { names, object } from "../../probes/util/json.ts";
import { ancestorsOf } from "../../probes/util/paths.ts";
import { inWords, plural } from "../../probes/util/text.ts";
import type { Paths } from "../../store/paths.ts";
import { type CheckResult, fail, ok, warn } from "./check.ts";
import { installedHooks } from "./client-settings.ts";
import { isEmbedded, readStatusLineCommand } from "./commands.ts";
import { checkJournals } from "./journal-check.ts";
import { hasAccess, runProgram } from "./programs.ts";
import { readSettingsFile, type SettingsText, userSettingsPath } from "./settings-file.ts";
import { describeHookGuards } from "./steps.ts";

const INSTALL = 'Run "swapwatch install".';

function managedFiles(): string[] {
  const folder =
    process.env.CLAUDE_CODE_MANAGED_SETTINGS_PATH ??
    (process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code");
  const dropIns = join(folder, "managed-settings.d");
  const names = hasAccess(dropIns, constants.R_OK) ? readdirSync(dropIns).filter((name) => name.endsWith(".json")) : [];
  return [
    ...names
      .sort()
      .reverse()
      .map((name) => join(dropIns, name)),
    join(folder, "managed-settings.json"),
  ];
}

/** The files that apply in this folder, the strongest first. */
function settingsInForce(paths: Paths, folder: string): SettingsText[] {
  const project = ["settings.local.json", "settings.json"].map((name) => join(folder, ".claude", name));
  // From a subfolder, the client still reads the local settings at the repository's root.
  const root = ancestorsOf(folder).find((it) => existsSync(join(it, ".git"))) ?? folder;
  return unique([
    ...managedFiles(),
    join(root, ".claude/settings.local.json"),
    ...project,
    userSettingsPath(paths),
  ]).map(readSettingsFile);
}

/** The client ignores a value of the wrong type. */
function decidingFile(files: readonly SettingsText[], key: string): SettingsText | undefined {
  return files.find(({ value }) => typeof value[key] === "boolean");
}

/** The key and its file. These turn plugins off too. */
export function whyHooksAreOff(paths: Paths, folder: string): string | undefined {
  for (const key of ["disableAllHooks", "allowManagedHooksOnly"]) {
    const file = decidingFile(settingsInForce(paths, folder), key);
    if (file?.value[key] && (key === "disableAllHooks" || managedFiles().includes(file.path)))
      return `${key} in ${file.path}`;
  }
  return undefined;
}

/** It is `true`, or a list of what only plugins may add. */
function whyOnlyPlugins(): string | undefined {
  const key = "strictPluginOnlyCustomization";
  const file = managedFiles()
    .map(readSettingsFile)
    .find(({ value }) => value[key] === true || names(value[key]).includes("hooks"));
  return file && `${key} in ${file.path}`;
}

export function checkHooks(paths: Paths, folder: string, clientVersion: string | undefined): CheckResult {
  const { path, value } = readSettingsFile(userSettingsPath(paths));
  const hooks = installedHooks(value);
  if (hooks.length === 0) return fail(`none in ${path}`, INSTALL);
  const gone = hooks.flatMap(({ files }) => files).find((file) => !existsSync(file));
  // The launcher may still find the package in the folder of a newer Node.
  if (gone && !hooks.every(({ files }) => runProgram(files).ok))
    return fail(`they run ${gone}, which is gone`, INSTALL);
  const off = whyHooksAreOff(paths, folder) ?? whyOnlyPlugins();
  if (off) return fail(`${off} turns them off`, "Take that key out, or ask whoever manages the file.");
  const elsewhere = hooks.find(({ state }) => state !== paths.state);
  if (elsewhere) return fail(`they write to ${elsewhere.state}, not to ${paths.state}`, INSTALL);
  const unwritable = checkJournals(paths);
  if (unwritable) return unwritable;
  const [known, present] = [hookEventsFor(clientVersion), hooks.map(({ event }) => event)];
  const [missing, unknown] = [known.filter((it) => !present.includes(it)), present.filter((it) => !known.includes(it))];
  if (missing.some((it) => !OPTIONAL_EVENTS.includes(it))) return fail(`missing for ${missing.join(", ")}`, INSTALL);
  if (unknown.length > 0) return fail(`Claude Code ${clientVersion} may not know ${unknown.join(", ")}`, INSTALL);
  if (missing.length > 0) return warn(`missing for ${missing.join(", ")}`, INSTALL);
  const direct = hooks.find(({ files: [program] }) => program?.endsWith("/node"));
  if (direct) return warn(`they name ${direct.files[0]}, so they fail when an upgrade moves it`, INSTALL);
  return ok(`${plural(hooks.length, "event")} in ${path}; guard: ${describeHookGuards(value)}`);
}

export function checkStatusLine(paths: Paths, folder: string): CheckResult {
  const file = settingsInForce(paths, folder).find(({ value }) => value.statusLine !== undefined);
  const { command } = object(file?.value.statusLine);
  if (readStatusLineCommand(command) || isEmbedded(command)) return ok("has the segment");
  if (!file || file.path === userSettingsPath(paths)) return warn("has no segment", INSTALL);
  return warn(
    `${file.path} sets one without the segment`,
    `Put its command in "swapwatch statusline --after 'COMMAND'".`,
  );
}

export function checkSwitching(paths: Paths, folder: string): CheckResult {
  const key = "switchModelsOnFlag";
  const files = settingsInForce(paths, folder);
  const file = decidingFile(files, key);
  const ignored = files.slice(0, file && files.indexOf(file)).find(({ value }) => value[key] !== undefined);
  const effect = file?.value[key] === false ? "a flagged session pauses" : "a flagged session changes model by itself";
  const detail = `${file ? `${file.value[key]}, set in ${file.path}` : "true, the client's default"}: ${effect}`;
  if (ignored) {
    const given = JSON.stringify(ignored.value[key]);
    return fail(`${detail}; ${given} in ${ignored.path} is ignored`, "Write true or false there, without quotes.");
  }
  const overruled = file?.value[key] === true && files.find(({ value }) => value[key] === false);
  if (!file || !overruled) return ok(detail);
  return warn(
    `${detail}, in spite of false in ${overruled.path}`,
    `To pause here too, take the key out of ${file.path}.`,
  );
}

export function checkVersions(versions: Map<Client, string | undefined>): CheckResult {
  const found = [...versions].flatMap(([{ name, newestTested }, version]) => {
    const isNewer = version !== undefined && compareVersions(version, newestTested) > 0;
    const remark = isNewer ? ` is newer than any tested (${newestTested})` : "";
    return version ? [{ isNewer, words: `${name} ${version}${remark}` }] : [];
  });
  const programs = inWords(
    [...versions.keys()].map(({ program }) => program),
    "or",
  );
  if (found.length === 0)
    return warn("no client found", `Put ${programs} on the PATH, so that its version can be checked.`);
  const detail = found.map(({ words }) => words).join(", ");
  return found.some(({ isNewer }) => isNewer)
    ? warn(detail, "Upgrade swapwatch: the client's formats may have changed.")
    : ok(detail);
}
