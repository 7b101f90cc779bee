import { closeSync, openSync, readdirSync, renameSync, rmSync, statSync, utimesSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { WebSocket } from "ws";
import { openDatabase } from "../../store/sql/binding.ts";
import { BIN, toLines, until } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, switched, Transcript, toolUse } from "../support/transcript.ts";

const KILLS = Number(process.env.SWAPWATCH_KILLS ?? 8);

function refundedTwice() {
  const session = new Transcript().prompt();
  for (let n = 0; n < 20; n++) session.run(`make step-${n}`);
  return session
    .started(toolUse("Bash", { command: "./refund" }))
    .fallback()
    .run("./refund", OPUS)
    .reply(OPUS);
}

async function expectAlertFor(session, daemon) {
  const alerts = await daemon.listen();
  const alert = await until(() => alerts.find(({ finding }) => finding.sessionId === session.session));
  expect(alert.finding).toMatchObject({ from: FABLE, to: OPUS });
}

test(`${KILLS} kills at random moments under load lose no fact, double none, and drop no alert`, {
  timeout: 60_000 + KILLS * 5000,
}, async ({ box }) => {
  await (await box.startDaemon()).stop();
  const delays = fc.sample(fc.nat(250), { seed: 1, numRuns: KILLS });
  let [sessions, unwritten, path] = [0, "", ""];
  // A slow start must not add to the load, or a busy machine never catches up.
  let writesLeft = 0;
  const writer = setInterval(() => {
    if (writesLeft-- <= 0) return;
    if (unwritten === "") ({ text: unwritten, path } = refundedTwice());
    box.append(path, unwritten.slice(0, 5003));
    unwritten = unwritten.slice(5003);
    if (unwritten === "") sessions++;
  }, 5);
  box.cleanUps.push(() => clearInterval(writer));

  const printed = [];
  for (const [n, delay] of delays.entries()) {
    writesLeft = 50;
    // Every fourth dies while it is still starting.
    const daemon =
      n % 4 === 0
        ? box.spawn(process.execPath, [BIN, "start", "--port", "0", "--no-desktop", "--json"])
        : await box.startDaemon(["--no-desktop", "--json"]);
    writesLeft = 100;
    await sleep(n % 4 === 0 ? delay * 2 : delay);
    daemon.child.kill("SIGKILL");
    await daemon.exited;
    printed.push(daemon.stdout);
  }
  clearInterval(writer);
  if (unwritten !== "") box.append(path, unwritten) && sessions++;

  const last = await box.startDaemon(["--no-desktop", "--json"]);
  const delivered = () =>
    new Set(
      [...[...printed, last.stdout].join("\n").matchAll(/^\{"store":"\w+","seq":(\d+),.*"session":\{.*\}\}$/gm)].map(
        ([, seq]) => seq,
      ),
    );
  await last.hasRead(sessions);
  await until(() => delivered().size >= sessions * 3);
  const counts = `SELECT (SELECT count(*) FROM calls WHERE ran) AS calls, (SELECT sum(calls) FROM call_counts) AS counted, (SELECT count(*) FROM tokens) AS responses,
    (SELECT count(*) FROM findings) AS findings, (SELECT count(*) FROM alerts) AS alerts, (SELECT integrity_check FROM pragma_integrity_check) AS integrity`;
  expect(await box.json(["sql", counts])).toEqual([
    {
      calls: sessions * 22,
      counted: sessions * 22,
      responses: sessions * 22,
      findings: sessions * 3,
      alerts: sessions * 3,
      integrity: "ok",
    },
  ]);
  console.log(`${KILLS} kills: ${sessions} sessions, ${sessions * 22} calls, ${delivered().size} alerts`);
});

test.concurrent("a locked store is reported, and caught up on", async ({ box }) => {
  const daemon = await box.startDaemon();
  const other = openDatabase(join(box.state, "swapwatch.db")).exec("BEGIN IMMEDIATE");
  const session = box.add(switched());
  await until(() => daemon.stderr.includes("another program has it locked"));
  expect((await box.run(["status"])).stdout).toContain("Cannot write the store: another program has it locked");
  other.close();
  await expectAlertFor(session, daemon);
});

