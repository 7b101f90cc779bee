/**
 * The module that Claude Code loads into its own process. It has no Node. The client reads this source before it runs
 * it, so event names and each use of `$` are spelled out here, and nowhere else. Each event that a hook hears costs the
 * client a round trip, so the matchers are as narrow as they can be.
 */

import type { Verdict } from "../probes/guard/question.ts";
import type { Json } from "../probes/util/json.ts";
import type { Client, On } from "./client-api.ts";
import { asksAboutCalls, name, object, Pane, Plugin, readPluginOptions, runCommand, text, UNDECIDED } from "./core.ts";
import type { Host } from "./host.ts";

const PROGRAM_TIMEOUT_MS = 5000;
const TOAST_MS = 10_000;

function hostOf($: Client, timeLeft = (): number => 0, signal?: AbortSignal): Host {
  return {
    timeLeft,
    isAborted: () => signal?.aborted === true,
    exists: (path) => $.fs.exists(path),
    read: (path) => $.fs.read(path),
    size: async (path) => (await $.fs.stat(path, {})).size,
    write: (path, content) => $.fs.write(path, content),
    rename: async (from, to) => $.fs.rename(from, to),
    createIfAbsent: (path) => $.fs.write(path, "", { ifVersion: 0 }),
    clientVersion: async () => (await $.session.version()).version,
    realPath: async (path) => (await $.fs.stat(path, { resolve: true })).realPath,
    modifiedAt: async (path) => (await $.fs.stat(path, {})).mtimeMs,
    isLink: async (path) => (await $.fs.stat(path, {}).catch(() => undefined))?.isLink === true,
    list: async (folder) => (await $.fs.list(folder)).map((entry) => entry.name),
    cwd: () => $.session.cwd(),
    run: (argv) => $.process.run(argv, { timeoutMs: PROGRAM_TIMEOUT_MS }),
    environment: async () => ({
      HOME: (await $.env.get("HOME")) ?? (await $.env.get("USERPROFILE")),
      TMPDIR: await $.env.get("TMPDIR"),
      KUBECONFIG: await $.env.get("KUBECONFIG"),
      AWS_PROFILE: await $.env.get("AWS_PROFILE"),
      XDG_STATE_HOME: await $.env.get("XDG_STATE_HOME"),
      XDG_CONFIG_HOME: await $.env.get("XDG_CONFIG_HOME"),
      CLAUDE_CODE_SESSION_KIND: await $.env.get("CLAUDE_CODE_SESSION_KIND"),
      CLAUDE_CONFIG_DIR: await $.env.get("CLAUDE_CONFIG_DIR"),
      SWAPWATCH_SESSION: await $.env.get("SWAPWATCH_SESSION"),
    }),
    nameSessionToShell: (session) => $.env.set("SWAPWATCH_SESSION", session),
    window: async () => object((await $.session.usage()).context).window,
    clientSettings: () => $.settings.read(),
    flagSettings: () => $.settings.read({ source: "flag" }),
    sessionId: () => $.session.id(),
    folder: () => $.session.root(),
    prompts: () => $.session.turns(),
    model: () => $.session.model(),
    agents: () => $.agent.list(),
    callTool: (call) => $.tool.call(call),
    abortTurn: (turnId) => $.turn.abort({ turnId }),
    tellAgent: (agentId, note) =>
      $.session.append({ agentId, message: { type: "user", content: [{ type: "text", text: note }] } }),
    after: (milliseconds, work) => $.clock.after(milliseconds, work),
    log: (line) => $.ui.log(line),
    toast: (line) => $.ui.toast(line, { timeoutMs: TOAST_MS }),
    status: (line) => $.ui.status(line),
    notify: (title, body) => $.ui.notify(body, { title }),
    ask: (question, options) => $.ui.ask(question, { options, header: "swapwatch" }),
    fillPrompt: (typed) => $.prompt.fill({ text: typed, mode: "append" }),
    copy: (content) => $.ui.copy({ text: content }),
    hasScreen: async () => (await $.session.surfaces()).length > 0,
    openPane: (rows) => $.ui.open({ id: "swapwatch", title: "swapwatch", focus: true, closeOnEscape: true, rows }),
    redraw: () => $.ui.invalidate("ui.render"),
  };
}

function withContext(value: Json, notes: readonly string[] = []): Json {
  const given = Array.isArray(value.context) ? value.context : [];
  return notes.length > 0 ? { ...value, context: [...given, ...notes] } : value;
}

function withObjection(verdict: Json, objection: Verdict | undefined): Json {
  return objection && verdict.decision !== "deny" ? { ...verdict, ...objection } : verdict;
}

