import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { matched, openLog, rerouted, saveRollout } from "../support/codex-log.ts";
import { LUNA, SOL } from "../support/responses-api.ts";
import { Rollout } from "../support/rollout.ts";
import { until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const SWAP = { kind: "model-switch", from: SOL, to: LUNA, cause: "upstream", severity: "warning" };

/** Also holds that the store says the same. */
async function read(box) {
  const { sessions } = await box.json(["scan", join(box.home, ".codex/sessions")]);
  expect((await box.json(["sessions"])).sessions).toEqual(sessions);
  return sessions[0];
}

function turn(rollout, log, body, target?) {
  log.entry(rollout.turn(SOL), body, target)();
  return rollout.answer();
}

test.for([
  [[matched(SOL)], "as-requested", []],
  [[rerouted(SOL, `${SOL}-2026-08-01`)], "as-requested", []],
  [[rerouted(SOL, LUNA)], "substituted", [SWAP]],
  [[matched(SOL), rerouted(SOL, LUNA), matched(SOL)], "mixed", [SWAP, { cause: "restored" }]],
  [[matched(SOL), "something else"], "unverified", []],
])("the log's %j makes a session %s", async ([bodies, verdict, findings], { box }) => {
  const [rollout, log] = [new Rollout(), openLog(box)];
  for (const body of bodies) turn(rollout, log, body);
  saveRollout(box, rollout);
  expect(await read(box)).toMatchObject({ verdict, findings });
});

test("a row that quotes the words, or is another thread's, proves nothing", async ({ box }) => {
  const [rollout, log] = [new Rollout(), openLog(box)];
  turn(rollout, log, rerouted(SOL, LUNA), "codex_core::session::handlers");
  turn(new Rollout(), log, rerouted(SOL, LUNA));
  saveRollout(box, rollout);
  expect(await read(box)).toMatchObject({ verdict: "unverified", findings: [] });
});

test("a reroute in an agent is that agent's", async ({ box }) => {
  const [main, log] = [new Rollout(), openLog(box)];
  const agent = Rollout.agentOf(turn(main, log, matched(SOL)), 1);
  for (const rollout of [main, turn(agent, log, rerouted(SOL, LUNA))]) saveRollout(box, rollout);
  expect(await read(box)).toMatchObject({ verdict: "as-requested", findings: [{ ...SWAP, agentId: agent.id }] });
});

test.for(["log", "rollout"])("a reroute alerts when the %s is written first", async (first, { box }) => {
  const [rollout, log] = [new Rollout(), openLog(box)];
  saveRollout(box, turn(rollout, log, matched(SOL)));
  const daemon = await box.startDaemon();
  await daemon.hasRead(1);
  const alerts = await daemon.listen();
  const write = log.entry(rollout.turn(SOL), rerouted(SOL, LUNA));
  if (first === "log") write();
  saveRollout(box, rollout.answer());
  await until(async () => (await box.json(["sql", "SELECT count(*) AS n FROM tokens"]))[0].n === 2);
  if (first === "rollout") write();
  const { finding } = await until(() => alerts[0]);
  expect(finding).toMatchObject({ ...SWAP, evidence: [{ source: "transcript" }, { source: "log", line: 2 }] });
});

test("with no daemon, a row that comes after the rollout was read is found by the next command", async ({ box }) => {
  const [rollout, log] = [new Rollout(), openLog(box)];
  const write = log.entry(rollout.turn(SOL), rerouted(SOL, LUNA));
  saveRollout(box, rollout.answer());
  expect((await read(box)).verdict).toBe("unverified");
  write();
  expect((await read(box)).findings).toMatchObject([SWAP]);
});

test("a closed log is left as it was, with no file beside it", async ({ box }) => {
  const log = openLog(box);
  saveRollout(box, turn(new Rollout(), log, rerouted(SOL, LUNA)));
  log.db.close();
  const before = readFileSync(log.db.name);
  expect((await read(box)).findings).toMatchObject([SWAP]);
  expect(readdirSync(join(box.home, ".codex"))).toEqual(["logs_2.sqlite", "sessions"]);
  expect(readFileSync(log.db.name).equals(before)).toBe(true);
});

test.for([
  [
    "has it locked",
    "PRAGMA locking_mode = EXCLUSIVE; UPDATE logs SET level = 'INFO'",
    "PRAGMA locking_mode = NORMAL; UPDATE logs SET level = 'WARN'",
  ],
  ["its schema is unknown", "ALTER TABLE logs RENAME TO other", "ALTER TABLE other RENAME TO logs"],
])("a log that cannot be read, as %s, is a stated gap until it can", async ([reason, spoil, mend], { box }) => {
  const log = openLog(box);
  const file = saveRollout(box, turn(new Rollout(), log, rerouted(SOL, LUNA)));
  log.db.exec(spoil);
  const gap = { file: log.db.name, reason: expect.stringContaining(reason) };
  expect(await box.json(["scan", file])).toMatchObject({
    coverage: { skipped: [gap] },
    sessions: [{ verdict: "unverified" }],
  });
  expect((await box.json(["status"])).problems).toMatchObject([gap]);
  expect((await box.run(["doctor"])).stdout).toContain(reason);
  log.db.exec(mend);
  expect((await read(box)).findings).toMatchObject([SWAP]);
  expect((await box.json(["status"])).problems).toEqual([]);
});

test("only a log's present fault is named", async ({ box }) => {
  saveRollout(box, new Rollout().answer());
  const reasons = async () => (await box.json(["status"])).problems.map(({ reason }) => reason);
  box.write(".codex/logs_2.sqlite", "junk".repeat(1000));
  expect(await reasons()).toEqual([expect.stringContaining("not a database")]);
  box.write(".codex/logs_2.sqlite", "");
  expect(await reasons()).toEqual([expect.stringContaining("schema is unknown")]);
});

test("status and doctor say when nothing names the model, and what would", async ({ box }) => {
  const now = Math.floor((Date.now() - Date.UTC(2026, 8, 1)) / 1000) - 60;
  const check = async () => (await box.json(["doctor"])).checks.find(({ name }) => name === "codex model");
  const log = openLog(box);
  saveRollout(box, turn(new Rollout(now), log, matched(SOL)));
  expect((await box.run(["status"])).stdout).not.toContain("Not covered");
  expect((await check()).status).toBe("ok");
  saveRollout(box, new Rollout(now).turn(SOL).answer());
  expect((await box.run(["status"])).stdout).toMatch(/Not covered.*1 of 2 Codex sessions.*install --proxy codex/s);
  expect(await check()).toMatchObject({ status: "warn", fix: expect.stringContaining("install --proxy codex") });
});
