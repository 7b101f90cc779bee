import { cpSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { flagged, justNow, placeLive, startWith, strayAgent } from "../support/incidents.ts";
import { REPOSITORY, until } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const DAY_MS = 86_400_000;
const get = async (daemon, path) => (await fetch(`${daemon.url}/api/${path}`, daemon)).json();
const attention = async (daemon) => (await get(daemon, "sessions")).sessions.map((it) => it.attention);
const states = async (daemon, id) => (await get(daemon, `sessions/${id}`)).findings.map(({ state }) => state);

function overloaded(session) {
  const fields = { originalModel: FABLE, fallbackModel: OPUS, trigger: "overloaded" };
  return session.prompt().system("model_fallback", fields).reply(OPUS);
}

async function statusLine(box, { session, path }) {
  const input = JSON.stringify({ session_id: session, transcript_path: join(box.projects, path) });
  return (await box.run(["statusline"], { input })).stdout;
}

test("ack clears attention, the status line and status, changes nothing else, and a new finding ends it", async ({
  box,
}) => {
  const session = strayAgent("Review payroll");
  const append = placeLive(box, session);
  const daemon = await box.startDaemon();
  await daemon.hasRead(3);
  const { files, ...before } = await box.json(["show", "last"]);
  expect(await statusLine(box, session)).toContain("Opus 4.8");
  expect((await box.run(["status"])).stdout).toContain("1 critical, 1 warning");

  expect((await box.run(["ack", "last"])).stdout).toContain("Acknowledged 2 findings in shop");
  await daemon.hasRead(4);
  expect([await attention(daemon), await statusLine(box, session)]).toEqual([[false], ""]);
  expect((await box.run(["status"])).stdout).toMatch(/known\) +2 closed\n/);
  expect(await box.json(["show", "last"])).toMatchObject(before);
  expect((await box.run(["ack", "last"])).stdout).toContain("has no open finding");

  // Its rows are stamped before the acknowledgement was made.
  session.prompt().fallback(OPUS, "claude-sonnet-4-6").reply("claude-sonnet-4-6");
  append();
  await until(async () => (await attention(daemon))[0]);
  expect(await statusLine(box, session)).toMatch(/^⚠ Sonnet 4.6 \(asked Fable 5\) · switched 2 times\n$/);
});

test("an acknowledgement outlasts a restart, a second reading and a new store", async ({ box }) => {
  const session = strayAgent("Review payroll");
  let daemon = await startWith(box, session);
  await daemon.stop();
  expect((await box.json(["ack", session.session.slice(0, 8)])).acknowledged).toHaveLength(2);
  expect((await box.json(["status"])).sessions[0].open).toEqual({});
  expect(await statusLine(box, session)).toBe("");
  const changes = [
    () => {},
    () => box.settings({ effectRules: [{ command: "deploy", class: "outward" }] }),
    () => utimesSync(box.write(join(box.projects, session.path), session.text), 1, 1),
    () => rmSync(join(box.state, "swapwatch.db")),
  ];
  for (const change of changes) {
    change();
    daemon = await box.startDaemon();
    await daemon.hasRead(4);
    expect(await states(daemon, "last")).toEqual(["acknowledged", "acknowledged"]);
    expect(await attention(daemon)).toEqual([false]);
    await daemon.stop();
  }
});

test("a session in the released store can be acknowledged, and stays so once the daemon has migrated it", async ({
  box,
}) => {
  cpSync(join(REPOSITORY, "test/fixtures/stored/format-1"), box.state, { recursive: true });
  const { sessionId, acknowledged } = await box.json(["ack", "last"]);
  const daemon = await box.startDaemon();
  await daemon.hasRead(1);
  expect(acknowledged).toHaveLength(5);
  expect(await states(daemon, sessionId)).toEqual(Array(5).fill("acknowledged"));
  expect((await get(daemon, "sessions/last")).id).toBe(sessionId);
});

test("an overload heals when the model is back, also after several, and a refusal does not", async ({ box }) => {
  const sessions = [
    overloaded(overloaded(justNow().turn()).turn()).turn(),
    overloaded(overloaded(justNow().turn()).turn()),
    flagged().turn(),
  ];
  const daemon = await startWith(box, ...sessions);
  expect(await Promise.all(sessions.map(({ session }) => states(daemon, session)))).toEqual([
    ["healed", null, "healed", "healed", null],
    ["healed", null, "open", "open"],
    ["open", null],
  ]);
  expect(await get(daemon, "attention")).toEqual({ sessions: 2 });
});

test("an ordinary turn does not bring an old finding back", async ({ box }) => {
  const session = flagged(justNow({}, 20 * DAY_MS));
  const append = placeLive(box, session);
  const daemon = await box.startDaemon();
  await daemon.hasRead(1);
  session.wait(20 * DAY_MS).turn(OPUS);
  append();
  await until(async () => (await get(daemon, "sessions/last")).timeline.at(-1).responses === 2);
  expect(await attention(daemon)).toEqual([false]);
  expect((await box.run(["show", "last"])).stdout).toMatch(/\n {2}\d{4}-\d\d-\d\d \d\d:\d\d:\d\d {2}Fable 5 → Opus/);
});

test("ack names a session that it cannot find, and a journal that it cannot write", async ({ box }) => {
  const session = flagged();
  await (await startWith(box, session)).stop();
  for (const wanted of ["nobody", ""]) expect((await box.run(["ack", wanted])).code).toBe(2);
  box.write(join(box.state, `journals/${session.session}.hook.jsonl/in-the-way`), "");
  expect(await box.run(["ack", "last"])).toMatchObject({ code: 1, stderr: expect.stringContaining("Cannot write") });
  expect((await box.json(["status"])).sessions[0].open).toEqual({ warning: 1 });
});

test("a request closes only the findings that it names, and each undo takes one acknowledgement back", async ({
  box,
}) => {
  let daemon = await startWith(box, strayAgent("Review payroll"));
  const send = (method, body) => fetch(`${daemon.url}/api/sessions/last/ack`, { ...daemon, method, body });
  const [{ open }] = (await get(daemon, "sessions")).sessions;
  for (const body of ["{", "{}", '{"findings": [1]}']) expect((await send("POST", body)).status).toBe(400);
  await send("POST", '{"findings": []}');
  await send("POST", JSON.stringify({ findings: [open[0].id, "unknown"] }));
  expect(await states(daemon, "last")).toEqual(["acknowledged", "open"]);
  expect(await (await send("POST")).json()).toMatchObject({ acknowledged: [open[1].id] });
  expect(await (await send("DELETE")).json()).toMatchObject({ reopened: [open[1].id] });
  expect(await states(daemon, "last")).toEqual(["acknowledged", "open"]);
  expect((await box.run(["ack", "--undo", "last"])).stdout).toContain("Opened 1 finding in shop");
  expect((await box.run(["ack", "--undo", "last"])).stdout).toContain("has no acknowledged finding");

  await send("POST", JSON.stringify({ findings: [open[1].id] }));
  await daemon.stop();
  rmSync(join(box.state, "swapwatch.db"));
  daemon = await box.startDaemon();
  await daemon.hasRead(4);
  expect(await states(daemon, "last")).toEqual(["open", "acknowledged"]);
});