export function register(on: On, values: Json): void {
  const options = readPluginOptions(values);
  const plugin = new Plugin(options);
  const pane = new Pane();

  on("session.start", async ($, e, next) => {
    await plugin.handle(hostOf($), "add /swapwatch", () =>
      $.command.register({
        name: "swapwatch",
        description: "Show model switches, extra agents and repeated calls, and deal with them",
        argumentHint: "[stop|keep [ID] | ack | undo | handover]",
        immediate: true,
      }),
    );
    return next(e);
  });

  on("session.end", async ($, e, next) => {
    await plugin.endSession(hostOf($), e.reason);
    return next(e);
  });

  // A headless run prints a blocked SessionEnd on stderr, and no other word of a plugin's in text or json output.
  on("classic.SessionEnd", async ($, e, next) => {
    const [host, result] = [hostOf($), await next(e)];
    const recap = await plugin.handle(host, "sum up the run", (it) => it.recap(host));
    return recap ? { ...result, block: recap } : result;
  });

  on("prompt.submit", async ($, e, next) => {
    const host = hostOf($);
    await plugin.followSession(host);
    const notes = await plugin.handle(host, "follow a prompt", (it) => it.prompt(e));
    return next(withContext(e, notes));
  });

  on("skill.prompt", async ($, e, next) => {
    await plugin.handle(hostOf($), "follow a skill", (it) => it.skill(e));
    return next(e);
  });

  on("turn.start", async ($, e, next) => {
    const host = hostOf($);
    await plugin.handle(host, "follow a turn", (it) => it.turnStart(host, e));
    return next(e);
  });

  on("turn.complete", async ($, e, next) => {
    const host = hostOf($);
    const stop = await plugin.handle(host, "follow a turn", (it) => it.turnEnd(host, e));
    const result = await next(e);
    return stop ? { ...result, text: stop } : result;
  });

  on("turn.step", async function* ($, e, next) {
    const host = hostOf($, () => next.budget.remainingMs);
    // An answer of our own would be recorded as the model's, so a held request yields nothing.
    if (!(await plugin.request(host, e)))
      return { turnId: e.turnId, index: e.index, answer: "", toolUses: [], stopReason: null, usage: null };
    const thread = plugin.current?.recorder.thread(name(e.agentId));
    const stream = next(e);
    for await (const chunk of stream) {
      thread?.chunk(chunk);
      yield chunk;
    }
    const result = await stream.result;
    await plugin.handle(host, "follow a response", (it) => it.response(e, result));
    return result;
  });

  const followRow = async (host: Host, e: Json): Promise<Json> => {
    await plugin.handle(host, "follow the conversation", (it) => it.row(e));
    return e;
  };
  on("session.append", { door: ["response", "notice", "command", "delivery", "compaction"] }, async ($, e, next) =>
    next(await followRow(hostOf($), e)),
  );
  on("session.append", { door: "attachment", message: { name: /^plan_mode/ } }, async ($, e, next) =>
    next(await followRow(hostOf($), e)),
  );

  on("tool.call", async ($, e, next) => {
    // A plugin's own call is no part of the conversation. The calls of an agent that it started have its origin too.
    if (next.origin.plugin !== "engine" && text(e.tool_use_id)?.startsWith("toolu_plugin_")) return next(e);
    const host = hostOf($, () => next.budget.remainingMs, next.signal);
    const stop = await plugin.call(host, e);
    const outcome = stop ? { deny: `swapwatch: ${stop}` } : await next(e);
    const notes = await plugin.handle(host, "follow a result", (it) => it.result(host, e, outcome));
    return withContext(outcome, notes);
  });

  // Auto mode may answer a question from `tool.check`, or leave its reason out, but not one from here.
  if (asksAboutCalls(options))
    on("classic.PreToolUse", async ($, e, next) => {
      const [verdict, objection] = await Promise.all([next(e), plugin.objectionTo(hostOf($), e.tool_use_id)]);
      const { allow: _allow, ...rest } = verdict;
      return objection && verdict.deny === undefined ? { ...rest, [objection.decision]: objection.reason } : verdict;
    });

  // `tool.run` would tell when a call starts, but 2.1.300 does not load a plugin that names it.
  on("tool.check", async ($, e, next) => {
    const host = hostOf($, () => 0, next.signal);
    plugin.current?.calls.checking(e.tool_use_id);
    const [verdict, objection] = await Promise.all([next(e), plugin.objectionTo(host, e.tool_use_id)]);
    await plugin.current?.calls.checked(host, e.tool_use_id, !objection && verdict.decision === "allow");
    return withObjection(verdict, objection);
    // The client skips a hook that runs out of time, and would let the call through.
  }).catch(async (_, e, next) => withObjection(await next(e), asksAboutCalls(options) ? UNDECIDED : undefined));

  on("agent.spawn", async ($, e, next) => {
    const result = await next(e);
    await plugin.handle(hostOf($), "follow an agent", (it) => it.spawned(e, result));
    return result;
  });

  // Each by its name, so that the plugin takes no part in the others.
  const followClassic = async (host: Host, e: Json): Promise<Json> => {
    if (e.session_id !== plugin.current?.recorder.id) await plugin.followSession(host);
    await plugin.handle(host, "follow a hook's event", (it) => it.classic(e));
    return e;
  };
  on("classic.UserPromptSubmit", async ($, e, next) => next(await followClassic(hostOf($), e)));
  if (options.guards.includes("destructive"))
    on("classic.PostToolBatch", { permission_mode: "bypassPermissions" }, async ($, e, next) =>
      next(await followClassic(hostOf($), e)),
    );
  on("classic.PostModelSwitch", async ($, e, next) => next(await followClassic(hostOf($), e)));
  on("classic.Notification", async ($, e, next) => next(await followClassic(hostOf($), e)));
  on("classic.InstructionsLoaded", async ($, e, next) => next(await followClassic(hostOf($), e)));

  on("command.run", { command: "swapwatch" }, async ($, e) => {
    const host = hostOf($);
    await plugin.followSession(host);
    const lines = await plugin.handle(host, "run /swapwatch", (it) => runCommand(host, it, pane, text(e.args) ?? ""));
    return lines?.length === 0
      ? {}
      : { text: lines?.join("\n") ?? 'It is not at work here; "swapwatch doctor" says why.' };
  });

  on("ui.render", { component: "Pane", requestId: "swapwatch" }, async ($, e, next) => {
    const [host, elements] = [hostOf($), $.ui.resolve(e)];
    return (await plugin.handle(host, "draw /swapwatch", (it) => pane.draw(host, it, elements))) ?? next(e);
  });
}
