import { askDaemon } from "../../daemon/status.ts";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { codex } from "../../probes/clients/codex/index.ts";
import { CLIENTS } from "../../probes/clients/list.ts";
import { UserError } from "../../probes/util/errors.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { type Paths, transcriptRoots } from "../../store/paths.ts";
import { wordSettingsFault } from "../../store/settings/last-good.ts";
import type { Settings } from "../../store/settings/parse-settings.ts";
import { readSettings } from "../../store/settings/settings.ts";
import { describeStateSize, measureState } from "../../store/state-size.ts";
import { checkAuthors } from "./author-check.ts";
import { type Check, type CheckResult, fail, ok } from "./check.ts";
import { checkHooks, checkStatusLine, checkSwitching, checkVersions } from "./client-checks.ts";
import { checkCodexHooks } from "./codex-hooks.ts";
import { findInstallation } from "./commands.ts";
import { checkAgentDefinitions } from "./definition-check.ts";
import { checkFormats } from "./format-check.ts";
import { checkDaemon, checkDesktop, checkNode, checkService, checkSqlite, checkWatches } from "./machine-checks.ts";
import { checkPlugin, usesPlugin } from "./plugin-check.ts";
import { clientVersion, hasClient } from "./programs.ts";
import { checkProxy } from "./proxy.ts";
import { findService } from "./service.ts";

/** A faulty file fails the check that reads it, and the others go on. */
async function attempt(check: () => CheckResult | Promise<CheckResult>): Promise<CheckResult> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [, cause = error.message, first = "", rest = ""] = /^(.*); (.)(.*)$/s.exec(error.message) ?? [];
    return fail(cause, first.toUpperCase() + rest);
  }
}

/** `folder` decides which project's settings are in force. It changes no setting. */
export async function examine(paths: Paths, folder: string): Promise<Check[]> {
  const installation = findInstallation(paths);
  const answer = askDaemon(paths.state);
  const daemon = await answer.catch(() => undefined);
  const versions = new Map(CLIENTS.map((client) => [client, clientVersion(client, paths.home)]));
  const plugin = usesPlugin(paths);
  const unnamed = CLIENTS.filter((client) => client.unverifiedAdvice && hasClient(client, paths));
  let settings: Settings | undefined;
  const checks: Record<string, () => CheckResult | Promise<CheckResult>> = {
    async settings() {
      settings = await readSettings(paths);
      if (settings.fault) throw new UserError(wordSettingsFault(settings) ?? "");
      return ok(settings.file ?? "the defaults");
    },
    daemon: async () => checkDaemon(await answer, installation),
    service: () => checkService(findService(paths, installation)),
    ...(plugin && { plugin: () => checkPlugin(paths, folder, installation, versions.get(claudeCode)) }),
    hooks: () => (plugin ? ok("none needed, with the plugin") : checkHooks(paths, folder, versions.get(claudeCode))),
    "status line": () => (plugin ? ok("the plugin has its own") : checkStatusLine(paths, folder)),
    ...(hasClient(codex, paths) && { "codex hooks": () => checkCodexHooks(paths) }),
    ...Object.fromEntries(unnamed.map((client) => [`${client.program} model`, () => checkAuthors(client, paths)])),
    proxy: () => checkProxy(paths),
    state: () =>
      ok(`${paths.state} holds ${describeStateSize(measureState(paths))}; "swapwatch prune" deletes old sessions`),
    desktop: () => checkDesktop(daemon, settings?.desktop !== false),
    node: () => checkNode(installation),
    sqlite: checkSqlite,
    inotify: () =>
      checkWatches(
        daemon?.roots ?? [...transcriptRoots(paths), ...(settings?.watch ?? [])],
        settings?.watcher === false ? null : daemon?.watcherTrouble,
        Number(readOrEmpty("/proc/sys/fs/inotify/max_user_watches")),
      ),
    clients: () => checkVersions(versions),
    agents: () => checkAgentDefinitions(folder, paths),
    formats: () => checkFormats(paths.state),
    switchModelsOnFlag: () => checkSwitching(paths, folder),
  };
  const results: Check[] = [];
  for (const [name, check] of Object.entries(checks)) results.push({ name, ...(await attempt(check)) });
  return results;
}
