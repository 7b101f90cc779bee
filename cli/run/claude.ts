/** Finds the base URL that Claude Code would use, and overrides it with `--settings`, which beats every file of the user's. */

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { canonicalModel, isAlias } from "../../probes/clients/models.ts";
import { reasonOf, UserError } from "../../probes/util/errors.ts";
import { type Json, object, parseJson } from "../../probes/util/json.ts";
import { readOrEmpty, readText } from "../../store/files/text.ts";
import { findPaths } from "../../store/paths.ts";
import { parseEditedJson } from "../../store/settings/json-file.ts";
import { type ClientCommand, type Redirection, usesOf } from "./arguments.ts";

const OTHER_PROVIDERS = ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"].map(
  (provider) => `CLAUDE_CODE_USE_${provider}`,
);

const ROUTE_VARIABLE = /^(ANTHROPIC_BASE_URL|\w+_PROXY|\w*_CERT\w*)$/i;

function refuseBackground(args: readonly string[]): void {
  const flag = args.find((word) => /^--(bg|background|)$/.test(word));
  if (flag === undefined || flag === "--") return;
  throw new UserError(
    `claude ${flag} goes on after run and its proxy have ended; leave ${flag} out, or point it at "swapwatch proxy".`,
  );
}

/** The operator can make an alias stand for any model. */
function modelAskedFor(args: readonly string[], env: NodeJS.ProcessEnv): string | undefined {
  const given = usesOf(args, "--model").at(-1)?.value;
  const isRedefined = Object.keys(env).some((variable) => /^ANTHROPIC_DEFAULT_\w+_MODEL$/.test(variable));
  return isRedefined && isAlias(canonicalModel(given) ?? "") ? undefined : given;
}

function isInline(argument: string): boolean {
  return argument.trimStart().startsWith("{");
}

function readGivenSettings(argument: string): Json {
  if (isInline(argument)) return object(parseEditedJson(argument, "The value of --settings"));
  let source: string;
  try {
    source = readText(argument);
  } catch (error) {
    throw new UserError(`Cannot read ${argument} (${reasonOf(error)}); check the path after --settings.`);
  }
  return source.trim() === "" ? {} : object(parseEditedJson(source, argument));
}

/** A repository has one file of local settings, at its root, which its worktrees share. */
function repositoryRoot(cwd: string): string {
  const args = ["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"];
  const { status, stdout } = spawnSync("git", args, { cwd, encoding: "utf8" });
  const [common = "", top = cwd] = status === 0 ? stdout.split("\n") : [];
  return basename(common) === ".git" ? dirname(common) : top;
}

/** The weakest first. */
function settingsFiles({ args, env }: ClientCommand, cwd: string): string[] {
  const { home, folders } = findPaths(env);
  const sources = usesOf(args, "--setting-sources").at(-1)?.value;
  const files = Object.entries({
    user: [join(folders(claudeCode)[0], "settings.json")],
    project: [join(cwd, ".claude/settings.json")],
    local: [cwd, repositoryRoot(cwd)].map((folder) => join(folder, ".claude/settings.local.json")),
  });
  return [
    join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    ...files.filter(([source]) => sources?.includes(source) ?? true).flatMap(([, paths]) => paths),
  ];
}

/** The client passes over a file that it cannot parse. */
function readSettingsFile(file: string): Json {
  return object(parseJson(readOrEmpty(file)));
}

function variablesIn(settings: Json): Record<string, string> {
  return Object.fromEntries(Object.entries(object(settings.env)).map(([variable, value]) => [variable, String(value)]));
}

/** A file's settings may hold a secret, which must not show in the list of processes. */
function inPrivateFile(settings: string): { file: string; cleanUp(): void } {
  try {
    const folder = mkdtempSync(join(tmpdir(), "swapwatch-run-"));
    const file = join(folder, "settings.json");
    writeFileSync(file, settings, { mode: 0o600 });
    return { file, cleanUp: () => rmSync(folder, { recursive: true, force: true }) };
  } catch (error) {
    throw new UserError(`Cannot write to ${tmpdir()} (${reasonOf(error)}); set TMPDIR to a writable folder.`, 1);
  }
}

export function redirectClaude(clientCommand: ClientCommand, cwd: string): Redirection {
  const { isWrapped, args } = clientCommand;
  refuseBackground(args);
  const use = usesOf(args, "--settings").at(-1);
  const given = use ? readGivenSettings(use.value) : {};
  const layers = [
    { source: "the environment", env: clientCommand.env },
    ...settingsFiles(clientCommand, cwd).map((file) => ({ source: file, env: variablesIn(readSettingsFile(file)) })),
    { source: "--settings", env: variablesIn(given) },
  ];
  const env: Redirection["env"] = Object.assign({}, ...layers.map((layer) => layer.env));
  const url = env.ANTHROPIC_BASE_URL;
  const source = layers.findLast((layer) => layer.env.ANTHROPIC_BASE_URL !== undefined)?.source;
  const providers = OTHER_PROVIDERS.filter((variable) => /^(1|true|yes|on)$/i.test(env[variable] ?? ""));
  const bypassed =
    providers.length > 0
      ? `${providers.join(" and ")} ${providers.length > 1 ? "are" : "is"} set, and the proxy carries only the Messages API`
      : undefined;
  const settingsChooseRoute = Object.keys(env).some(
    (name) => ROUTE_VARIABLE.test(name) && env[name] !== clientCommand.env[name],
  );
  return {
    base: url ? { url, source: `ANTHROPIC_BASE_URL in ${source}` } : undefined,
    env,
    model: modelAskedFor(args, env),
    bypassed,
    noTrafficHint: bypassed
      ? `${bypassed}.`
      : "If the client did call a model, managed settings or a wrapper may set its base URL.",
    apply(proxyUrl, noProxy) {
      const ours = { ...noProxy, ANTHROPIC_BASE_URL: proxyUrl, CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1" };
      // As a variable, ours gives way to one that the wrapper sets, as the earlier value would have.
      if (isWrapped && !settingsChooseRoute) return { args, env: ours };
      const settings = JSON.stringify({ ...given, env: { ...object(given.env), ...ours } });
      const { file = settings, cleanUp } = use && !isInline(use.value) ? inPrivateFile(settings) : {};
      const [start, end] = use ? [use.start, use.end] : [0, 0];
      // Only the client reads the settings, so no other program may get a variable that leads to their server.
      return {
        args: args.toSpliced(start, end - start, "--settings", file),
        env: settingsChooseRoute ? undefined : ours,
        cleanUp,
      };
    },
  };
}
