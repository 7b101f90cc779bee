import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { HookedSession } from "../../support/hooks.ts";
import { until } from "../../support/sandbox.ts";
import { FABLE, OPUS, SONNET } from "../../support/scenarios.ts";
import { test } from "../../support/test.ts";
import { review, toolUse } from "../../support/transcript.ts";

const findingsIn = async (box) =>
  (await box.json(["scan", box.projects, join(box.state, "journals")])).sessions[0].findings;

test("a journal is private, and holds no prompt, output or secret", async ({ box }) => {
  const session = new HookedSession(box);
  await session.prompt("the merger with Initech");
  const curl = toolUse("Bash", { command: "curl -H 'Authorization: Bearer abcdef123456' localhost" });
  await session.run(curl, { tool_response: { stdout: "quarterly figures" } });
  await session.run(review("tables", { prompt: "Study the Initech ledger" }));

  expect(session.journal.map(({ event }) => event)).toEqual(["prompt", "call", "ran", "call", "ran"]);
  expect(JSON.stringify(session.journal)).not.toMatch(/Initech|abcdef123456|quarterly/i);
  const paths = [box.state, ...readdirSync(box.state, { recursive: true }).map((name) => join(box.state, name))];
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("hooks that run side by side each leave a whole line", async ({ box }) => {
  const session = new HookedSession(box);
  const uses = Array.from({ length: 12 }, (_, index) => review(`part ${index}`));
  await Promise.all(uses.map((use) => session.issue(use)));
  expect(session.journal.map(({ id }) => id).sort()).toEqual(uses.map(({ id }) => id));
});

test("a malformed or huge payload is noted, and the hook ends quietly", async ({ box }) => {
  const session = new HookedSession(box, ["repeats", "destructive"]);
  for (const input of ["", "[]", "\0\u00ff", `{"session_id":"${session.id}","hook_event_na`])
    expect(await session.send(input)).toBeUndefined();
  expect(await session.fire("PostToolUse", { tool_response: "x".repeat(40_000_000) })).toBeUndefined();
  expect(session.journal.map(({ reason }) => reason)).toEqual([
    "a hook's payload was malformed",
    "a hook's payload was too large to read",
  ]);
  await (await box.startDaemon()).hasRead(2);
  const { problems } = await box.json(["status"]);
  expect(problems.map(({ reason }) => reason)).toContain("a hook's payload was too large to read");
});

test("fields of the wrong type, and events that are not ours, harm nothing", async ({ box }) => {
  const session = new HookedSession(box, ["repeats", "destructive"]);
  const odd = { tool_name: 7, tool_input: "x", tool_calls: {}, prompt: null, transcript_path: box.home };
  for (const event of ["PreToolUse", "PostToolBatch", "UserPromptSubmit", "PostModelSwitch", "Tomorrow"])
    expect(await session.fire(event, odd)).toBeUndefined();
  expect(session.journal.map(({ event }) => event)).toEqual(["batch", "prompt"]);
});

test("a session's id cannot steer the journal out of its folder", async ({ box }) => {
  await new HookedSession(box).fire("SessionEnd", { session_id: "../../escape" });
  expect(readdirSync(join(box.state, "journals"))).toEqual(["______escape.hook.jsonl"]);
});

test("the destructive guard still asks when nothing can be written", async ({ box }) => {
  box.write(".local/state", "a file where the folder should be");
  const answer = await new HookedSession(box, ["destructive"]).issue(toolUse("Bash", { command: "rm -rf data" }));
  expect(answer.permissionDecision).toBe("ask");
});

test("a compiled copy that is cut short or another build's is replaced", async ({ box }) => {
  const session = new HookedSession(box);
  const cache = join(box.state, "hook.cache");
  await session.prompt();
  const stamp = box.read(cache).split("\n")[0];
  for (const damaged of [`${stamp}\nshort`, "another build"]) {
    box.write(cache, damaged);
    await session.prompt();
    expect(statSync(cache).size).toBeGreaterThan(10_000);
  }
  const { ino } = statSync(cache);
  await session.prompt();
  expect([statSync(cache).ino, session.journal.length]).toEqual([ino, 4]);
});

test("a pick that only a hook saw is the operator's", async ({ box }) => {
  const session = new HookedSession(box);
  session.record((it) => it.turn(FABLE));
  await session.switchModel(FABLE, OPUS, "picker");
  await session.prompt();
  session.record((it) => it.turn(OPUS));
  expect(await findingsIn(box)).toMatchObject([{ kind: "model-switch", cause: "manual", severity: "info" }]);
});

test("an automatic switch stays info until a record backs it, and stays one finding", async ({ box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const session = new HookedSession(box);
  session.record((it) => it.turn(FABLE).prompt());
  await session.switchModel();
  await until(() => alerts.length === 1);
  session.record((it) => it.fallback().reply(OPUS));
  await until(() => alerts.length === 2);
  expect(alerts).toMatchObject([
    { change: "raised", finding: { severity: "info", to: OPUS } },
    { change: "updated", finding: { id: alerts[0].finding.id, severity: "warning", cause: "refusal" } },
  ]);
});

test("opusplan's switch is never a warning", async ({ box }) => {
  const session = new HookedSession(box);
  session.record((it) => it.turn(SONNET));
  await session.switchModel(SONNET, OPUS);
  session.record((it) => it.prompt("Plan it", { permissionMode: "plan" }).reply(OPUS));
  expect(await findingsIn(box)).toMatchObject([{ cause: "plan-mode", severity: "info" }]);
});

test("a session that is paused at a refusal alerts, and other notifications do not", async ({ box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const session = new HookedSession(box);
  await session.prompt();
  session.record((it) => it.prompt().retry());
  await session.fire("Notification", { message: "Claude needs your permission to use Bash" });
  await session.fire("Notification", { message: "Session paused" });
  await until(() => alerts.length > 0);
  expect(alerts).toMatchObject([{ finding: { kind: "refusal", severity: "warning", outcome: "paused" } }]);
  expect(session.journal.map(({ event }) => event)).toEqual(["prompt", "paused"]);
});

test("show lists the instruction files that were loaded before the first flag", async ({ box }) => {
  const session = new HookedSession(box);
  await session.fire("InstructionsLoaded", { file_path: "/work/shop/CLAUDE.md" });
  session.record((it) => it.prompt().fallback(FABLE, OPUS, { requestId: "req_flagged" }).reply(OPUS));
  await session.fire("InstructionsLoaded", { file_path: "/work/shop/later/CLAUDE.md" });
  await (await box.startDaemon()).hasRead(2);
  const { firstFlag } = await box.json(["show", "last"]);
  expect(firstFlag).toMatchObject({ requestId: "req_flagged", loaded: ["/work/shop/CLAUDE.md"] });
});

test("prune removes all that the hooks kept for a session", async ({ box }) => {
  const session = new HookedSession(box);
  session.record((it) => it.prompt().fallback());
  await session.prompt();
  const journals = join(box.state, "journals");
  expect(existsSync(join(journals, `${session.id}.told`))).toBe(true);
  await box.run(["prune", "--before", "2999-01-01", "--yes"]);
  expect(readdirSync(journals)).toEqual([]);
});
