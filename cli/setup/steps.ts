/** What `install` and `uninstall` would do, as steps to show first and take afterwards. */

import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hookEventsFor } from "../../probes/clients/claude-code/hooks.ts";
import { unique } from "../../probes/util/collections.ts";
import { type Json, object, parseJson } from "../../probes/util/json.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { writeAtomically } from "../../store/files/write-atomically.ts";
import type { Paths } from "../../store/paths.ts";
import { prepareStateFolder } from "../../store/state-files.ts";
import {
  installedHooks,
  ownStatusLine,
  type Wanted,
  withoutPause,
  withoutSwapwatch,
  withSwapwatch,
} from "./client-settings.ts";
import { hookCommand, type Installation, readStatusLineCommand, statusLineCommand } from "./commands.ts";
import { patchJson } from "./json-patch.ts";
import { installedPlugin } from "./plugin-folder.ts";
import { type Receipt, readReceipt, removeReceipt, writeReceipt } from "./receipt.ts";
import type { Service } from "./service.ts";
import { variablesIn } from "./service-files.ts";
import { makeFolder, readSettingsFile, targetOf, userSettingsPath, writeSettingsFile } from "./settings-file.ts";

export interface SetupStep {
  file: string;
  changes: string[];
  /** Returns the backup's path, where it made one. */
  take(): string | undefined;
}

export interface Choices {
  guards: string[];
  /** The plugin does the work, so the hooks and the status line segment come out. */
  usesPlugin: boolean;
  hooksAreChosen: boolean;
  /** Undefined leaves the setting as it is. */
  pauseOnFlag?: boolean;
  clientVersion?: string;
}

export function installedGuards(settings: Json): string[] {
  return unique(installedHooks(settings).flatMap((hook) => hook.guards));
}

/** The hooks keep the `switch` guard's name for the plugin's return, and cannot run it. */
export function describeHookGuards(settings: Json): string {
  return (
    installedGuards(settings)
      .filter((rule) => rule !== "switch")
      .join(", ") || "off"
  );
}

export function describeHookChanges(before: Json, after: Json): string[] {
  const [old, fresh] = [installedHooks(before), installedHooks(after)];
  const [had, has] = [unique(old.map(({ event }) => event)), unique(fresh.map(({ event }) => event))];
  const changed = has.filter((event) => old.some((it) => it.event === event && it.command !== fresh[0]?.command));
  const lines = Object.entries({
    add: has.filter((event) => !had.includes(event)),
    update: changed,
    remove: had.filter((event) => !has.includes(event)),
  }).flatMap(([verb, events]) => (events.length > 0 ? [`${verb} swapwatch's hook for ${events.join(", ")}`] : []));
  if (lines.length === 0 || !fresh[0]) return lines;
  return [...lines, `  which runs: ${fresh[0].command}`, `  guard: ${describeHookGuards(after)}`];
}

function describeChanges(before: Json, after: Json): string[] {
  const differs = (key: string): boolean => !isDeepStrictEqual(before[key], after[key]);
  const own = ownStatusLine(before);
  const verb = readStatusLineCommand(object(before.statusLine).command) ? "update the segment in" : "add a segment to";
  const statusLine =
    installedHooks(after).length > 0
      ? `${verb} ${own === undefined ? "the status line" : `your status line (${own})`}`
      : `take the segment out of the status line${own === undefined ? "" : `, which goes back to: ${own}`}`;
  const flag = after.switchModelsOnFlag;
  return [
    ...describeHookChanges(before, after),
    ...(differs("statusLine") ? [statusLine] : []),
    ...(differs("switchModelsOnFlag")
      ? [flag === undefined ? "remove switchModelsOnFlag" : `set switchModelsOnFlag to ${JSON.stringify(flag)}`]
      : []),
  ];
}

function settingsBefore(receipt: Receipt | undefined): Json {
  const original = object(parseJson(receipt?.original));
  return installedHooks(original).length > 0 ? {} : original;
}

