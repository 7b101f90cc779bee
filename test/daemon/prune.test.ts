import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { walk } from "../../store/files/walk.ts";
import { MIGRATIONS } from "../../store/sql/migrations.ts";
import { openStore } from "../../store/sql/store.ts";
import { flagged, justNow, strayAgent } from "../support/incidents.ts";
import { SteppedDaemon } from "../support/pipeline.ts";
import { Rollout } from "../support/rollout.ts";
import { toLines, until } from "../support/sandbox.ts";
import { zstd } from "../support/saved-runs.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { Transcript } from "../support/transcript.ts";

const DAY_MS = 86_400_000;
const pruneAll = (box) => box.run(["prune", "--before", "2999-01-01", "--yes"]);
const sessions = ({ store }) => store.all("SELECT id, client, project FROM sessions");
const stateBytes = (box) =>
  readdirSync(box.state)
    .filter((name) => name.startsWith("swapwatch.db"))
    .map((name) => readFileSync(join(box.state, name), "latin1"))
    .join("");

function touchAll(box) {
  for (const { path } of walk(box.projects)) utimesSync(path, 1000, 1000);
}

/** A Codex session whose agent has an agent, and which ends in the middle of a call. */
function codexFiles() {
  const root = new Rollout().turn("gpt-5.5").answer().turn("gpt-5.4");
  const child = Rollout.agentOf(root, 1).turn("gpt-5.5").answer();
  const grandchild = Rollout.agentOf(child, 2).turn("gpt-5.5").answer();
  root.item("custom_tool_call", { call_id: "c", name: "exec", input: 'tools.exec_command({cmd: "./payroll.sh"})' });
  return { ...root.files, ...child.files, ...grandchild.files };
}

test.for(
  Object.entries({
    "a touch": touchAll,
    "a renamed folder": (box) => renameSync(join(box.projects, "-shop"), join(box.projects, "-store")),
    "a copy": (box) => cpSync(join(box.projects, "-shop"), join(box.projects, "-copy"), { recursive: true }),
    compression: (box) => {
      for (const { path } of [...walk(box.projects)])
        if (path.includes("rollout-")) box.write(`${path}.zst`, zstd(readFileSync(path)));
    },
    "a new effect rule": (_, daemon) => {
      daemon.settings = { effectRules: [{ command: "make", class: "outward" }] };
    },
  }),
)("%s brings no pruned session back, nor any label of it", async ([, change], { box }) => {
  const claude = strayAgent("Review payroll").run("./payroll.sh", OPUS);
  const daemon = new SteppedDaemon(box).add({ ...claude.files, ...codexFiles() });
  expect([sessions(daemon).length, stateBytes(box).includes("payroll")]).toEqual([2, true]);
  await pruneAll(box);
  change(box, daemon);
  daemon.restart().sweep();
  expect([sessions(daemon), daemon.alerts]).toEqual([[], []]);
  expect(stateBytes(box).match(/payroll|\/work\/shop|\/home\/dev\/shop/)?.[0]).toBeUndefined();
});

test("a pruned session that resumes has only what it did since, and that alerts", async ({ box }) => {
  const session = strayAgent("Review payroll").run("./old.sh", OPUS);
  const daemon = new SteppedDaemon(box).add(session);
  await pruneAll(box);
  const before = session.rows.length;
  strayAgent("Review checkout", session.wait(5000).pick("Fable 5")).run("./new.sh", OPUS);
  daemon.add({ ...session.agents[1].files, [session.path]: toLines(session.rows.slice(before)) });
  touchAll(box);
  const { store } = daemon.sweep();
  expect(store.column("SELECT label FROM calls UNION ALL SELECT label FROM agents")).toEqual([
    "./new.sh",
    "Review checkout",
  ]);
  expect(daemon.alerts.map(({ finding }) => finding.kind).sort()).toEqual(["agent-unrecorded", "model-switch"]);
  expect(store.column("SELECT started_at FROM sessions")).toEqual([session.rows[before].timestamp]);
});

