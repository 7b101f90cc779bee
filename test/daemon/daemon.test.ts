import { once } from "node:events";
import { cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "vitest";
import { WebSocket } from "ws";
import { openDatabase } from "../../store/sql/binding.ts";
import { RUNS, recorded } from "../support/pipeline.ts";
import { BIN, jsonLines, toLines, until } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { switched, Transcript } from "../support/transcript.ts";

test.for([true, false])(
  "a switch in a folder that did not exist reaches the terminal and the websocket (watcher: %s)",
  async (watcher, { box }) => {
    box.settings({ watcher });
    const daemon = await box.startDaemon();
    const alerts = await daemon.listen();
    const { session } = box.add(switched());
    await until(() => alerts.length > 0 && daemon.stdout.includes("More:"));
    expect(alerts).toMatchObject([
      {
        seq: 1,
        change: "raised",
        finding: { sessionId: session, from: FABLE, to: OPUS, cause: "refusal", severity: "warning" },
      },
    ]);
    expect(daemon.stdout).toBe(
      `2026-03-01 10:00:00  shop · ${session.slice(0, 8)}  Fable 5 → Opus 4.8, automatic: flagged (cyber).\n` +
        `          The session stays there, and the client does not tell it. More: swapwatch show ${session.slice(0, 8)}\n`,
    );
  },
);

test("history is summarised in one line of the log", async ({ box }) => {
  box.add(recorded("claude-2.1.358/six-asked-eight-ran"));
  const daemon = await box.startDaemon();
  await until(() => daemon.stderr.includes("History"));
  expect(jsonLines(daemon.stderr).at(-1).msg).toContain("1 session, 5 warnings");
  expect(daemon.stdout).toBe("");
});

test("Codex's folders and --watch are watched too", async ({ box }) => {
  const alerts = await (await box.startDaemon(["--no-desktop", "--watch", "runs"])).listen();
  cpSync(join(RUNS, "codex-0.177.3/refused/sessions"), join(box.home, ".codex/sessions"), { recursive: true });
  box.write("shop/runs/a.jsonl", switched().text);
  await until(() => alerts.length === 2);
  expect(alerts.map(({ finding }) => `${finding.kind} ${finding.category}`).sort()).toEqual([
    "model-switch cyber",
    "refusal cyber",
  ]);
});

test("the state is private, and SIGTERM ends the daemon cleanly", async ({ box }) => {
  const daemon = await box.startDaemon();
  const paths = [box.state, ...readdirSync(box.state).map((name) => join(box.state, name))];
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  expect(await daemon.stop()).toBe(0);
  expect(existsSync(join(box.state, "daemon.json"))).toBe(false);
});

test("a second daemon is refused, until the first is killed", async ({ box }) => {
  const first = await box.startDaemon();
  expect(await box.run(["start", "--port", "0"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`already running on this store (process ${first.pid})`),
  });
  await first.stop("SIGKILL");
  expect((await box.json(["status"])).running).toBe(false);
  expect((await box.startDaemon()).pid).not.toBe(first.pid);
});

test("a port in use gets one sentence", async ({ box }) => {
  const server = createServer().listen(0, "127.0.0.1");
  box.cleanUps.push(() => server.close());
  await once(server, "listening");
  const { code, stderr } = await box.run(["start", "--port", String(server.address().port)]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^swapwatch: .*it is in use.*--port.*\n$/)]);
});

test("a store from a newer version gets one sentence, and is left as it is", async ({ box }) => {
  const path = box.write(join(box.state, "swapwatch.db"), "");
  openDatabase(path).exec("PRAGMA user_version = 999").close();
  const before = box.read(path);
  for (const command of ["start", "sessions"]) {
    expect(await box.run([command])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^swapwatch: .*newer swapwatch.*upgrade.*\n$/),
    });
  }
  expect(box.read(path)).toBe(before);
});