test.concurrent.for([
  ["its header", 0],
  ["its tables", 4096 * 3],
])("a store with junk in %s is set aside and rebuilt", async ([, offset], { box }) => {
  box.add(switched());
  const first = await box.startDaemon();
  await first.hasRead(1);
  const { store } = await first.status();
  await first.stop();
  const path = join(box.state, "swapwatch.db");
  const { size } = statSync(path);
  const fd = openSync(path, "r+");
  writeSync(fd, Buffer.alloc(4096 * 12, "junk"), 0, 4096 * 12, offset);
  closeSync(fd);

  const second = await box.startDaemon();
  await until(() => second.stderr.includes("History read"));
  const aside = readdirSync(box.state).filter((name) => /corrupt-.*Z$/.test(name));
  expect(aside.map((name) => statSync(join(box.state, name)).size)).toEqual([size]);
  const status = await box.json(["status"]);
  expect([
    status.running,
    status.store.id === store,
    (await box.json(["sessions"])).sessions[0].findings.length,
  ]).toEqual([true, false, 1]);
});

test.concurrent("a store that is deleted ends the daemon, with the reason", async ({ box }) => {
  const daemon = await box.startDaemon();
  // Moved first, or the daemon may write a file into it while it is being emptied.
  const trash = join(box.home, "trash");
  renameSync(box.state, trash);
  rmSync(trash, { recursive: true });
  expect(await daemon.exited).toBe(1);
  expect(daemon.stderr).toContain("was deleted or replaced while in use");
});

test.concurrent("a suspended daemon is not said to be stopped", async ({ box }) => {
  const daemon = await box.startDaemon();
  daemon.child.kill("SIGSTOP");
  for (const { stdout, stderr } of await Promise.all(["status", "doctor", "open"].map((command) => box.run([command]))))
    expect(stdout + stderr).toContain(`(process ${daemon.pid}) does not answer`);
});

test("an overflowing event queue loses no alert", async ({ box }) => {
  const noise = ["a", "b"].map((name) => box.append(`-shop/${name}.txt`, ""));
  const daemon = await box.startDaemon();
  await expectAlertFor(box.add(switched()), daemon);
  daemon.child.kill("SIGSTOP");
  for (let n = 0; n < 40_000; n++) utimesSync(noise[n % 2], n, n);
  const session = switched();
  box.append(`-other/${session.session}.jsonl`, session.text);
  daemon.child.kill("SIGCONT");
  await expectAlertFor(session, daemon);
});

test("a root that is deleted and made again loses no alert", async ({ box }) => {
  const daemon = await box.startDaemon();
  for (let times = 0; times < 3; times++) {
    await expectAlertFor(box.add(switched()), daemon);
    rmSync(join(box.home, ".claude"), { recursive: true });
  }
});

test("a clock that jumps either way loses no alert", async ({ box }) => {
  const jump =
    "const now = Date.now; let by = 0; Date.now = () => now() + by; process.on('SIGUSR2', () => { by = by < 0 ? 864e7 : -864e7; });";
  const daemon = await box.startDaemon(undefined, {
    env: { NODE_OPTIONS: `--require ${box.write("jump.cjs", jump)}` },
  });
  for (const by of [-864e7, 864e7]) {
    daemon.child.kill("SIGUSR2");
    await expectAlertFor(box.add(new Transcript().turn().wait(by).prompt().fallback().reply(OPUS)), daemon);
  }
});

test("1,000 agents in a minute and a client that never reads fit in a small heap and make few notifications", async ({
  box,
}) => {
  for (const name of ["notify-send", "osascript"])
    box.write(`bin/${name}`, '#!/bin/sh\necho shown >> "$HOME/shown"\n', { mode: 0o755 });
  const daemon = await box.startDaemon([], {
    env: { PATH: join(box.home, "bin"), NODE_OPTIONS: "--max-old-space-size=96" },
  });
  const deaf = new WebSocket(`ws://127.0.0.1:${daemon.port}/alerts`, { headers: daemon.headers })
    .on("open", () => deaf.pause())
    .on("error", () => {});
  box.cleanUps.push(() => deaf.terminate());
  const alerts = await daemon.listen();

  const session = box.add(new Transcript().prompt());
  for (let n = 0; n < 1000; n++) {
    box.add(
      session
        .wait(-150)
        .agent(review(`shard ${n}`))
        .reply(),
    );
    if (n % 50 === 0) await sleep(20);
  }
  box.append(session.path, toLines(session.wait(1000).fallback().rows.slice(-1)));
  await until(() => alerts.filter(({ finding }) => finding.kind === "agent-unrecorded").length === 1000);
  const isDelivered = async () => (await daemon.status()).sinks.every(({ position }) => position >= alerts.length);
  // The desktop holds a third notification back for 30 s.
  await until(isDelivered, "every sink to get every alert", 45_000);
  expect(alerts).toHaveLength(1002);
  expect(box.read("shown").trim().split("\n").length).toBeLessThanOrEqual(4);
}, 120_000);
