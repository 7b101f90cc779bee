/**
 * The installed plugin: a copy in the client's skills folder, from which the client loads it with no key in its
 * settings. The copy needs neither Node nor this package, so moving either cannot break a session.
 */

import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  defaultsIn,
  PLUGIN_NAME,
  type PluginOptions,
  pluginManifest,
  readPluginOptions,
} from "../../plugin/options.ts";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { PLUGIN_SINCE } from "../../probes/clients/claude-code/plugin-events.ts";
import { compareVersions } from "../../probes/clients/versions.ts";
import { UserError } from "../../probes/util/errors.ts";
import { type Json, object, parseJson } from "../../probes/util/json.ts";
import { VERSION } from "../../probes/version.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { writeAtomically } from "../../store/files/write-atomically.ts";
import type { Paths } from "../../store/paths.ts";
import { prepareStateFolder } from "../../store/state-files.ts";
import { embeddingKeys } from "./client-settings.ts";
import type { Installation } from "./commands.ts";
import { makeFolder } from "./settings-file.ts";
import type { SetupStep } from "./steps.ts";

const MANIFEST = ".claude-plugin/plugin.json";
const COPIED = ["hooks/core.js", "hooks/register.js", "hooks/hooks.json"];

export function pluginFolder(paths: Paths): string {
  return join(paths.folders(claudeCode)[0], "skills", PLUGIN_NAME);
}

/** Undefined where the client can load it. */
export function whyNoPlugin(clientVersion: string | undefined, settings: Json): string | undefined {
  if (clientVersion === undefined) return "no Claude Code was found on the PATH";
  if (compareVersions(clientVersion, PLUGIN_SINCE) < 0)
    return `Claude Code ${clientVersion} is older than ${PLUGIN_SINCE}`;
  const embedded = embeddingKeys(settings).find((key) => key.startsWith("hooks"));
  return embedded && `a command of your own under "${embedded}" runs swapwatch's hook`;
}

/** Its id, where the plugin is also installed from a marketplace. The client then loads that one alone. */
export function marketplaceCopy(settings: Json): string | undefined {
  const enabled = object(settings.enabledPlugins);
  return Object.keys(enabled).find(
    (id) => id.startsWith(`${PLUGIN_NAME}@`) && !id.endsWith("@skills-dir") && enabled[id],
  );
}

export function installedPlugin(paths: Paths): PluginOptions | undefined {
  const manifest = object(parseJson(readOrEmpty(join(pluginFolder(paths), MANIFEST))));
  return manifest.name === PLUGIN_NAME ? readPluginOptions(defaultsIn(manifest)) : undefined;
}

/** The files that differ from what this version would install, each with its content. The manifest comes first. */
export function outdatedFiles(paths: Paths, { plugin }: Installation, guards: string[]): [string, string][] {
  const manifest = pluginManifest(VERSION, { state: paths.state, settings: paths.settings, guards });
  const files: [string, string][] = [
    [MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`],
    ...COPIED.map((name): [string, string] => [name, readFileSync(join(plugin, name), "utf8")]),
  ];
  return files
    .map(([name, content]): [string, string] => [join(pluginFolder(paths), name), content])
    .filter(([file, content]) => readOrEmpty(file) !== content);
}

export function installPlugin(paths: Paths, installation: Installation, guards: string[]): SetupStep[] {
  const [folder, installed] = [pluginFolder(paths), installedPlugin(paths)];
  if (!installed && existsSync(folder))
    throw new UserError(`${folder} is not swapwatch's plugin; move it away, or pass --hooks.`, 1);
  const files = outdatedFiles(paths, installation, guards);
  const take = (): undefined => {
    prepareStateFolder(paths);
    for (const [file, content] of files) {
      makeFolder(dirname(file));
      writeAtomically(file, content, 0o644);
    }
  };
  const changes = [`${installed ? "update" : "add"} swapwatch's plugin`, `  guard: ${guards.join(", ") || "off"}`];
  return files.length > 0 ? [{ file: folder, changes, take }] : [];
}

export function uninstallPlugin(paths: Paths): SetupStep[] {
  const folder = pluginFolder(paths);
  const take = (): undefined => void rmSync(folder, { recursive: true, force: true });
  return installedPlugin(paths) ? [{ file: folder, changes: ["remove swapwatch's plugin"], take }] : [];
}
