/** A throwaway home with an emptied environment, in which the built command runs. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";

export const REPOSITORY = resolve(import.meta.dirname, "../..");
export const BIN = join(REPOSITORY, "dist/swapwatch.js");
/** Goes before a command. Root reads any folder unless it gives up that right. */
export const UNPRIVILEGED =
  process.getuid() === 0 ? ["/usr/bin/setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];

/** Polls, ever less often, until `look` returns something truthy. The limit only ends a test that has already failed. */
export async function until(look, what = String(look), limitMs = 30_000) {
  const deadline = performance.now() + limitMs;
  for (let pauseMs = 20; performance.now() < deadline; pauseMs = Math.min(pauseMs * 1.2, 100)) {
    const found = await look();
    if (found) return found;
    await sleep(pauseMs);
  }
  throw new Error(`gave up waiting for ${typeof what === "function" ? what() : what}`);
}

export function jsonLines(text) {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function toLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

export class Sandbox {
  home = realpathSync(mkdtempSync(join(tmpdir(), "swapwatch-test-")));
  project = join(this.home, "shop");
  projects = join(this.home, ".claude/projects");
  state = join(this.home, ".local/state/swapwatch");
  env: Record<string, string> = {
    HOME: this.home,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    LANG: "C.UTF-8",
    TZ: "UTC",
    SHELL: "/bin/bash",
    // The fixtures are stamped long ago, and stand for live sessions.
    SWAPWATCH_HISTORY_AFTER_DAYS: "Infinity",
  };
  cleanUps: (() => unknown)[] = [];

  constructor() {
    mkdirSync(this.project);
  }

  /** Paths are relative to the home. */
  write(path, content, options?) {
    const file = resolve(this.home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, options);
    return file;
  }

  read(path) {
    const file = resolve(this.home, path);
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  }

  /** Appends to a file under Claude Code's projects folder. */
  append(path, content) {
    const file = resolve(this.projects, path);
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, content);
    return file;
  }

  /** Writes a made-up session, or any files by path, into the projects folder. */
  add(session) {
    for (const [path, text] of Object.entries(session.files ?? session)) this.append(path, text);
    return session;
  }

  settings(settings) {
    return this.write(".config/swapwatch/config.json", JSON.stringify(settings));
  }

  /** Starts any program. `stdout` and `stderr` on the result grow as it prints. */
  spawn(program, args, { env = {}, cwd = this.project, ...options }: Record<string, unknown> = {}) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, ...options });
    const running = { child, stdout: "", stderr: "", exited: once(child, "close").then(([code]) => code) };
    for (const stream of ["stdout", "stderr"]) {
      child[stream]?.setEncoding("utf8").on("data", (text) => {
        running[stream] += text;
      });
    }
    child.stdin?.on("error", () => {});
    this.cleanUps.push(() => child.kill("SIGKILL") && once(child, "exit"));
    return running;
  }

  async exec(program, args, { input = "", ...options }: Record<string, unknown> = {}) {
    const running = this.spawn(program, args, options);
    running.child.stdin.end(input);
    const code = await running.exited;
    return { code, stdout: running.stdout, stderr: running.stderr };
  }

  /** Runs swapwatch to its end. */
  run(args, options?) {
    return this.exec(process.execPath, [BIN, ...args], options);
  }

  async json(args, options?) {
    const { stdout, stderr } = await this.run([...args, "--json"], options);
    if (!stdout) throw new Error(`swapwatch ${args.join(" ")} printed nothing: ${stderr}`);
    return JSON.parse(stdout);
  }

  /** Starts the daemon, and resolves once it is watching. `command` can wrap it, as in a shell with limits. */
  async startDaemon(
    args = ["--no-desktop"],
    { command = [process.execPath, BIN], ...options }: Record<string, unknown> = {},
  ) {
    const running = this.spawn(command[0], [...command.slice(1), "start", "--port", "0", ...args], options);
    const address = await until(() => {
      if (running.child.exitCode !== null) throw new Error(`the daemon exited: ${running.stderr}`);
      const written = JSON.parse(this.read(join(this.state, "daemon.json")) || "{}");
      return written.pid === running.child.pid && written;
    });
    const url = `http://127.0.0.1:${address.port}`;
    const headers = { authorization: `Bearer ${address.token}` };
    const status = async () => (await fetch(`${url}/api/status`, { headers })).json();
    return Object.assign(running, {
      ...address,
      url,
      headers,
      status,
      /** Resolves when this many files have been read to their end. */
      hasRead: (files) => until(() => status().then((now) => now.files >= files && now.backlog === 0)),
      stop: (signal = "SIGTERM") => running.child.kill(signal) && running.exited,
      /** The websocket's alerts, in an array that grows. */
      listen: async (query = "?since=0") => {
        const socket = new WebSocket(`ws://127.0.0.1:${address.port}/alerts${query}`, { headers });
        const alerts = [];
        socket.on("message", (message) => alerts.push(JSON.parse(String(message)))).on("error", () => {});
        this.cleanUps.push(() => socket.terminate());
        await once(socket, "open");
        return alerts;
      },
    });
  }

  async dispose() {
    for (const cleanUp of this.cleanUps.reverse()) await cleanUp();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
