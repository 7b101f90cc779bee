/** Checks of swapwatch's own side: the daemon, its service, and what they need from the machine. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { OUT_OF_WATCHES } from "../../daemon/ingest/watcher.ts";
import type { DaemonStatus } from "../../daemon/status.ts";
import { MACOS_PERMISSION } from "../../notifier/sinks/desktop.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { codeOf } from "../../probes/util/errors.ts";
import { plural, withCommas } from "../../probes/util/text.ts";
import { VERSION } from "../../probes/version.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { isUnwatched, type WalkOptions, walkTree } from "../../store/files/walk.ts";
import { sqliteVersion } from "../../store/sql/binding.ts";
import { type CheckResult, fail, ok, warn } from "./check.ts";
import type { Installation } from "./commands.ts";
import { isLauncherCurrent } from "./launcher.ts";
import { findProgram } from "./programs.ts";
import { predatesPackage, type Service } from "./service.ts";

export function checkDaemon(daemon: DaemonStatus | undefined, installation: Installation): CheckResult {
  if (!daemon) return fail("not running", 'Run "swapwatch install" for a service, or "swapwatch start".');
  if (daemon.storeTrouble)
    return fail(`cannot write the store: ${daemon.storeTrouble}`, "It catches up once that is fixed.");
  if (daemon.settingsTrouble)
    return warn(
      `it keeps the last good settings: ${daemon.settingsTrouble}`,
      "It takes the new ones once they are mended.",
    );
  const restart = 'Restart it; "swapwatch install" restarts the service.';
  if (daemon.version !== VERSION) return warn(`version ${daemon.version} is running, not ${VERSION}`, restart);
  if (predatesPackage(daemon, installation)) return warn("it started before swapwatch was upgraded", restart);
  return ok(`process ${daemon.pid}, port ${daemon.port}, ${plural(daemon.files, "file")} read`);
}

export function checkService(service: Service): CheckResult {
  const { file, manager, log } = service;
  if (!service.hasManager())
    return warn(`${manager} runs no services for this user`, 'Have your session or supervisor run "swapwatch start".');
  if (!existsSync(file))
    return warn("not installed, so nothing starts the daemon at login", 'Run "swapwatch install".');
  if (!service.isRunning())
    return fail("installed, but not running", `See why in ${log}, then run "swapwatch install".`);
  if (readOrEmpty(file) === service.content()) return ok(`running, from ${file}`);
  return warn(`${file} is not what this copy of swapwatch would write`, 'Run "swapwatch install" to replace it.');
}

export function checkNode(installation: Installation): CheckResult {
  const { launcher, node } = installation;
  if (!existsSync(launcher) || isLauncherCurrent(installation)) return ok(node);
  return warn(`${launcher} was written for another Node than ${node}`, 'Run "swapwatch install".');
}

export function checkDesktop(daemon: DaemonStatus | undefined, wanted: boolean): CheckResult {
  const sink = daemon?.sinks.find(({ name }) => name === "desktop");
  if (!wanted || (daemon && !sink)) return ok("turned off");
  const isMac = process.platform === "darwin";
  const program = isMac ? "osascript" : "notify-send";
  const turnOff = 'or set "desktop": false in the settings.';
  if (!findProgram(program)) return fail(`${program} is not installed`, `Install libnotify-bin, ${turnOff}`);
  if (sink?.error) return fail(sink.error, isMac ? MACOS_PERMISSION : `Start a notification service, ${turnOff}`);
  const { DBUS_SESSION_BUS_ADDRESS, XDG_RUNTIME_DIR, DISPLAY } = process.env;
  const hasBus = DBUS_SESSION_BUS_ADDRESS || DISPLAY || (XDG_RUNTIME_DIR && existsSync(join(XDG_RUNTIME_DIR, "bus")));
  if (program === "notify-send" && !hasBus)
    return warn("there is no session bus here", `Run the daemon in a desktop session, ${turnOff}`);
  return ok(`${program} is installed; "swapwatch notify --test" tries it${isMac ? `. ${MACOS_PERMISSION}` : ""}`);
}

export function checkSqlite(): CheckResult {
  return ok(`SQLite ${sqliteVersion()} loads in Node ${process.versions.node}`);
}

function surveyFolders(roots: readonly string[]): { folders: number; forbidden: string[] } {
  const forbidden: string[] = [];
  const options: WalkOptions = {
    skip: (path, entry) => !entry.isDirectory() || isUnwatched(path),
    onError: (path, error) => /EACCES|EPERM/.test(codeOf(error)) && forbidden.push(path),
  };
  return { folders: sumOf(roots, (root) => [...walkTree(root, options)].length), forbidden };
}

/** The daemon takes one watch for each folder, out of a limit that it shares with editors and build tools. */
export function checkWatches(roots: readonly string[], trouble: string | null | undefined, limit: number): CheckResult {
  const raise =
    'Raise the limits: "sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=1024".';
  const { folders, forbidden } = surveyFolders(roots);
  if (forbidden.length > 0) {
    const others = forbidden.length > 1 ? `, nor ${plural(forbidden.length - 1, "other folder")}` : "";
    return fail(
      `no permission to read ${forbidden[0]}${others}, so sessions there are missed`,
      "Give your user read access, with chmod or chown.",
    );
  }
  if (trouble) {
    const fix = trouble === OUT_OF_WATCHES ? raise : "Restart the daemon once that is mended.";
    return fail(`the watcher is not working, so alerts wait for a sweep: ${trouble}`, fix);
  }
  if (!limit) return ok("no limit applies here");
  const detail = `${plural(folders, "folder")} to watch, of ${withCommas(limit)} allowed`;
  return folders > limit ? fail(detail, raise) : folders > limit / 2 ? warn(detail, raise) : ok(detail);
}
