/** The daemon or the proxy as a service of the user's: a systemd unit, or a launchd agent on macOS. */

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { askDaemon, type DaemonStatus } from "../../daemon/status.ts";
import { UserError } from "../../probes/util/errors.ts";
import { pause } from "../../store/files/wait.ts";
import { statIfPresent } from "../../store/files/walk.ts";
import { type Paths, serviceLogPath } from "../../store/paths.ts";
import { isUnlocked } from "../../store/sql/lock.ts";
import type { Installation } from "./commands.ts";
import { runProgram } from "./programs.ts";
import { serviceEnvironment } from "./service-environment.ts";
import { type Launch, launchdAgent, systemdUnit } from "./service-files.ts";

export interface Service {
  runs: "daemon" | "proxy";
  manager: "systemd" | "launchd";
  file: string;
  content(): string;
  /** The unit that holds its port. */
  socket?: { file: string; content(): string };
  /** The names of those that it takes from this shell. */
  variables: string[];
  /** Where to read why it stopped. */
  log: string;
  hasManager(): boolean;
  isRunning(): boolean;
  /** Now, and at each login. */
  start(): void;
  /** Whether it runs or not. */
  stop(): void;
  /** After its file is removed. */
  forget(): void;
}

const RETRY_MS = 250;
/** launchd gives a job 20 s to end, and refuses a new one for some seconds more. */
const LAUNCHD_MS = { unload: 25_000, load: 15_000 };
/** `migration`: the daemon holds the store, and may be converting a large one. */
const START_MS = { process: 3000, answer: 20_000, migration: 600_000 };

function holdsWithin(limitMs: number, condition: () => boolean): boolean {
  for (const deadline = performance.now() + limitMs; !condition(); pause(RETRY_MS)) {
    if (performance.now() >= deadline) return false;
  }
  return true;
}

function control(argv: string[], log: string, retryForMs = 0): void {
  let reason = "";
  const attempt = (): boolean => {
    const result = runProgram(argv);
    reason = result.reason;
    return result.ok;
  };
  if (!holdsWithin(retryForMs, attempt))
    throw new UserError(`"${argv.join(" ")}" failed (${reason}); see ${log}, and try again.`, 1);
}

function launchd(runs: Service["runs"], paths: Paths, launch: Launch): Omit<Service, "variables" | "runs"> {
  const label = `dev.swapwatch.${runs}`;
  const file = join(paths.home, "Library/LaunchAgents", `${label}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  const [target, log] = [`${domain}/${label}`, serviceLogPath(paths.state, runs)];
  const print = () => runProgram(["launchctl", "print", target]);
  return {
    manager: "launchd",
    file,
    content: () => launchdAgent(label, launch, log),
    log,
    hasManager: () => runProgram(["launchctl", "print-disabled", domain]).ok,
    // `print` succeeds for any job that is loaded, even one that has exited.
    isRunning: () => /^\s*state = running$/m.test(print().output),
    start: () => control(["launchctl", "bootstrap", domain, file], log, LAUNCHD_MS.load),
    stop() {
      if (!print().ok) return;
      // It may report a failure while the job is still ending.
      const { ok, reason } = runProgram(["launchctl", "bootout", target]);
      if (!holdsWithin(LAUNCHD_MS.unload, () => !print().ok))
        throw new UserError(`launchd has not unloaded ${target}${ok ? "" : ` (${reason})`}; try again.`, 1);
    },
    forget() {},
  };
}

function systemd(
  runs: Service["runs"],
  paths: Paths,
  launch: Launch,
  units: string,
): Omit<Service, "variables" | "runs"> {
  const [name, hasSocket] = runs === "proxy" ? ["swapwatch-proxy", true] : ["swapwatch", false];
  const [unit, log] = [`${name}.${hasSocket ? "socket" : "service"}`, `journalctl --user -u ${name}`];
  const installed = (file: string): string => join(dirname(dirname(paths.settings)), "systemd/user", file);
  const shipped = (file: string): string => readFileSync(join(units, file), "utf8");
  const systemctl = (...args: string[]): string[] => ["systemctl", "--user", ...args];
  const reload = (): void => control(systemctl("daemon-reload"), log);
  return {
    manager: "systemd",
    file: installed(`${name}.service`),
    content: () => systemdUnit(shipped(`${name}.service`), launch),
    socket: hasSocket ? { file: installed(unit), content: () => shipped(unit) } : undefined,
    log,
    hasManager: () => runProgram(systemctl("show-environment")).ok,
    isRunning: () => runProgram(systemctl("is-active", "--quiet", unit)).ok,
    start() {
      // A unit that has reached its start limit refuses to start until this.
      runProgram(systemctl("reset-failed", unit));
      reload();
      control(systemctl("enable", "--now", unit), log);
    },
    stop: () => control(systemctl("disable", "--now", unit), log),
    forget: reload,
  };
}

function describeService(
  runs: Service["runs"],
  paths: Paths,
  { launcher, cli, units }: Installation,
  given: Launch,
  platform: string,
): Service {
  const manager = platform === "darwin" ? "launchd" : "systemd";
  const launch = { argv: [launcher, cli, ...given.argv], env: { ...given.env, SWAPWATCH_SERVICE: manager } };
  const service = manager === "launchd" ? launchd(runs, paths, launch) : systemd(runs, paths, launch, units);
  return { ...service, runs, variables: Object.keys(given.env) };
}

export function findService(paths: Paths, installation: Installation, platform = process.platform): Service {
  return describeService(
    "daemon",
    paths,
    installation,
    { argv: ["start"], env: serviceEnvironment(process.env) },
    platform,
  );
}

export function findProxyService(
  paths: Paths,
  installation: Installation,
  flags: string[],
  env: NodeJS.ProcessEnv,
  platform = process.platform,
): Service {
  return describeService(
    "proxy",
    paths,
    installation,
    { argv: ["proxy", ...flags], env: serviceEnvironment(env) },
    platform,
  );
}

/** The version's number does not change with every build, but the file's time does. */
export function predatesPackage({ startedAt }: DaemonStatus, { cli }: Installation): boolean {
  return Date.parse(startedAt) < (statIfPresent(cli)?.ctimeMs ?? 0);
}

/** A manager reports success as soon as the process exists, which says nothing of the daemon. */
export async function awaitDaemon(service: Service, state: string): Promise<void> {
  const began = performance.now();
  while (!(await askDaemon(state).catch(() => undefined))) {
    const waited = performance.now() - began;
    const hasEnded = waited > START_MS.process && !service.isRunning();
    if (hasEnded || waited > START_MS[isUnlocked(state) ? "answer" : "migration"])
      throw new UserError(
        `The service is set up, but the daemon ${hasEnded ? "has exited" : "does not answer"}; see why in ${service.log}, or run "swapwatch start", and then "swapwatch install" again.`,
        1,
      );
    await sleep(RETRY_MS);
  }
}
