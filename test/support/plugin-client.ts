/** Stands in for the client around register.ts, with the sandbox's real files. The system tests use the client itself. */

import { existsSync, mkdirSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, realpath, rename, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { register } from "../../plugin/register.ts";
import { journalName } from "../../probes/journals/journal.ts";
import { FABLE } from "./scenarios.ts";

const matches = (matcher, value) =>
  Object.entries(matcher).every(([key, wanted]) => [wanted].flat().includes(value[key]));

const files = {
  exists: async (path) => existsSync(path),
  read: (path) => readFile(path, "utf8"),
  list: async (folder) => (await readdir(folder)).map((name) => ({ name })),
  rename,
  stat: async (path) => ({
    ...(await stat(path)),
    realPath: await realpath(path),
    isLink: (await lstat(path)).isSymbolicLink(),
  }),
  async write(path, content) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
    return { isSet: true };
  },
};

export class PluginClient {
  status?: string;
  logs = [];
  toasts = [];
  agents = [];
  private hooks = [];
  private timers = [];
  private $;

  constructor(box, { session = "s", guards = [], env = {} } = {}) {
    mkdirSync(box.state, { recursive: true });
    const variables = { ...box.env, ...env };
    const constant = (value) => async () => value;
    this.$ = {
      fs: files,
      process: { run: constant({ exitCode: 1, stdout: "" }) },
      env: { get: async (name) => variables[name], set: constant(undefined) },
      settings: { read: constant({}) },
      session: {
        id: constant(session),
        version: constant({ version: "2.1.358" }),
        cwd: constant(box.project),
        root: constant(box.project),
        turns: constant(0),
        model: constant(FABLE),
        usage: constant({}),
        surfaces: constant([]),
      },
      agent: { list: async () => this.agents },
      command: { register: constant(undefined) },
      clock: { after: (_, work) => this.timers.push(work) },
      ui: {
        log: (line) => this.logs.push(line),
        status: (line) => Object.assign(this, { status: line }),
        notify: constant(undefined),
        toast: (line) => this.toasts.push(line),
      },
    };
    const on = (event, ...rest) => {
      const entry = { event, hook: rest.at(-1), matcher: rest.length > 1 ? rest[0] : {} };
      this.hooks.push(entry);
      return { catch: (fallback) => Object.assign(entry, { fallback }) };
    };
    register(on, Object.fromEntries(guards.map((rule) => [`guard_${rule}`, true])));
  }

  hookFor(event, value = {}) {
    return this.hooks.find((it) => it.event === event && matches(it.matcher, value));
  }

  /** `core` is what the client itself does with the event. */
  emit(event, value = {}, core = async (it) => it, plugin = "engine") {
    const next = Object.assign(core, { origin: { plugin }, budget: { remainingMs: 10_000 } });
    return this.hookFor(event, value)?.hook(this.$, value, next) ?? next(value);
  }

  /** Runs the timers that are set, however long they are. */
  async tick() {
    await Promise.all(this.timers.splice(0).map((work) => work()));
  }

  /** Resolves to the permission check's outcome. `given` is what it would be without the plugin. */
  async bash(command, given = { decision: "allow" }) {
    const call = { tool: "Bash", tool_use_id: `toolu_${crypto.randomUUID()}`, command };
    let verdict;
    await this.emit("tool.call", call, async () => {
      verdict = await this.emit("tool.check", call, async () => given);
      return {};
    });
    return verdict;
  }

  async command(args = "") {
    return (await this.emit("command.run", { command: "swapwatch", args })).text;
  }
}

/** A plugin that is loaded into a process which has already journalled these entries. */
export async function reloadedPlugin(box, entries, options = {}) {
  const session = crypto.randomUUID();
  const lines = entries.map((entry) => `${JSON.stringify({ swapwatch: 1, source: "hook", session, ...entry })}\n`);
  box.write(`${box.state}/journals/${journalName(session, "hook", 1)}`, lines.join(""));
  const client = new PluginClient(box, { session, env: { SWAPWATCH_SESSION: session }, ...options });
  await client.emit("session.start");
  return client;
}
