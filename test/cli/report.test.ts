import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { countBy, sumOf } from "../../probes/util/collections.ts";
import { flagged, HOSTILE, justNow, recorded, startWith, strayAgent } from "../support/incidents.ts";
import { BIN, until } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const DAY_MS = 86_400_000;
const ALL_TIME = ["report", "--since", "2020-01-01"];
const withoutStart = ({ since, ...report }) => report;

function addMany(box, count) {
  for (let i = 0; i < count; i++) {
    const session = flagged();
    for (let call = 0; call < 60; call++) session.run(`echo ${i} ${call} > out.txt`, OPUS);
    box.add(session);
  }
}

test("it agrees with scan and show, with no daemon, with one, and on the page's route", async ({ box }) => {
  box.add(recorded("six-asked-eight-ran"));
  box.add(recorded("refund-twice"));
  box.add(justNow().turn().pick("Opus 4.8").turn(OPUS));
  const report = await box.json(ALL_TIME);
  const { sessions } = await box.json(["scan", box.projects]);
  const switches = sessions.flatMap(({ findings }) => findings.filter(({ kind }) => kind === "model-switch"));
  const shown = await Promise.all(sessions.map(({ id }) => box.json(["show", id])));
  const parts = shown
    .flatMap(({ incidents }) => incidents)
    .flatMap(({ at, agentId, ...costs }) => Object.values(costs));
  expect(report).toMatchObject({
    sessions: 3,
    switches: countBy(switches, ({ cause }) => cause),
    unwantedSwitches: 2,
    extraAgents: 2,
    calls: { ran: sumOf(sessions, ({ calls }) => calls.ran), unrecorded: 1, repeated: 1 },
    cost: {
      usd: expect.closeTo(
        sumOf(sessions, ({ cost, sideCost }) => cost.usd + sideCost.usd),
        6,
      ),
      incidentUsd: expect.closeTo(
        sumOf(parts, ({ usd }) => usd),
        6,
      ),
    },
    worst: [
      { criticals: 2, warnings: 3 },
      { criticals: 2, warnings: 1 },
    ],
    prevention: { guard: "repeats", findings: 3 },
  });
  expect(report.cost.incidentUsd).toBeGreaterThan(0);
  const { url, headers } = await box.startDaemon();
  expect(await box.json(ALL_TIME)).toEqual(report);
  const page = await (await fetch(`${url}/api/report?days=9000`, { headers })).json();
  expect(withoutStart(page)).toEqual(withoutStart(report));
});

test("a response counts as unchosen from the switch until the operator picks a model", async ({ box }) => {
  box.add(flagged().turn(OPUS).pick("Opus 4.8").turn(OPUS));
  expect((await box.json(["report"])).responses).toMatchObject({ total: 4, unchosen: 2 });
});

test("the period cuts through a session, and a switch before it still shows in the work since", async ({ box }) => {
  box.add(
    flagged(justNow({}, 40 * DAY_MS))
      .wait(39 * DAY_MS)
      .turn(OPUS),
  );
  expect(await box.json(["report"])).toMatchObject({ switches: {}, responses: { total: 1, unchosen: 1 } });
  expect((await box.run(["report"])).stdout).toContain("an earlier switch");
  expect(await box.json(["report", "--since", "50d"])).toMatchObject({
    switches: { refusal: 1 },
    responses: { total: 3 },
  });
});

test("it follows a session that grows, new prices and a prune", async ({ box }) => {
  const session = flagged();
  const save = () => box.write(join(box.projects, session.path), session.text);
  save();
  expect((await box.json(["report"])).responses.total).toBe(2);
  session.turn(OPUS);
  save();
  const { responses, cost } = await box.json(["report"]);
  expect(responses.total).toBe(3);
  box.settings({ prices: { [OPUS]: { input: 500, cacheRead: 50, output: 2500 } } });
  const { usd } = (await box.json(["report"])).cost;
  expect(usd).toBeGreaterThan(cost.usd * 10);
  const sums = "SELECT (SELECT sum(usd) FROM tokens) AS tokens, (SELECT usd FROM sessions) AS session";
  expect(await box.json(["sql", sums])).toEqual([{ tokens: expect.closeTo(usd, 6), session: expect.closeTo(usd, 6) }]);
  await box.run(["prune", "--before", "2999-01-01", "--yes"]);
  expect(await box.json(["report"])).toMatchObject({ sessions: 0, switches: {}, cost: { usd: 0 } });
});

test("a model with no price is not free", async ({ box }) => {
  box.add(justNow().turn("acme-large"));
  expect((await box.json(["report"])).responses.unpriced).toBe(1);
  expect(await box.json(["sql", "SELECT usd FROM tokens"])).toEqual([{ usd: null }]);
});

