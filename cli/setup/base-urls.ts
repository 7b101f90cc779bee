/** Each client's own setting for its server, as `install --proxy` reads and rewrites it. Text in, text out. */

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import type { Client } from "../../probes/clients/client.ts";
import { codex } from "../../probes/clients/codex/index.ts";
import { UserError } from "../../probes/util/errors.ts";
import { type Json, object, text } from "../../probes/util/json.ts";
import type { Paths } from "../../store/paths.ts";
import { parseEditedJson } from "../../store/settings/json-file.ts";
import type { Redirection } from "../run/arguments.ts";
import { redirectClaude } from "../run/claude.ts";
import { redirectCodex, tomlStrings } from "../run/codex.ts";
import { patchJson } from "./json-patch.ts";
import { userSettingsPath } from "./settings-file.ts";

export interface BaseUrlSetting {
  client: Client;
  /** What the client does differently behind any base URL. */
  cost: string;
  file(paths: Paths): string;
  /** Where its requests go now, and the values that would send them to the proxy. */
  find(paths: Paths, proxyUrl: string): Redirection & { wanted: Record<string, string> };
  read(source: string, key: string, file: string): string | undefined;
  /** With no value, the key goes. */
  write(source: string, key: string, value: string | undefined, file: string): string;
}

const plainCommand = () => ({ isWrapped: false, head: [], args: [], env: process.env });

function parseSettings(source: string, file: string): Json {
  return source.trim() === "" ? {} : object(parseEditedJson(source, file));
}

const inClaudeCode: BaseUrlSetting = {
  client: claudeCode,
  cost: "It loses Remote Control, server-managed settings and the server-side fallback, its titles use the session's model, and ANTHROPIC_BASE_URL in a shell no longer counts.",
  file: userSettingsPath,
  find: (paths, proxyUrl) => ({
    ...redirectClaude({ ...plainCommand(), args: ["--setting-sources", "user"] }, paths.home),
    wanted: { ANTHROPIC_BASE_URL: proxyUrl, CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1" },
  }),
  read: (source, key, file) => text(object(parseSettings(source, file).env)[key]),
  write(source, key, value, file) {
    const { env: before, ...others } = parseSettings(source, file);
    const env = Object.entries({ ...object(before), [key]: value }).filter(([, it]) => it !== undefined);
    return patchJson(source, env.length > 0 ? { ...others, env: Object.fromEntries(env) } : others);
  },
};

/** The texts in which a line for the key's last part is changed, dropped or added. */
function tomlEdits(source: string, key: string, value: string | undefined): string[] {
  const name = key.split(".").at(-1);
  const string = `(?:"[^"\\n]*"|'[^'\\n]*')`;
  const pattern =
    value === undefined ? `^[ \\t]*${name}\\s*=\\s*${string}.*\\r?\\n?` : `(?<=${name}["']?\\s*=\\s*)${string}`;
  const quoted = value === undefined ? "" : JSON.stringify(value);
  return [
    ...[...source.matchAll(new RegExp(pattern, "gm"))].map(
      ({ index, 0: old }) => source.slice(0, index) + quoted + source.slice(index + old.length),
    ),
    `${key} = ${quoted}${source.includes("\r\n") ? "\r\n" : "\n"}${source}`,
  ];
}

const inCodex: BaseUrlSetting = {
  client: codex,
  cost: "It uses server-sent events in place of its websocket, and logs one error as it finds that out.",
  file: (paths) => join(paths.folders(codex)[0], "config.toml"),
  find(_paths, proxyUrl) {
    const redirection = redirectCodex(plainCommand());
    return { ...redirection, wanted: { [redirection.key ?? ""]: `${proxyUrl}/v1` } };
  },
  read: (source, key) => tomlStrings(source).get(key),
  // No TOML library keeps comments and layout, so each edit of the text is tried, and the parser says which is right.
  write(source, key, value, file) {
    const wanted = tomlStrings(source);
    if (value === undefined) wanted.delete(key);
    else wanted.set(key, value);
    const isRight = (edited: string): boolean => {
      try {
        return isDeepStrictEqual(tomlStrings(edited), wanted);
      } catch {
        return false;
      }
    };
    const edited = tomlEdits(source, key, value).find(isRight);
    if (edited === undefined)
      throw new UserError(`Cannot change ${key} in ${file}; put it on a line of its own, and try again.`, 1);
    return edited;
  },
};

export const BASE_URL_SETTINGS = [inClaudeCode, inCodex];
