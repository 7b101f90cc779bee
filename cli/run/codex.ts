/** Finds the base URL that Codex would use, and overrides it with `-c`, which beats its files. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { codex } from "../../probes/clients/codex/index.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { object } from "../../probes/util/json.ts";
import { readText } from "../../store/files/text.ts";
import { findPaths } from "../../store/paths.ts";
import { type ClientCommand, type Redirection, usesOf } from "./arguments.ts";

const SYSTEM_CONFIG = "/etc/codex/config.toml";

interface ConfigLayer {
  source: string;
  strings: Map<string, string>;
}

function stringsIn(table: unknown, prefix = ""): [string, string][] {
  return Object.entries(object(table)).flatMap(([key, value]) =>
    typeof value === "string" ? [[prefix + key, value]] : stringsIn(value, `${prefix}${key}.`),
  );
}

/** By dotted key. */
export function tomlStrings(source: string): Map<string, string> {
  return new Map(stringsIn(parse(source, { integersAsBigInt: true })));
}

function readConfig(file: string): Map<string, string> {
  try {
    return tomlStrings(existsSync(file) ? readText(file) : "");
  } catch (error) {
    const reason = error instanceof TomlError ? `line ${error.line} is not valid TOML` : reasonOf(error);
    throw new Error(`Cannot read ${file} (${reason})`);
  }
}

/** A value that is not TOML is taken as it stands. */
function readOverride(override: string): ConfigLayer {
  try {
    return { source: "-c", strings: tomlStrings(override) };
  } catch {
    const [, key = "", value = ""] = /^\s*(.*?)\s*=\s*["']?(.*?)["']?\s*$/s.exec(override) ?? [];
    return { source: "-c", strings: new Map([[key, value]]) };
  }
}

/** The weakest first. Codex lets no project's own file name a server. */
function readLayers({ args, env }: ClientCommand, profile: string | undefined): ConfigLayer[] {
  const [folder] = findPaths(env).folders(codex);
  const files = [
    SYSTEM_CONFIG,
    ...(args.includes("--ignore-user-config") ? [] : [join(folder, "config.toml")]),
    ...(profile ? [join(folder, `${profile}.config.toml`)] : []),
  ];
  return [
    ...files.map((file) => ({ source: file, strings: readConfig(file) })),
    ...usesOf(args, "--config", "-c").map(({ value }) => readOverride(value)),
  ];
}

/** `key` is the setting that names the server. */
export function redirectCodex(clientCommand: ClientCommand): Redirection & { key?: string } {
  const { args, env } = clientCommand;
  const profile = usesOf(args, "--profile", "-p").at(-1)?.value;
  const unproxied = (why: string): Redirection => ({
    env,
    bypassed: why,
    noTrafficHint: `${why}, so the command ran without the proxy.`,
    apply: () => ({ args }),
  });
  let layers: ConfigLayer[];
  try {
    layers = readLayers(clientCommand, profile);
  } catch (error) {
    // The file may name a server, and a guess would send the key to another.
    return unproxied(reasonOf(error));
  }
  const layerOf = (key: string): ConfigLayer | undefined => layers.findLast((layer) => layer.strings.has(key));
  const setting = (key: string): string | undefined => layerOf(key)?.strings.get(key);
  // Older versions keep their profiles in the one file.
  const inProfile = setting(`profiles.${profile ?? setting("profile")}.model_provider`);
  const provider = args.includes("--oss") ? "oss" : (inProfile ?? setting("model_provider") ?? "openai");
  const key = provider === "openai" ? "openai_base_url" : `model_providers.${provider}.base_url`;
  const url = setting(key);
  if (!url && provider !== "openai") return unproxied(`Codex's provider "${provider}" has no base_url in its settings`);
  // Codex lets the overrides after a subcommand replace those before it, so ours goes beside the user's last.
  const position = usesOf(args, "--config", "-c").at(-1)?.end ?? 0;
  return {
    key,
    base: url ? { url, source: `${key} in ${layerOf(key)?.source}` } : undefined,
    env,
    model: usesOf(args, "--model", "-m").at(-1)?.value,
    noTrafficHint:
      "If Codex did call a model, a managed setting or a server of its own made the choice; try its --no-daemon.",
    apply: (proxyUrl, noProxy) => ({
      args: args.toSpliced(position, 0, "-c", `${key}="${proxyUrl}/v1"`),
      env: noProxy,
    }),
  };
}
