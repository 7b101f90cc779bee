import { existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { flagged, justNow, startWith } from "../support/incidents.ts";
import { BIN, toLines } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const DAY_MS = 86_400_000;
const daysAgo = (days) => flagged(justNow({}, days * DAY_MS));
const stored = async (box) => (await box.json(["sql", "SELECT id FROM sessions ORDER BY last_at"])).map(({ id }) => id);

async function history(box, ...sessions) {
  await (await startWith(box, ...sessions)).stop();
  return sessions.map(({ session }) => session);
}

test("a unit that can be read two ways is refused, and months and years are known", async ({ box }) => {
  const ids = await history(box, daysAgo(400), daysAgo(200), daysAgo(20));
  for (const age of ["6m", "6M"])
    expect(await box.run(["prune", "--before", age, "--yes"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("6mo for months, or 6min for minutes"),
    });
  await box.run(["prune", "--before", "1y"]);
  expect(await stored(box)).toEqual(ids.slice(1));
  await box.run(["prune", "--before", "6mo"]);
  expect(await stored(box)).toEqual(ids.slice(2));
});

test("away from a terminal, a session of the last 24 hours goes only with --yes", async ({ box }) => {
  const ids = await history(box, daysAgo(3), daysAgo(0.5));
  expect(await box.run(["prune", "--before", "6min"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect(await stored(box)).toEqual(ids);
  await box.run(["prune", "--before", "13h"]);
  expect(await stored(box)).toEqual(ids.slice(1));
  await box.run(["prune", "--before", "6min", "--yes"]);
  expect(await stored(box)).toEqual([]);
});

test("on a terminal it shows what would go, and asks", async ({ box }) => {
  const ids = await history(box, daysAgo(100));
  const answer = (input) => box.exec("script", ["-qec", `node ${BIN} prune --before 90d`, "/dev/null"], { input });
  expect((await answer("n\n")).stdout).toMatch(
    new RegExp(`Would delete 1 session.*${ids[0].slice(0, 8)} +shop.*Go ahead`, "s"),
  );
  expect(await stored(box)).toEqual(ids);
  await answer("y\n");
  expect(await stored(box)).toEqual([]);
});

test("an old session goes whole though it was acknowledged today, and so does an old corrupt store", async ({
  box,
}) => {
  const [old, live] = [daysAgo(100), daysAgo(1)];
  const call = {
    swapwatch: 1,
    source: "hook",
    at: old.clock.now,
    event: "call",
    id: "c",
    tool: "Bash",
    label: "payroll",
  };
  for (const { session } of [old, live])
    box.write(join(box.state, `journals/${session}.hook.jsonl`), toLines([{ ...call, session }]));
  box.write(join(box.state, `journals/${old.session}.handover.md`), "payroll");
  const corrupt = box.write(join(box.state, "swapwatch.db.corrupt-2020-01-01T00-00-00-000Z"), "payroll");
  utimesSync(corrupt, 1, 1);
  await history(box, old, live);
  expect((await box.json(["ack", old.session])).acknowledged).toHaveLength(1);
  await box.run(["prune", "--before", "90d"]);
  expect([readdirSync(join(box.state, "journals")), existsSync(corrupt)]).toEqual([
    [`${live.session}.hook.jsonl`],
    false,
  ]);
  await (await box.startDaemon()).hasRead(3);
  expect(await stored(box)).toEqual([live.session]);
});

test("status and doctor show the state folder's size, and the service's log is bounded", async ({ box }) => {
  box.write(join(box.state, "journals/s.handover.md"), "x".repeat(2_500_000));
  const log = box.write(join(box.state, "daemon.log"), `${"an old line\n".repeat(300_000)}the last line\n`);
  await (await box.startDaemon()).stop();
  expect([box.read(log), box.read(`${log}.1`).endsWith("the last line\n")]).toEqual(["", true]);
  for (const command of ["status", "doctor"])
    expect((await box.run([command])).stdout).toMatch(/holds 3\.\d MB, of which 2\.5 MB are journals/);
});
