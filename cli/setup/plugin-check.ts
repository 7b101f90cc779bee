/** That the plugin is installed is not enough: an organisation or a flag can keep the client from loading it. */

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { isPluginJournal } from "../../probes/journals/journal.ts";
import { type Json, name, object, parseJson, time } from "../../probes/util/json.ts";
import { shortId } from "../../probes/util/text.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { statIfPresent, walkTree } from "../../store/files/walk.ts";
import { journalPath, type Paths, transcriptRoots } from "../../store/paths.ts";
import { type CheckResult, fail, ok, warn } from "./check.ts";
import { whyHooksAreOff } from "./client-checks.ts";
import { installedHooks } from "./client-settings.ts";
import type { Installation } from "./commands.ts";
import { checkJournals } from "./journal-check.ts";
import { installedPlugin, marketplaceCopy, outdatedFiles, pluginFolder, whyNoPlugin } from "./plugin-folder.ts";
import { readSettingsFile, userSettingsPath } from "./settings-file.ts";

const INSTALL = 'Run "swapwatch install".';
const USE_HOOKS = 'If plugins are turned off for you, run "swapwatch install --hooks".';

/** Whether the plugin, and not the command hooks, is meant to be at work. */
export function usesPlugin(paths: Paths): boolean {
  const settings = object(parseJson(readOrEmpty(userSettingsPath(paths))));
  return (
    (installedPlugin(paths) !== undefined || marketplaceCopy(settings) !== undefined) &&
    installedHooks(settings).length === 0
  );
}

/** The newest that began after `since`. */
function latestSession(paths: Paths, since: number): string | undefined {
  const options = { skip: (path: string) => /[0-9a-f-]{36}$/.test(path) };
  const [latest] = transcriptRoots(paths, [claudeCode])
    .flatMap((root) => [...walkTree(root, options)])
    .filter(([path, { birthtimeMs }]) => /[0-9a-f-]{36}\.jsonl$/.test(path) && birthtimeMs > since)
    .sort(([, a], [, b]) => b.birthtimeMs - a.birthtimeMs);
  return latest && basename(latest[0], ".jsonl");
}

/** The first entry of the journal that the plugin started last. */
function latestStart({ journals }: Paths, since: number): Json {
  const [latest] = [...walkTree(journals, { skip: (path) => !isPluginJournal(path) })]
    .filter(([, stats]) => stats.isFile() && stats.mtimeMs > since)
    .sort(([, a], [, b]) => b.mtimeMs - a.mtimeMs);
  return object(parseJson(latest && readOrEmpty(latest[0].replace(/\d+\.jsonl$/, "1.jsonl")).split("\n", 1)[0]));
}

function checkLoaded(paths: Paths, since: number, guards: string): CheckResult {
  const [latest, start] = [latestSession(paths, since), latestStart(paths, since)];
  const [session, at] = [name(start.session), time(start.at)];
  const missed = latest && !existsSync(journalPath(paths.journals, latest, "hook", 1)) ? shortId(latest) : undefined;
  if (!session || !at) {
    if (missed) return fail(`installed, but it did not load in session ${missed}`, USE_HOOKS);
    return warn(`installed, but no session has started since${guards}`, "Start Claude Code, and run this again.");
  }
  const loaded = `loaded in session ${shortId(session)}, which began ${new Date(at).toISOString().slice(0, 16)}Z`;
  if (!missed) return ok(`${loaded}${guards}`);
  return warn(`${loaded}, but not in the latest, ${missed}`, `It is off under --bare and --safe-mode. ${USE_HOOKS}`);
}

export function checkPlugin(
  paths: Paths,
  folder: string,
  installation: Installation,
  clientVersion?: string,
): CheckResult {
  const { value: settings } = readSettingsFile(userSettingsPath(paths));
  const installed = installedPlugin(paths);
  const hindrance = clientVersion && whyNoPlugin(clientVersion, settings);
  if (hindrance) return fail(`it cannot work, as ${hindrance}`, INSTALL);
  const other = installed && marketplaceCopy(settings);
  if (other) return fail(`the client loads ${other} in its place`, `Run "claude plugin uninstall ${other}".`);
  const off = whyHooksAreOff(paths, folder);
  if (off) return fail(`${off} turns it off`, "Take that key out, or ask whoever manages the file.");
  if (installed && outdatedFiles(paths, installation, installed.guards).length > 0)
    return fail(`${pluginFolder(paths)} is from another version or set-up`, INSTALL);
  const unwritable = checkJournals(paths);
  if (unwritable) return unwritable;
  const since = statIfPresent(join(pluginFolder(paths), "hooks/hooks.json"))?.mtimeMs ?? 0;
  return checkLoaded(paths, since, installed ? `; guard: ${installed.guards.join(", ") || "off"}` : "");
}
