/** What commands say of a session when its client, or the daemon, has gone. */

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { justNow, strayAgent } from "../support/incidents.ts";
import { toLines, until } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { switched } from "../support/transcript.ts";

/** A process in the client's place, with the file that the client keeps for it. */
function startClient(box, { session }, fields = {}) {
  const client = box.spawn("sleep", ["60"]);
  const { pid } = client.child;
  box.write(`.claude/sessions/${pid}.json`, JSON.stringify({ pid, sessionId: session, ...fields }));
  return () => client.child.kill("SIGKILL") && client.exited;
}

function withRunningAgent(box) {
  const session = strayAgent("Secrets");
  session.agents[0].run("./pay 42");
  return box.add(session);
}

const runningAgents = async (box) => (await box.json(["agents"])).agents.length;

test("with no daemon, each command reads what has been written since the last", async ({ box }) => {
  const first = box.add(switched());
  expect((await box.json(["show", "last"])).id).toBe(first.session);
  const second = box.add(justNow().prompt().run("git push"));
  expect((await box.json(["show", "last"])).id).toBe(second.session);
  box.append(second.path, toLines(second.run("git push").rows.slice(-2)));
  const counts = await Promise.all([1, 2, 3].map(() => box.json(["sql", "SELECT count(*) AS n FROM calls"])));
  expect(counts.flat()).toEqual([{ n: 2 }, { n: 2 }, { n: 2 }]);
});

test("what a command has read still alerts when the daemon starts", async ({ box }) => {
  await (await box.startDaemon()).stop();
  const session = box.add(switched());
  await box.run(["sessions"]);
  const alerts = await (await box.startDaemon()).listen();
  expect((await until(() => alerts[0])).finding.sessionId).toBe(session.session);
});

test("status exits 3 unless a daemon answers, and other commands say that a hung one leaves them stale", async ({
  box,
}) => {
  box.add(switched());
  expect((await box.run(["status"])).code).toBe(3);
  const daemon = await box.startDaemon();
  expect((await box.run(["status"])).code).toBe(0);
  daemon.child.kill("SIGSTOP");
  const [status, show] = await Promise.all([box.run(["status"]), box.run(["show", "last"])]);
  expect([status.code, show.stderr]).toEqual([3, expect.stringContaining("may be out of date")]);
  await daemon.stop("SIGKILL");
  expect((await box.run(["status", "--json"])).code).toBe(3);
});

test.for([true, false])(
  "a killed client's agents stop running, and its findings stay open; daemon: %s",
  async (hasDaemon, { box }) => {
    const session = withRunningAgent(box);
    const kill = startClient(box, session);
    if (hasDaemon) await (await box.startDaemon()).hasRead(3);
    expect(await runningAgents(box)).toBe(1);
    await kill();
    await until(async () => (await runningAgents(box)) === 0);
    expect(await box.json(["show", "last"])).toMatchObject({ ended: true, agentsRunning: 0 });
    expect((await box.json(["status"])).sessions).toMatchObject([{ ended: true, open: { critical: 1 } }]);
    await box.run(["ack", "last"]);
    expect((await box.json(["status"])).sessions).toEqual([]);
  },
);

test("a client in a container is not taken for killed", async ({ box }) => {
  await startClient(box, withRunningAgent(box), { pidDomain: "elsewhere:0:pid:[1]" })();
  expect(await runningAgents(box)).toBe(1);
});

test("in the middle of a turn, the answers are not credited to the model that has been left", async ({ box }) => {
  box.add(justNow().turn(FABLE).prompt().fallback().run("ls", OPUS));
  expect((await box.run(["show", "last"])).stdout).toContain("Answers: Opus 4.8 is at work on this one.");
});

test("a file that is not the store's is not blamed on the store", async ({ box }) => {
  mkdirSync(join(box.state, "daemon.lock"), { recursive: true });
  const { code, stderr } = await box.run(["start", "--port", "0", "--no-desktop"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^swapwatch: Cannot lock \/\S+\/daemon.lock/)]);
});
