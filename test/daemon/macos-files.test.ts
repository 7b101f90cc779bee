import { appendFileSync, linkSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { pino } from "pino";
import { expect, vi } from "vitest";
import { ChangeDetector } from "../../daemon/ingest/change-detector.ts";
import { until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { switched } from "../support/transcript.ts";

test("the latest rollouts are polled, however long they have been idle", async ({ box }) => {
  const rollouts = Array.from({ length: 200 }, (_, age) => {
    const file = box.write(`sessions/rollout-${(age * 37) % 200}.jsonl`, "");
    const at = new Date(Date.now() - (age + 3) * 86_400_000);
    utimesSync(file, at, at);
    return file;
  });
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const grown = new Set();
  const listener = { wake: (path) => grown.add(path), notice: ({ path, size }) => size > 0 && grown.add(path) };
  const detector = new ChangeDetector([join(box.home, "sessions")], true, listener, pino({ level: "silent" }));
  box.cleanUps.push(() => detector.stop().finally(() => vi.useRealTimers()));
  await detector.ready;
  // Among thousands of files, the next sweep is minutes away.
  Object.assign(detector, { sweepDueAt: Infinity });
  for (const file of rollouts) {
    // A write through a link elsewhere raises no event in the folder, like one to an open file on macOS.
    linkSync(file, join(box.home, basename(file)));
    appendFileSync(join(box.home, basename(file)), "{}\n");
  }
  vi.advanceTimersByTime(5000);
  expect(grown).toEqual(new Set(rollouts.slice(0, 64)));
});

test("Cowork's transcripts are watched, and not the files beside them", async ({ box }) => {
  const task = "Library/Application Support/Claude/local-agent-mode-sessions/account/org/local_1";
  const daemon = await box.startDaemon(undefined, { env: { CLAUDE_CONFIG_DIR: join(box.home, "other") } });
  const alerts = await daemon.listen();
  const session = switched();
  for (const beside of ["audit.jsonl", "outputs/data.jsonl", "uploads/run.jsonl"])
    box.write(join(task, beside), switched().text);
  box.write(join(task, ".claude/projects", session.path), session.text);
  expect((await until(() => alerts[0])).finding).toMatchObject({ kind: "model-switch", sessionId: session.session });
  await daemon.hasRead(1);
  expect((await daemon.status()).files).toBe(1);
});

test("the other apps' folders are watched, and a dev container's home by a setting", async ({ box }) => {
  const folders = [
    "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig/projects",
    "Library/Application Support/Claude-3p/local-agent-mode-sessions/a/b/local_1/.claude/projects",
    ".config/Claude/local-agent-mode-sessions/a/b/local_1/.claude/projects",
    "container-home/.claude/projects",
  ];
  box.settings({ watch: ["~/container-home/.claude/projects"] });
  const alerts = await (await box.startDaemon()).listen();
  const sessions = folders.map((folder) => {
    const session = switched();
    box.write(join(folder, session.path), session.text);
    return session.session;
  });
  await until(() => alerts.length >= folders.length);
  expect(alerts.map(({ finding }) => finding.sessionId).sort()).toEqual(sessions);
});