export function installSettings(paths: Paths, installation: Installation, choices: Choices): SetupStep[] {
  const path = userSettingsPath(paths);
  const { value } = readSettingsFile(path);
  const { guards, usesPlugin, hooksAreChosen: isChosen, pauseOnFlag } = choices;
  const wanted: Wanted = {
    events: hookEventsFor(choices.clientVersion),
    hookCommand: hookCommand(installation, { state: paths.state, settings: paths.settings, guards, isChosen }),
    statusLineCommand: (own) => statusLineCommand(installation, paths.state, own),
  };
  const change = (settings: Json): Json => {
    const receipt = readReceipt(paths.state, path);
    const changed = usesPlugin ? withoutSwapwatch(settings, settingsBefore(receipt)) : withSwapwatch(settings, wanted);
    if (pauseOnFlag === undefined) return changed;
    return pauseOnFlag ? { ...changed, switchModelsOnFlag: false } : withoutPause(changed, receipt?.paused?.was);
  };
  const changes = describeChanges(value, change(value));
  const take = (): string | undefined => {
    // The client rewrites this file while sessions run, perhaps while the question was open.
    const file = readSettingsFile(path);
    const isInstalled = installedHooks(file.value).length > 0 || installedPlugin(paths) !== undefined;
    const earlier = isInstalled ? readReceipt(paths.state, path) : undefined;
    const was = file.value.switchModelsOnFlag;
    const content = patchJson(file.source ?? "", change(file.value));
    prepareStateFolder(paths);
    writeReceipt(paths.state, path, {
      original: earlier ? earlier.original : file.source,
      paused: pauseOnFlag && was !== false ? { was } : pauseOnFlag === false ? undefined : earlier?.paused,
    });
    return writeSettingsFile(file, content);
  };
  return changes.length > 0 ? [{ file: path, changes, take }] : [];
}

export function uninstallSettings(paths: Paths): SetupStep[] {
  const path = userSettingsPath(paths);
  const receipt = readReceipt(paths.state, path);
  const original = object(parseJson(receipt?.original));
  const restore = (value: Json): Json => {
    const bare = withoutSwapwatch(value, settingsBefore(receipt));
    return receipt?.paused ? withoutPause(bare, receipt.paused.was) : bare;
  };
  const take = (): string | undefined => {
    const file = readSettingsFile(path);
    const restored = restore(file.value);
    // With no other change since, the file goes back byte for byte.
    const content =
      receipt && isDeepStrictEqual(restored, original) ? receipt.original : patchJson(file.source ?? "", restored);
    const backup = content === null ? undefined : writeSettingsFile(file, content);
    if (content === null) rmSync(targetOf(path), { force: true });
    removeReceipt(paths.state, path);
    return backup;
  };
  const { value } = readSettingsFile(path);
  const changes = describeChanges(value, restore(value));
  return changes.length > 0 ? [{ file: path, changes, take }] : [];
}

/** `isUpToDate`: it answers, and runs this copy of swapwatch. */
export function installService(paths: Paths, service: Service, isUpToDate: boolean): SetupStep[] {
  const { file, socket, manager, variables, runs } = service;
  const content = service.content();
  const [isCurrent, running] = [readOrEmpty(file) === content, service.isRunning()];
  if (isCurrent && running && isUpToDate) return [];
  const take = (): undefined => {
    prepareStateFolder(paths);
    // A launchd agent that has exited is still loaded.
    if (running || manager === "launchd") service.stop();
    makeFolder(dirname(file));
    // Its variables may hold a proxy's password or a collector's key.
    writeAtomically(file, content, 0o600);
    if (socket) writeAtomically(socket.file, socket.content(), 0o600);
    service.start();
  };
  const dropped = variablesIn(readOrEmpty(file)).filter((name) => !variablesIn(content).includes(name));
  const writing = [
    `${existsSync(file) ? "replace" : "write"} this ${manager} service${socket ? ", and its socket" : ""}`,
    ...(variables.length > 0 ? [`  with these variables from your shell: ${variables.join(", ")}`] : []),
    ...(dropped.length > 0 ? [`  without these, which your shell does not set: ${dropped.join(", ")}`] : []),
  ];
  const starting = running ? `restart the ${runs}` : `start the ${runs} now, and at each login`;
  return [{ file, changes: [...(isCurrent ? [] : writing), starting], take }];
}

export function uninstallService(service: Service): SetupStep[] {
  const { file, socket, manager } = service;
  const take = (): undefined => {
    const managed = service.hasManager();
    if (managed) service.stop();
    rmSync(file);
    if (socket) rmSync(socket.file, { force: true });
    if (managed) service.forget();
  };
  return existsSync(file) ? [{ file, changes: [`stop and remove this ${manager} service`], take }] : [];
}
