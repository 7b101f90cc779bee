/** A client's settings file on disk. */

import {
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { reasonOf, UserError } from "../../probes/util/errors.ts";
import { isObject, type Json, object } from "../../probes/util/json.ts";
import { encodeLike, readTextIfPresent } from "../../store/files/text.ts";
import { writeAtomically } from "../../store/files/write-atomically.ts";
import type { Paths } from "../../store/paths.ts";
import { parseEditedJson } from "../../store/settings/json-file.ts";
import { hasAccess } from "./programs.ts";

const BACKUPS_KEPT = 5;
const BACKUP_TIME = /\.backup-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z$/;

export interface SettingsText {
  path: string;
  /** Null when there is no file. */
  source: string | null;
  value: Json;
}

export function userSettingsPath(paths: Paths): string {
  return join(paths.folders(claudeCode)[0], "settings.json");
}

function checkShape(value: unknown, path: string): Json {
  const wrong = (what: string, shape: string): UserError =>
    new UserError(`${what} is not ${shape}; fix it and try again.`);
  if (!isObject(value)) throw wrong(path, "a JSON object");
  for (const key of ["hooks", "statusLine"]) {
    if (value[key] !== undefined && !isObject(value[key])) throw wrong(`"${key}" in ${path}`, "an object");
  }
  for (const [event, groups] of Object.entries(object(value.hooks))) {
    if (/^[A-Z]/.test(event) && !Array.isArray(groups)) throw wrong(`"hooks.${event}" in ${path}`, "a list");
  }
  return value;
}

export function readSettingsFile(path: string): SettingsText {
  const source = readTextIfPresent(path) ?? null;
  return { path, source, value: source?.trim() ? checkShape(parseEditedJson(source, path), path) : {} };
}

/** The file behind any links, even one that does not exist yet. Renaming onto a link would replace the link. */
export function targetOf(path: string): string {
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? targetOf(resolve(realpathSync(dirname(path)), readlinkSync(path))) : path;
}

export function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new UserError(`Cannot create ${folder} (${reasonOf(error)}); make it writable and try again.`, 1);
  }
}

/** The oldest stays too, as it is the file from before the first install. */
function removeOldBackups(path: string): void {
  const isOurs = (name: string): boolean => name.startsWith(`${basename(path)}.backup-`) && BACKUP_TIME.test(name);
  const backups = readdirSync(dirname(path)).filter(isOurs).sort();
  for (const name of backups.slice(1, 1 - BACKUPS_KEPT)) rmSync(join(dirname(path), name), { force: true });
}

/** Returns where the old content went, if there was any. */
export function writeSettingsFile({ path, source }: Omit<SettingsText, "value">, content: string): string | undefined {
  makeFolder(dirname(path));
  const target = targetOf(path);
  if (source === null) {
    writeAtomically(target, content);
    return undefined;
  }
  if (!hasAccess(target, constants.W_OK))
    throw new UserError(`${target} is read-only; make it writable and try again.`, 1);
  const backup = `${path}.backup-${new Date().toISOString().replace(/[:.]/g, "-")}`;
  const original = readFileSync(target);
  writeAtomically(backup, original);
  writeAtomically(target, encodeLike(original, content), statSync(target).mode & 0o777);
  removeOldBackups(path);
  return backup;
}