test("a clean history gets two lines, and a damaged one no all-clear", async ({ box }) => {
  const session = box.add(justNow().turn().run("ls").reply(FABLE));
  expect((await box.run(["report"])).stdout).toMatch(
    /^Since .*: 1 session, 1 call\..*\nNo model changed under you, and nothing ran twice\.\n$/,
  );
  box.append(session.path, '{"type":"assistant","mess\n');
  expect((await box.run(["report"])).stdout).toMatch(/as far as could be checked.*1 file could not be read in full/s);
});

test("lines that lose nothing are no gap, and do not crowd a loss out of status", async ({ box }) => {
  const session = box.add(justNow().turn().run("ls").reply(FABLE));
  box.append(session.path, '{"type":"summary"}{"type":"summary"}\n'.repeat(6));
  expect((await box.run(["report"])).stdout).toContain("No model changed under you");
  box.append(session.path, '{"type":"assistant","mess\n');
  expect((await box.run(["status"])).stdout).toMatch(/damaged or cut off.*all were read/s);
});

test("a troubled history fits 80 columns, keeps text as text, and knows a guard that is on", async ({ box }) => {
  for (let week = 0; week < 9; week++)
    box.add(strayAgent(`\x1b[2J${HOSTILE}`, justNow({}, week * 7 * DAY_MS + 60_000)));
  box.add(recorded("six-asked-eight-ran"));
  const { stdout, code } = await box.run(ALL_TIME);
  expect([code, stdout.includes("\x1b"), stdout.split("\n").filter((line) => line.length > 80)]).toEqual([
    0,
    false,
    [],
  ]);
  expect(stdout).toMatch(/before .* all\n +flagged .* 10\n.*swapwatch install --guard switch turns/s);
  await box.run(["install", "--yes", "--no-service", "--hooks"]);
  expect((await box.run([...ALL_TIME, "--project", "/home/dev/shop"])).stdout).not.toContain(
    "turns the repeats guard on",
  );
});

test("two at once, and one that is interrupted, lose nothing", async ({ box }) => {
  addMany(box, 150);
  const first = box.spawn(process.execPath, [BIN, "report"]);
  await until(() => box.read(join(box.state, "swapwatch.db-wal")).length > 500_000 || first.child.exitCode !== null);
  first.child.kill("SIGINT");
  await first.exited;
  const whole = { sessions: 150, switches: { refusal: 150 }, calls: { ran: 9000 }, unchecked: [] };
  expect(await Promise.all([box.json(["report"]), box.json(["report"])])).toMatchObject([whole, whole]);
});

test("it waits for a daemon that has yet to read the history", async ({ box }) => {
  addMany(box, 150);
  const daemon = await box.startDaemon();
  expect(await box.json(["report"])).toMatchObject({ switches: { refusal: 150 }, unchecked: [] });
  expect((await daemon.status()).caughtUp).toBe(true);
});

test("--project takes in worktrees, wherever they are and after they are gone", async ({ box }) => {
  mkdirSync(join(box.project, ".git"));
  box.write("trees/fix/.git", `gitdir: ${box.project}/.git/worktrees/fix\n`);
  const folders = [
    box.project,
    join(box.home, "trees/fix"),
    join(box.project, ".claude/worktrees/gone"),
    join(box.home, "workshop"),
  ];
  for (const cwd of folders) box.add(flagged(justNow({ cwd })).run("touch a", OPUS));
  for (const project of ["shop", "shop/", "."]) {
    expect((await box.json(["report", "--project", project])).sessions).toBe(3);
    expect((await box.json(["effects", "--project", project])).total.ran).toBe(3);
  }
  expect(await box.run(["report", "--project", "shpo"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"shpo"'),
  });
});

test("with nothing to read it says so, and exits 2", async ({ box }) => {
  expect(await box.run(["report"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("no transcript"),
  });
});

test("ack --all closes what its filters cover, and --undo opens it again", async ({ box }) => {
  const [old, fresh, other] = [
    [2 * DAY_MS, "/work/shop"],
    [60_000, "/work/shop"],
    [2 * DAY_MS, "/work/blog"],
  ].map(([ago, cwd]) => flagged(justNow({ cwd }, ago)));
  const { url, headers } = await startWith(box, old, fresh, other);
  const open = async () => (await (await fetch(`${url}/api/attention`, { headers })).json()).sessions;
  const done = await box.json(["ack", "--all", "--project", "shop", "--before", "1d"]);
  expect([done, await open()]).toMatchObject([{ sessions: [{ sessionId: old.session }] }, 2]);
  expect((await box.run(["ack", "--all"])).stdout).toContain("2 findings in 2 sessions");
  expect(await open()).toBe(0);
  await box.run(["ack", "--all", "--undo", "--project", "blog"]);
  expect(await open()).toBe(1);
  for (const args of [["last", "--all"], ["last", "--before", "1d"], []])
    expect((await box.run(["ack", ...args])).code).toBe(2);
});
