/** The guard's hooks in Codex's `hooks.json`: putting them in, taking them out, and whether they run. */

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CODEX_HOOK_EVENTS } from "../../probes/clients/codex/hooks.ts";
import { codex } from "../../probes/clients/codex/index.ts";
import type { Json } from "../../probes/util/json.ts";
import { statIfPresent } from "../../store/files/walk.ts";
import { codexHookStamp, type Paths } from "../../store/paths.ts";
import { dateTime } from "../render/format.ts";
import { type CheckResult, fail, ok, warn } from "./check.ts";
import { installedHooks, withHooks, withoutSwapwatch } from "./client-settings.ts";
import { hookCommand, type Installation } from "./commands.ts";
import { patchJson } from "./json-patch.ts";
import { hasClient, runProgram } from "./programs.ts";
import { readSettingsFile, targetOf, writeSettingsFile } from "./settings-file.ts";
import { describeHookChanges, describeHookGuards, type SetupStep } from "./steps.ts";

export const TRUST_HOOKS = `Codex runs new or changed hooks only once you trust them: start "codex", and do so at "Hooks need review".`;

export function codexHooksPath(paths: Paths): string {
  return join(paths.folders(codex)[0], "hooks.json");
}

function changeHooks(paths: Paths, change: (hooks: Json) => Json): SetupStep[] {
  const path = codexHooksPath(paths);
  const take = (): string | undefined => {
    const file = readSettingsFile(path);
    const changed = change(file.value);
    // What ran before says nothing of the hooks as they are now.
    for (const event of CODEX_HOOK_EVENTS) rmSync(codexHookStamp(paths.state, event), { force: true });
    if (Object.keys(changed).length > 0) return writeSettingsFile(file, patchJson(file.source ?? "", changed));
    return void rmSync(targetOf(path), { force: true });
  };
  const { value } = readSettingsFile(path);
  const changes = describeHookChanges(value, change(value));
  return changes.length > 0 ? [{ file: path, changes, take }] : [];
}

export function uninstallCodexHooks(paths: Paths): SetupStep[] {
  return changeHooks(paths, (hooks) => withoutSwapwatch(hooks, {}));
}

export function wantsCodexHooks(paths: Paths, guards: readonly string[]): boolean {
  return guards.some((guard) => codex.guards?.includes(guard)) && hasClient(codex, paths);
}

export function installCodexHooks(paths: Paths, installation: Installation, all: readonly string[]): SetupStep[] {
  if (!wantsCodexHooks(paths, all)) return uninstallCodexHooks(paths);
  // Any change of the command has to be trusted again, so it names no guard that cannot run there.
  const guards = all.filter((guard) => codex.guards?.includes(guard));
  const command = hookCommand(installation, { state: paths.state, settings: paths.settings, guards, inCodex: true });
  return changeHooks(paths, (hooks) => withHooks(hooks, { events: CODEX_HOOK_EVENTS, hookCommand: command }));
}

export function checkCodexHooks(paths: Paths): CheckResult {
  const { path, value } = readSettingsFile(codexHooksPath(paths));
  const hooks = installedHooks(value);
  const install = 'Run "swapwatch install".';
  if (hooks.length === 0)
    return warn(`none in ${path}, so nothing is guarded in Codex`, 'Run "swapwatch install", with a guard on.');
  const missing = CODEX_HOOK_EVENTS.filter((event) => !hooks.some((hook) => hook.event === event));
  if (missing.length > 0) return fail(`missing for ${missing.join(", ")}`, install);
  const gone = hooks.flatMap(({ files }) => files).find((file) => !existsSync(file));
  if (gone && !hooks.every(({ files }) => runProgram(files).ok))
    return fail(`they run ${gone}, which is gone`, install);
  const ranAt = (event: string): number | undefined =>
    statIfPresent(codexHookStamp(hooks[0]?.state ?? "", event))?.mtimeMs;
  const idle = CODEX_HOOK_EVENTS.filter((event) => ranAt(event) === undefined);
  if (idle.length > 0)
    return warn(
      `not seen to run for ${idle.join(", ")}, so Codex may be unguarded`,
      `${TRUST_HOOKS} Then have it run a command.`,
    );
  return ok(
    `last ran ${dateTime(new Date(ranAt("PreToolUse") ?? 0).toISOString())}; guard: ${describeHookGuards(value)}`,
  );
}
