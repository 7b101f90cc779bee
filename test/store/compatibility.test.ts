import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { openDatabase } from "../../store/sql/binding.ts";
import { MIGRATIONS } from "../../store/sql/migrations.ts";
import { openStore } from "../../store/sql/store.ts";
import { REPOSITORY, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { switched } from "../support/transcript.ts";

const STORED = join(REPOSITORY, "test/fixtures/stored");
const kindsOf = ({ findings }) => findings.map(({ kind }) => kind).sort();

function restore(box, format, ...names) {
  for (const name of names) cpSync(join(STORED, format, name), join(box.state, name), { recursive: true });
  cpSync(join(STORED, format, "config.json"), join(box.home, ".config/swapwatch/config.json"));
}

describe.for(readdirSync(STORED))("what %s wrote", (format) => {
  test("opens whole, with its transcripts long gone", async ({ box }) => {
    restore(box, format, "swapwatch.db");
    const [agents, refund] = (await box.json(["sessions"])).sessions;
    expect(agents).toMatchObject({ agents: { ran: 8, recorded: 6 }, verdict: "substituted" });
    expect(kindsOf(agents)).toEqual([
      "agent-duplicate",
      "agent-duplicate",
      "agent-unrecorded",
      "agent-unrecorded",
      "model-switch",
    ]);
    expect(kindsOf(refund)).toEqual(["effect-repeated", "effect-unrecorded", "model-switch"]);
    expect((await box.json(["effects"])).total).toMatchObject({ ran: 2, unrecorded: 1, repeated: 1 });
  });

  test("has the same rows in every view afterwards, for any SQLite program", ({ box }) => {
    restore(box, format, "swapwatch.db");
    const readViews = () => {
      const db = openDatabase(join(box.state, "swapwatch.db"));
      const views = ["sessions", "findings", "alerts", "calls", "agents", "tokens", "guard_log", "problems"];
      const rows = views.map((view) => db.prepare(`SELECT * FROM ${view} ORDER BY 1, 2, 3`).all());
      db.close();
      return rows;
    };
    const before = readViews();
    openStore(box.state).close();
    expect(readViews()).toMatchObject(before);
    expect(before.slice(0, 6).every((rows) => rows.length > 1)).toBe(true);
  });

  test("is carried on by the daemon, which keeps its id and its sequence", async ({ box }) => {
    restore(box, format, "swapwatch.db");
    const { store } = await box.json(["status"]);
    const alerts = await (await box.startDaemon()).listen(`?since=${store.lastSeq}`);
    box.add(switched());
    expect(await until(() => alerts[0])).toMatchObject({ store: store.id, seq: store.lastSeq + 1 });
    expect(store.lastSeq).toBeGreaterThanOrEqual(8);
  });

  test("has journals that read whole", async ({ box }) => {
    restore(box, format, "journals");
    const { coverage, sessions } = await box.json(["scan", join(box.state, "journals")]);
    expect(coverage).toMatchObject({ complete: true, problems: [] });
    expect(sessions.map(({ agents, calls }) => `${agents.ran} agents, ${calls.ran} calls`).sort()).toEqual([
      "0 agents, 2 calls",
      "8 agents, 0 calls",
    ]);
    expect(sessions.map(({ findings }) => findings.find(({ kind }) => kind === "model-switch").cause)).toEqual([
      "refusal",
      "refusal",
    ]);
  });
});

test("what was acknowledged in a store of format 8 stays so, and can be opened again", async ({ box }) => {
  restore(box, "format-8", "swapwatch.db");
  expect((await box.run(["ack", "--undo", "last"])).stdout).toContain("5 findings");
});

test("a migration runs once, and one that fails leaves the store as it was", ({ box }) => {
  mkdirSync(box.state, { recursive: true });
  const open = (...more) => openStore(box.state, 0, [...MIGRATIONS, ...more]);
  const added = "CREATE TABLE added (n); INSERT INTO added VALUES (1)";
  open().close();
  expect(() => open(`${added}; NOT SQL`)).toThrow("syntax error");
  open(added).close();
  const store = open(added);
  expect(store.all("SELECT n FROM added")).toEqual([{ n: 1 }]);
  store.close();
});
