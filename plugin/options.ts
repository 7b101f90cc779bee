/** The plugin's manifest, and the options that the client reads from it and hands back. */

import { GUARD_NAMES, GUARD_RULES } from "../probes/guard/list.ts";
import type { GuardRule } from "../probes/guard/rule.ts";
import { type Json, object, text } from "../probes/util/json.ts";
import type { HookOptions } from "./hook/hook-options.ts";

export const PLUGIN_NAME = "swapwatch";

/** The places are empty unless `install` wrote them, and are then found from the environment. */
export type PluginOptions = HookOptions;

/** `install` writes its choices as the defaults, so that it needs no key in the client's settings. */
export function pluginManifest(version: string, { state, settings, guards }: PluginOptions): Json {
  const place = (title: string, value: string): Json => ({
    type: "string",
    title,
    description: "Leave it empty for the usual place",
    default: value,
  });
  const guard = ({ name, description }: GuardRule): [string, Json] => [
    `guard_${name}`,
    { type: "boolean", title: `Guard: ${name}`, description, default: guards.includes(name) },
  ];
  return {
    name: PLUGIN_NAME,
    version,
    description: "Tells you when Claude Code changes model under you, and what ran twice because of it.",
    author: { name: "The swapwatch project" },
    license: "MIT",
    userConfig: {
      ...Object.fromEntries(GUARD_RULES.map(guard)),
      state: place("State folder", state),
      settings: place("Settings file", settings),
    },
  };
}

export function readPluginOptions(values: Json): PluginOptions {
  return {
    state: text(values.state) ?? "",
    settings: text(values.settings) ?? "",
    guards: GUARD_NAMES.filter((rule) => values[`guard_${rule}`] === true),
  };
}

export function defaultsIn(manifest: Json): Json {
  return Object.fromEntries(Object.entries(object(manifest.userConfig)).map(([key, it]) => [key, object(it).default]));
}
