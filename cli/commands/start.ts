import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { Logger } from "pino";
import { runDaemon } from "../../daemon/daemon.ts";
import { boundServiceLog, createLog } from "../../daemon/log.ts";
import { configuredSinks } from "../../daemon/sinks.ts";
import type { DaemonStatus } from "../../daemon/status.ts";
import { upgradeSignal } from "../../daemon/upgrade.ts";
import { terminalSink } from "../../notifier/sinks/terminal.ts";
import { UserError } from "../../probes/util/errors.ts";
import { findPaths, serviceLogPath } from "../../store/paths.ts";
import { SettingsReader } from "../../store/settings/last-good.ts";
import { usableSettings } from "../../store/settings/settings.ts";
import { sqliteVersion } from "../../store/sql/binding.ts";
import { examples, repeated, wholeNumber } from "../options.ts";
import { note, printLines, progressLine } from "../output.ts";
import { shortPath, wordReading } from "../render/format.ts";
import { stopSignal } from "../signals.ts";

interface StartOptions {
  watch?: string[];
  port?: number;
  desktop: boolean;
  json?: boolean;
  check?: boolean;
}

/** EX_TEMPFAIL. Both service managers restart after it. */
const RESTART_EXIT_CODE = 75;

const LOG_PROGRESS_MS = 5000;

/** A service has no terminal, so there it goes to the log. */
async function showProgress(status: () => DaemonStatus, caughtUp: Promise<void>, log: Logger): Promise<void> {
  const progress = progressLine();
  const timer = process.stderr.isTTY
    ? setInterval(() => progress.update(wordReading(status())), 250)
    : setInterval(() => log.info(`${wordReading(status())}.`), LOG_PROGRESS_MS);
  timer.unref();
  await caughtUp;
  clearInterval(timer);
  progress.clear();
}

async function serve(options: StartOptions, signal: AbortSignal): Promise<void> {
  const paths = findPaths();
  // A daemon that fails at each start writes past its own log.
  boundServiceLog(serviceLogPath(paths.state));
  const reader = new SettingsReader(paths);
  const load = async () => {
    const given = await usableSettings(paths, reader);
    return { ...given, port: options.port ?? given.port, watch: [...(given.watch ?? []), ...(options.watch ?? [])] };
  };
  const settings = await load();
  if (options.check && settings.fault) throw new UserError(settings.fault);
  if (options.check) return printLines([`The settings are valid, and SQLite ${sqliteVersion()} loads.`]);
  const log = createLog(serviceLogPath(paths.state));
  // A closed stdout is one dead sink, which `status` shows. The others go on.
  process.stdout.on("error", () => {});
  const terminal = terminalSink(process.stdout, options.json ?? false);
  await runDaemon({
    paths,
    settings,
    reloadSettings: load,
    sinksFor: async (given) => [terminal, ...(await configuredSinks(given, options.desktop, (it) => log.warn(it)))],
    log,
    signal,
    onReady(status, caughtUp) {
      const { roots, port } = status();
      const present = roots.filter((root) => root !== paths.journals && existsSync(root)).map(shortPath);
      const watching =
        present.length > 0 ? `Watching ${present.join(", ")}` : `Waiting for ${shortPath(roots[0] ?? "")} to appear`;
      log.info({ roots, port }, `${watching}. Listening on 127.0.0.1:${port}; "swapwatch open" shows the dashboard.`);
      for (const folder of settings.watch.filter((it) => !existsSync(it)))
        log.warn(`${folder} does not exist; it is watched once it does.`);
      void showProgress(status, caughtUp, log);
    },
  });
  log.info("Stopped.");
}

async function start(options: StartOptions): Promise<void> {
  const { SWAPWATCH_SERVICE: manager, SWAPWATCH_LAUNCHER: launcher } = process.env;
  const upgraded = manager && launcher ? upgradeSignal(launcher, process.argv[1] ?? "") : undefined;
  const stopped = stopSignal();
  try {
    await serve(options, upgraded ? AbortSignal.any([stopped, upgraded]) : stopped);
  } catch (error) {
    // launchd restarts after any exit but 0, and no restart mends the settings.
    if (manager !== "launchd" || options.check || !(error instanceof UserError) || error.exitCode !== 2) throw error;
    note(`${error.message} The service stays stopped until "swapwatch install" or the next login.`);
  }
  if (upgraded?.aborted) {
    note("swapwatch was upgraded, so the service restarts.");
    process.exitCode = RESTART_EXIT_CODE;
  }
  // Output that nobody reads would keep the process alive.
  if (process.stdout.writableLength > 0) process.exit();
}

export function define(command: Command): void {
  command
    .option("--watch <dir>", "watch this folder too (repeatable)", repeated)
    .option("--port <n>", "listen on this port; 0 picks a free one", wholeNumber(65535))
    .option("--no-desktop", "show no desktop notifications")
    .option("--json", "print each alert as a line of JSON")
    .option("--check", "only check that the settings and SQLite load")
    .addHelpText("after", examples("start", "start --watch ~/runs --no-desktop --json"))
    .action(start);
}
