/** Which guards an install turns on. The default ones are on until the user turns them off, which is remembered. */

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_GUARDS, GUARD_NAMES } from "../../probes/guard/list.ts";
import { UserError } from "../../probes/util/errors.ts";
import { names, object, parseJson } from "../../probes/util/json.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { writeAtomically } from "../../store/files/write-atomically.ts";
import type { Paths } from "../../store/paths.ts";
import { prepareStateFolder } from "../../store/state-files.ts";
import { installedPlugin } from "./plugin-folder.ts";
import { readSettingsFile, userSettingsPath } from "./settings-file.ts";
import { installedGuards, type SetupStep } from "./steps.ts";

export interface GuardFlags {
  guard?: string[];
  /** True for all. */
  noGuard?: string[] | true;
}

function choiceFile({ state }: Paths): string {
  return join(state, "install-guards.json");
}

function turnedOff(paths: Paths): string[] {
  return names(object(parseJson(readOrEmpty(choiceFile(paths)))).off);
}

/** Removing comes first, so that `--no-guard --guard RULE` leaves that one alone. */
export function chooseGuards(paths: Paths, installed: readonly string[], flags: GuardFlags): string[] {
  const { guard = [], noGuard = [] } = flags;
  const both = noGuard !== true && guard.find((rule) => noGuard.includes(rule));
  if (both) throw new UserError(`${both} is given to both --guard and --no-guard; leave one out.`);
  const off = turnedOff(paths);
  const before = [...installed, ...DEFAULT_GUARDS.filter((rule) => !off.includes(rule))];
  const stays = (rule: string): boolean => before.includes(rule) && noGuard !== true && !noGuard.includes(rule);
  return GUARD_NAMES.filter((rule) => guard.includes(rule) || stays(rule));
}

export function rememberGuards(paths: Paths, guards: readonly string[]): SetupStep[] {
  const off = DEFAULT_GUARDS.filter((rule) => !guards.includes(rule));
  if (off.length === 0) return forgetGuards(paths);
  const take = (): undefined => {
    prepareStateFolder(paths);
    writeAtomically(choiceFile(paths), `${JSON.stringify({ off })}\n`);
  };
  const changes = [`remember to leave off: ${off.join(", ")}`];
  return `${off}` === `${turnedOff(paths)}` ? [] : [{ file: choiceFile(paths), changes, take }];
}

export function forgetGuards(paths: Paths): SetupStep[] {
  const file = choiceFile(paths);
  const take = (): undefined => void rmSync(file);
  return existsSync(file) ? [{ file, changes: ["forget which guards to leave off"], take }] : [];
}

/** In Claude Code, through the hooks or the plugin. */
export function guardsInForce(paths: Paths): string[] {
  const { value } = readSettingsFile(userSettingsPath(paths));
  return [...installedGuards(value), ...(installedPlugin(paths)?.guards ?? [])];
}
