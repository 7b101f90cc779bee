import { existsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { addCounts, countEffects, listCalls } from "../../store/sql/effects.ts";
import { recorded, SteppedDaemon } from "../support/pipeline.ts";
import { BIN, until } from "../support/sandbox.ts";
import { FABLE, OPUS, REFUND } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";

const stored = (box, ...sessions) =>
  new SteppedDaemon(box).add(Object.assign({}, ...sessions.map((session) => session.files ?? session)));
const named = (id, cwd = "/work/shop") => new Transcript(id, undefined, { cwd }).prompt();

test("show tells the six-agent incident on one screen", async ({ box }) => {
  stored(box, recorded("claude-2.1.358/six-asked-eight-ran"));
  const { stdout } = await box.run(["show", "last"]);
  expect(stdout).toContain("Fable 5 → Opus 4.8, automatic: flagged (cyber).");
  expect(stdout).toContain("Agents: 8 ran, the session knows of 6");
  expect(stdout.match(/EXTRA: unknown to the session/g)).toHaveLength(2);
  expect(stdout).toMatch(/an estimate at list price[\s\S]*extra agents \$0\.\d\d[\s\S]*\.jsonl:\d+/);
  expect(stdout.split("\n").length).toBeLessThan(40);
});

test("show notes an agent that is still running, under its parent", async ({ box }) => {
  const [session, outer, inner] = [named("s"), review("cost"), review("tables")];
  const agent = session.reply(FABLE, [outer]).agent(outer).reply(FABLE, [inner]);
  agent.agent(inner).reply();
  stored(box, session);
  expect((await box.run(["show", "s"])).stdout).toMatch(
    /\n {2}a\w+ +Review cost .*still running\n {4}a\w+ +Review tables [^\n]*\d\n/,
  );
});

test("sessions --json has the sessions of a scan", async ({ box }) => {
  stored(box, recorded("claude-2.1.358/refund-twice"));
  const [listed, scanned] = await Promise.all([box.json(["sessions"]), box.json(["scan", box.projects])]);
  const sorted = ({ sessions }) => sessions.map((session) => ({ ...session, findings: new Set(session.findings) }));
  expect(sorted(listed)).toEqual(sorted(scanned));
});

test("an ambiguous prefix lists its matches", async ({ box }) => {
  stored(box, named("abc-1"), named("abc-2"), named("abd"));
  expect(await box.run(["show", "abc"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/matches 2 sessions.*\n +abc-\d.*\n +abc-\d/),
  });
  expect((await box.json(["show", "abc-2"])).id).toBe("abc-2");
});

test("effects counts and lists a command that ran twice", async ({ box }) => {
  stored(box, recorded("claude-2.1.358/refund-twice"));
  expect((await box.json(["effects", "--group-by", "model"])).rows).toMatchObject([
    { model: FABLE, ran: 1, unrecorded: 1, repeated: 0 },
    { model: OPUS, ran: 1, unrecorded: 0, repeated: 1 },
  ]);
  expect((await box.json(["effects", "--list"])).calls).toMatchObject([
    { label: REFUND, recorded: false },
    { label: REFUND, recorded: true },
  ]);
});

test("effects says when its count is a lower bound, and why", async ({ box }) => {
  stored(box, recorded("claude-2.1.251/refund-twice"));
  expect((await box.run(["effects"])).stdout).toMatch(/lower bound.*2\.1\.251 leaves no trace/);
});

test.for([
  [["--project", "shop"], 2],
  [["--project", "/work"], 3],
  [["--project", "hop"], 0],
  [["--session", "b"], 1],
  [["--class", "outward,destructive"], 2],
  [["--tool", "Read"], 0],
  [["--since", "2026-03-02"], 1],
  [["--until", "2026-03-02"], 2],
  [["--since", "2h"], 0],
])("effects %j counts %i calls", async ([flags, ran], { box }) => {
  stored(box, named("a").run("ls").run("git push"), named("b", "/work/blog").wait(86_400_000).run("rm -rf x"));
  expect((await box.json(["effects", ...flags])).total.ran).toBe(ran);
});

test("counts over any range equal the calls listed in it", ({ box }) => {
  const session = named("a");
  const start = session.clock.now;
  for (let n = 0; n < 60; n++) session.wait(n * 7001).run("ls");
  const { store } = stored(box, session);
  const time = fc.integer({ min: start - 1e6, max: session.clock.now + 1e6 });
  const property = fc.property(
    time,
    time,
    (since, until) =>
      addCounts(countEffects(store, { since, until }, ["hour"])).ran === [...listCalls(store, { since, until })].length,
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("denials keep denied apart from could not judge", async ({ box }) => {
  const session = named("a").run("ls").run("ls");
  for (const toolDenialKind of ["automode-blocked", "automode-unavailable"]) {
    const use = toolUse("Bash", { command: "make" });
    session.reply(FABLE, [use]).result(use, "…", { isError: true, toolDenialKind });
  }
  stored(box, session);
  expect((await box.json(["effects", "--denials"])).rows).toMatchObject([
    { tool: "Bash", calls: 4, classifier: 1, deniedRate: 0.25, couldNotJudge: 1 },
  ]);
});

test("text from a transcript is no formula, no escape and no secret", async ({ box }) => {
  const daemon = stored(
    box,
    named("a", "/work/\x1b[31mred\x07").run("=cmd|' /C calc'!A0").run("@x \x1b]0;pwned\x07 TOKEN=hunter2hunter2"),
  );
  const queries = [
    ["effects", "--list", "--csv"],
    ["effects", "--list"],
    ["sessions"],
    ["show", "a", "--json"],
    ["sql", "SELECT char(27) || label FROM calls"],
  ];
  const printed = await Promise.all(queries.map(async (args) => (await box.run(args)).stdout));
  expect(printed[0]).toMatch(/,'=cmd.*\n.*,'@x/);
  expect(printed.join("").replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect(JSON.stringify(daemon.store.all("SELECT body FROM facts"))).not.toContain("hunter2");
});

test.for(["sessions", "findings", "alerts", "calls", "agents", "tokens"])(
  "the %s view has rows",
  async (view, { box }) => {
    stored(box, recorded("claude-2.1.358/refund-twice"), recorded("claude-2.1.358/six-asked-eight-ran"));
    expect((await box.json(["sql", `SELECT * FROM ${view}`])).length).toBeGreaterThan(1);
  },
);

test.for([
  "DELETE FROM facts",
  "DELETE FROM facts RETURNING id",
  "WITH x AS (SELECT 1) INSERT INTO roots SELECT 'a' RETURNING path",
  "ATTACH 'other.db' AS other",
  "VACUUM INTO 'other.db'",
  "PRAGMA user_version = 9",
  "SELECT 1; DROP TABLE facts",
  "SELECT load_extension('other')",
  "SELEKT",
])("sql refuses %s", async (query, { box }) => {
  const { store } = stored(box, named("a").run("ls"));
  await box.run(["sessions"]);
  const before = store.db.serialize();
  expect(await box.run(["sql", query])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^swapwatch: .*\.\n$/),
  });
  expect([store.db.serialize().equals(before), existsSync(join(box.project, "other.db"))]).toEqual([true, false]);
});

test.for([
  ["--since", "yesterday-ish"],
  ["--since", "2026-02-30"],
  ["--class", "scary"],
  ["--group-by", "colour"],
])("effects %s %s names the fault and exits 2", async (flags, { box }) => {
  expect(await box.run(["effects", ...flags])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`'${flags[1]}' is invalid`),
  });
});

test("prune deletes old sessions and journals, and they do not come back from their transcripts", async ({ box }) => {
  const daemon = stored(
    box,
    named("old").run("ls").fallback(),
    named("new")
      .wait(9 * 86_400_000)
      .run("ls"),
  );
  const [old, fresh] = ["old", "new"].map((id) => box.write(join(box.state, `journals/${id}.hook.jsonl`), ""));
  utimesSync(old, 1, 1);
  expect((await box.run(["prune", "--before", "2026-03-05", "--dry-run"])).stdout).toContain(
    "Would delete 1 session and 1 journal file",
  );
  await box.run(["prune", "--before", "2026-03-05"]);
  daemon.restart().sweep();
  expect((await box.json(["effects", "--group-by", "session"])).rows).toMatchObject([{ session: "new", ran: 1 }]);
  expect([daemon.findings, daemon.alerts, existsSync(old), existsSync(fresh)]).toEqual([[], [], false, true]);
});

test.for([[[]], [["--json"]], [["--csv"]]])(
  "sql %j prints the start of an endless result",
  async ([flags], { box }) => {
    stored(box, named("s"));
    const query =
      "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers) SELECT 'row' || n AS name FROM numbers";
    const running = box.spawn(process.execPath, [BIN, "sql", query, ...flags]);
    await until(() => running.stdout.includes("row20000"));
    running.child.stdout.destroy();
    await running.exited;
    expect([running.stdout.match(/^name$/gm)?.length ?? 1, running.stderr]).toEqual([1, ""]);
  },
);

test("a tool's name matches in any case, and JSON never drops a column", async ({ box }) => {
  stored(box, named("s").run("make"));
  expect((await box.run(["effects", "--tool", "bash", "--list"])).stdout).toContain("make");
  expect(await box.run(["sql", "SELECT 1 AS id, 2 AS id", "--json"])).toMatchObject({ code: 2, stdout: "" });
});