test("a pruned Codex session that resumes is Codex's, also when it is compressed by then", async ({ box }) => {
  const rollout = new Rollout().turn("gpt-5.5");
  for (let call = 0; call < 50; call++) rollout.call("exec_command", { cmd: "ls" }, { output: "x".repeat(8000) });
  const daemon = new SteppedDaemon(box).add(rollout.answer());
  await pruneAll(box);
  const [[path, text]] = Object.entries(rollout.turn("gpt-5.5").answer().files);
  daemon.add({ [`${path}.zst`]: zstd(Buffer.from(text)) });
  expect(sessions(daemon)).toEqual([{ id: rollout.id, client: "codex", project: "/home/dev/shop" }]);
  expect(daemon.store.all("SELECT * FROM calls")).toEqual([]);
});

test("what a released version pruned stays pruned, although the new one reads every file again", ({ box }) => {
  const session = strayAgent("Review payroll");
  mkdirSync(box.state, { recursive: true });
  const old = openStore(box.state, 0, MIGRATIONS.slice(0, 1));
  for (const { path, rows, common } of [session, ...session.agents]) {
    const transcript = { session: session.session, agent: common.agentId };
    const state = { latest: Date.parse(rows.at(-1).timestamp), transcript };
    const cursor = { position: { offset: 0, line: 0 }, state, fingerprint: "", pass: 0, historyEnds: 0 };
    old.run("INSERT INTO files VALUES (NULL, ?, '1:1:1', 'old', ?)", join(box.projects, path), JSON.stringify(cursor));
  }
  old.close();
  expect(sessions(new SteppedDaemon(box).add(session))).toEqual([]);
});

function withCalls(session, script) {
  for (let call = 0; call < 400; call++) session.run(`./${script}.sh ${call}`);
  return session;
}

const [old, recent] = [
  withCalls(justNow({}, 40 * DAY_MS), "payroll"),
  flagged(new Transcript(undefined, { now: Date.now() })),
];

test.concurrent("prune shrinks the store under a running daemon, which goes on alerting", async ({ box }) => {
  box.add(old);
  const daemon = await box.startDaemon();
  await daemon.hasRead(1);
  const before = stateBytes(box).length;
  expect((await box.run(["prune", "--before", "30d"])).stdout).toMatch(/Deleted 1 session.*\nThe store went from/);
  expect(stateBytes(box).length).toBeLessThan(before / 2);
  expect(stateBytes(box).includes("payroll")).toBe(false);
  const alerts = await daemon.listen();
  box.add(recent);
  await until(() => alerts.length === 1);
});

test.concurrent("prune says so when a reader keeps the old pages, and finishes the next time", async ({ box }) => {
  const { store } = new SteppedDaemon(box).add(old);
  store.run("BEGIN");
  store.get("SELECT count(*) FROM calls");
  expect(await pruneAll(box)).toMatchObject({ code: 1, stderr: expect.stringContaining("another program is reading") });
  store.run("COMMIT");
  expect((await pruneAll(box)).code).toBe(0);
  expect(stateBytes(box).includes("payroll")).toBe(false);
});

test.concurrent("the retention setting prunes by itself, and only what is older", async ({ box }) => {
  box.add({ ...old.files, ...recent.files });
  const journal = box.write(join(box.state, `journals/${old.session}.hook.jsonl`), "");
  utimesSync(journal, 1000, 1000);
  const daemon = await box.startDaemon();
  await daemon.hasRead(2);
  expect(stateBytes(box).includes("payroll")).toBe(true);
  box.settings({ retentionDays: 30 });
  await until(() => daemon.stderr.includes("Pruned 1 session and 1 journal file older than 30 days."));
  await until(() => !stateBytes(box).includes("payroll"));
  expect(await box.json(["sql", "SELECT id FROM sessions"])).toEqual([{ id: recent.session }]);
  expect(statSync(journal, { throwIfNoEntry: false })).toBeUndefined();
});