test("the websocket needs the token, and refuses a foreign Host or Origin", async ({ box }) => {
  const { port, headers } = await box.startDaemon();
  const tries = [
    {},
    { authorization: "Bearer wrong" },
    { ...headers, origin: "http://example.com" },
    { ...headers, host: `example.com:${port}` },
  ];
  const refusals = tries.map(async (given) =>
    (await once(new WebSocket(`ws://127.0.0.1:${port}/alerts`, { headers: given }), "error"))[0].message.slice(-3),
  );
  expect(await Promise.all(refusals)).toEqual(["401", "401", "403", "403"]);
});

test("the websocket resumes after a sequence number, and starts over for another store's", async ({ box }) => {
  const daemon = await box.startDaemon();
  for (let n = 0; n < 3; n++) box.add(switched());
  await daemon.hasRead(3);
  const feeds = await Promise.all(["?since=2", "", "?since=2&store=other"].map((query) => daemon.listen(query)));
  box.add(switched());
  await until(() => feeds.every((alerts) => alerts.at(-1)?.seq === 4));
  expect(feeds.map((alerts) => alerts.map(({ seq }) => seq))).toEqual([[3, 4], [4], [1, 2, 3, 4]]);
});

test("tail leaves no gap across a restart of the daemon", async ({ box }) => {
  const first = await box.startDaemon();
  const tail = box.spawn(process.execPath, [BIN, "tail", "--json"]);
  await until(async () => (await first.status()).websocketClients === 1);
  box.add(switched());
  await until(() => tail.stdout);
  await first.stop("SIGKILL");
  box.add(switched());
  await box.startDaemon();
  box.add(switched());
  await until(() => jsonLines(tail.stdout).length >= 3);
  expect(jsonLines(tail.stdout).map(({ seq }) => seq)).toEqual([1, 2, 3]);
});

test("a dead sink holds up no other, shows in status, and gets its alerts when it is back", async ({ box }) => {
  const bin = join(box.home, "bin");
  const daemon = await box.startDaemon([], { env: { PATH: bin } });
  box.add(new Transcript(undefined, { now: Date.now() }).turn().prompt().fallback());
  await until(async () => daemon.stdout && (await daemon.status()).sinks.some(({ error }) => error));
  const { stdout } = await box.run(["status"]);
  expect(stdout).toMatch(/desktop: failing \(1 alert waiting\): \S+ is not installed/);
  expect(stdout).toContain("Opus 4.8 (asked Fable 5)");
  for (const name of ["notify-send", "osascript"])
    box.write(join(bin, name), '#!/bin/sh\necho "$@" >> "$HOME/shown"\n', { mode: 0o755 });
  expect(await until(() => box.read("shown"))).toContain("Fable 5 → Opus 4.8");
});

test("a closed stdout does not end the daemon", async ({ box }) => {
  const daemon = await box.startDaemon();
  const alerts = await daemon.listen();
  daemon.child.stdout.destroy();
  for (const count of [1, 2]) {
    box.add(switched());
    await until(() => alerts.length === count);
  }
  expect((await daemon.status()).sinks).toMatchObject([{ name: "terminal", error: expect.any(String) }]);
});

test("control characters in a transcript or its name never reach the terminal", async ({ box }) => {
  const daemon = await box.startDaemon();
  const hostile = "\x1b]0;pwned\x07\x9b2J\r";
  const session = new Transcript(`s${hostile}`, undefined, { cwd: hostile })
    .prompt()
    .fallback(`a${hostile}`, `b${hostile}`, { apiRefusalCategory: hostile });
  box.append(`${hostile}.jsonl`, `{"torn\n${toLines(session.rows)}`);
  await until(() => daemon.stdout && daemon.stderr.includes("damaged"));
  const [status, scan] = await Promise.all([box.run(["status"]), box.run(["scan", box.projects])]);
  expect([daemon.stdout, daemon.stderr, status.stdout, scan.stdout].join("").replaceAll("\n", "")).not.toMatch(
    /\p{Cc}/u,
  );
});
