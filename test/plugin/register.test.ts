import { readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { PluginClient, reloadedPlugin } from "../support/plugin-client.ts";
import { PluginSession } from "../support/plugin-session.ts";
import { jsonLines } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const DROP = 'psql -c "DROP TABLE orders"';

const journalOf = (box) =>
  readdirSync(join(box.state, "journals")).flatMap((name) => jsonLines(box.read(join(box.state, "journals", name))));

test("a guard turns an allowed call into a question, and never loosens a verdict", async ({ box }) => {
  const client = new PluginClient(box, { guards: ["destructive"] });
  expect(await client.bash(DROP)).toMatchObject({ decision: "ask", reason: expect.stringMatching(/^swapwatch: /) });
  expect(await client.bash(DROP, { decision: "deny" })).toEqual({ decision: "deny" });
  expect(await client.bash("ls", { decision: "ask" })).toEqual({ decision: "ask" });
  expect(await client.bash("ls")).toEqual({ decision: "allow" });
});

test("a check that runs out of time asks, but only with a guard on", async ({ box }) => {
  const timedOut = (guards) =>
    new PluginClient(box, { guards }).hookFor("tool.check").fallback({}, {}, async () => ({ decision: "allow" }));
  expect(await timedOut(["repeats"])).toMatchObject({ decision: "ask" });
  expect(await timedOut([])).toEqual({ decision: "allow" });
});

test("with no guard it hears none of the events that only guards need", ({ box }) => {
  const hears = (guards) => new PluginClient(box, { guards }).hookFor("classic.PreToolUse") !== undefined;
  expect([hears([]), hears(["repeats"]), hears(["switch"])]).toEqual([false, true, false]);
});

test("a call that changes something is on disk before it runs, and another plugin's own call is not", async ({
  box,
}) => {
  const client = new PluginClient(box);
  await client.emit("tool.call", { tool: "Bash", tool_use_id: "toolu_plugin_1", command: "./own" }, undefined, "other");
  await client.bash("./pay 42");
  expect(journalOf(box).flatMap(({ label }) => label ?? [])).toEqual(["./pay 42"]);
});

test("a response's chunks and result pass through unchanged", async ({ box }) => {
  const [chunks, result] = [[{ kind: "text", text: "Hello" }], { stopReason: "end_turn" }];
  async function* respond() {
    yield* chunks;
  }
  const step = { turnId: "t", index: 0, model: FABLE };
  const stream = new PluginClient(box).emit("turn.step", step, () => Object.assign(respond(), { result }));
  expect([await stream.next(), await stream.next()].map(({ value }) => value)).toEqual([chunks[0], result]);
});

test("a prompt after a fallback carries the note, after the context that it had", async ({ box }) => {
  const client = await reloadedPlugin(box, new PluginSession().prompt().request(FABLE).fallBack().end().entries);
  const { context } = await client.emit("prompt.submit", { text: "Go on", context: ["theirs"] });
  expect(context).toEqual(["theirs", expect.stringContaining("from Fable 5 to Opus 4.8")]);
});

test.for([
  ["a reload", undefined, "running"],
  ["a resume", {}, "ended"],
])("after %s, an extra agent is in its true state", async ([, env, state], { box }) => {
  const { entries } = new PluginSession().prompt().request(FABLE).launch("cost", FABLE).fallBack().launch("cost", OPUS);
  const client = await reloadedPlugin(box, entries, env && { env });
  expect(await client.command()).toMatch(new RegExp(`Agent "cost" \\w+: ${state}`));
});

test("a first install while agents run records no restart", async ({ box }) => {
  const client = new PluginClient(box);
  Object.assign(client, { agents: [{ id: "a1", status: "running" }] }).$.session.turns = async () => 3;
  await client.bash("./pay 42");
  expect(journalOf(box)[0]).toMatchObject({ event: "start", resumed: false });
});

test("a daemon that dies is said once and shown until it is back, and one that is stopped is not", async ({ box }) => {
  const client = new PluginClient(box);
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now());
  const alive = box.write(join(box.state, "daemon.alive"), "");
  const pass = async (seconds) => {
    for (let n = 0; n < seconds / 2; n++) {
      now.mockReturnValue(Date.now() + 2000);
      await client.tick();
    }
    return client.status;
  };
  await client.emit("session.start");
  expect(await pass(4)).toBeUndefined();
  expect(await pass(8)).toContain("the daemon has died or hangs");
  utimesSync(alive, new Date(Date.now()), new Date(Date.now()));
  expect(await pass(2)).toBeUndefined();

  // The machine sleeps for an hour.
  now.mockReturnValue(Date.now() + 3_600_000);
  expect(await pass(2)).toBeUndefined();
  rmSync(alive);
  expect(await pass(20)).toBeUndefined();
  expect(client.logs).toEqual([expect.stringContaining("No alerts reach")]);
});
