import { UserError } from "../../probes/user-error.ts";
import { findInstallation } from "../install/commands.ts";
import { clientVersion } from "../install/programs.ts";
import { findService } from "../install/service.ts";
import { type Places, transcriptRoots } from "../places.ts";
import { loadSettings, type Settings } from "../settings.ts";
import { readOrEmpty } from "../state-files.ts";
import { askDaemon } from "../status.ts";
import { type Check, fail, ok, type Verdict } from "./check.ts";
import { checkHooks, checkStatusLine, checkSwitching, checkVersions } from "./client-checks.ts";
import { checkDaemon, checkDesktop, checkService, checkSqlite, checkWatches } from "./machine-checks.ts";

/** A faulty file fails the check that reads it, and the others go on. */
async function attempt(check: () => Verdict | Promise<Verdict>): Promise<Verdict> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const [, cause = error.message, first = "", rest = ""] = /^(.*); (.)(.*)$/s.exec(error.message) ?? [];
    return fail(cause, first.toUpperCase() + rest);
  }
}

/** `folder` decides which project's settings are in force. It changes nothing. */
export async function examine(places: Places, folder: string): Promise<Check[]> {
  const answer = askDaemon(places.state);
  const daemon = await answer.catch(() => undefined);
  const versions = {
    "claude-code": clientVersion("claude-code", places.home),
    codex: clientVersion("codex", places.home),
  };
  let settings: Settings | undefined;
  const checks: Record<string, () => Verdict | Promise<Verdict>> = {
    async settings() {
      settings = await loadSettings(places);
      return ok(settings.file ?? "the defaults");
    },
    daemon: async () => checkDaemon(await answer),
    service: () => checkService(findService(places, findInstallation())),
    hooks: () => checkHooks(places, folder, versions["claude-code"]),
    "status line": () => checkStatusLine(places, folder),
    desktop: () => checkDesktop(daemon, settings?.desktop !== false),
    sqlite: checkSqlite,
    inotify: () =>
      checkWatches(
        daemon?.roots ?? [...transcriptRoots(places), ...(settings?.watch ?? [])],
        settings?.watcher === false ? null : daemon?.watcherTrouble,
        Number(readOrEmpty("/proc/sys/fs/inotify/max_user_watches")),
      ),
    clients: () => checkVersions(versions),
    switchModelsOnFlag: () => checkSwitching(places, folder),
  };
  const results: Check[] = [];
  for (const [name, check] of Object.entries(checks)) results.push({ name, ...(await attempt(check)) });
  return results;
}
