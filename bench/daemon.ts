/** The daemon beside a large history: how soon it alerts, what it costs at rest, and how that grows. */

import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { startReceiver } from "../test/support/receiver.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import { Author, pathOf, ThreadWriter, writeCorpus, writeFile } from "./corpus.ts";
import { cpuMs, type Daemon, inSandbox, memoryMb, millis, quantile, seconds, untilHistoryIsRead } from "./measure.ts";
import type { Backfill } from "./proxy.ts";

/** The longest pause between two sweeps, so that one is always counted. */
const IDLE_SECONDS = 240;

function writeGigabyte(projects: string): void {
  writeCorpus(projects, new Author(7, { largeResults: 0.3 }), 20, ({ bytes }) => bytes >= 1e9);
}

/** From just before a fallback record is appended until its alert comes off the websocket. */
export async function alertTimes(
  box: Sandbox,
  daemon: Daemon,
  threads: ThreadWriter[],
  goOn = (): boolean => true,
): Promise<number[]> {
  const socket = new WebSocket(`ws://127.0.0.1:${daemon.port}/alerts`, { headers: daemon.headers });
  await once(socket, "open");
  const times: number[] = [];
  for (const thread of threads) {
    if (!goOn()) break;
    const rows = thread.prompt() + thread.fallback();
    const alerted = new Promise<void>((resolve) =>
      socket.on("message", (message) => message.toString().includes(thread.session) && resolve()),
    );
    const start = performance.now();
    appendFileSync(pathOf(box.projects, thread.session), rows);
    await alerted;
    times.push(performance.now() - start);
    socket.removeAllListeners("message");
    await sleep(25);
  }
  socket.terminate();
  return times;
}

function spread(times: number[]): string {
  return `median ${millis(quantile(times, 0.5))}, p99 ${millis(quantile(times, 0.99))} (${times.length} appends)`;
}

async function withFiles(box: Sandbox, count: number, atRest: boolean): Promise<string[]> {
  const { threads } = writeCorpus(box.projects, new Author(3, { largeResults: 0 }), 2, ({ files }) => files >= count);
  // The first webhook loads an HTTP client, which stays in memory.
  const receiver = await startReceiver(box);
  box.settings({ webhooks: [{ url: receiver.url }] });
  let start = performance.now();
  let daemon = await box.startDaemon();
  await untilHistoryIsRead(daemon);
  const lines = [`${count} transcripts`, `  first start: history read in ${seconds(performance.now() - start)}`];
  await sleep(3000);
  lines.push(`  append to websocket: ${spread(await alertTimes(box, daemon, threads.slice(0, 400)))}`);
  if (atRest) {
    await sleep(30_000);
    if (receiver.requests.length === 0) throw new Error("No alert reached the webhook.");
    const before = cpuMs(daemon.pid);
    await sleep(IDLE_SECONDS * 1000);
    const share = (cpuMs(daemon.pid) - before) / (IDLE_SECONDS * 10);
    lines.push(
      `  idle for ${IDLE_SECONDS} s after that: ${share.toFixed(2)}% of a core, ${memoryMb(daemon.pid, "VmRSS").toFixed(0)} MB resident`,
    );
  }
  await daemon.stop();

  start = performance.now();
  daemon = await box.startDaemon();
  const ready = performance.now() - start;
  await alertTimes(box, daemon, threads.slice(400, 401));
  lines.push(
    `  restart: watching in ${seconds(ready)}, first alert delivered after ${seconds(performance.now() - start)}`,
  );
  if (!atRest) return lines;

  await daemon.stop();
  writeGigabyte(join(box.home, "more"));
  start = performance.now();
  daemon = await box.startDaemon(["--no-desktop", "--watch", join(box.home, "more")]);
  await alertTimes(box, daemon, threads.slice(401, 402));
  lines.push(`  restart with 1 GB to backfill: first alert delivered after ${seconds(performance.now() - start)}`);
  const during = await alertTimes(box, daemon, threads.slice(402), () => !daemon.stderr.includes("History read"));
  return [...lines, `  append to websocket while 1 GB is backfilled: ${spread(during)}`];
}

/** What an ordinary turn and a fallback cost the daemon at the end of one session. */
async function withTurns(box: Sandbox, turns: number): Promise<string> {
  const author = new Author(5, { largeResults: 0 });
  const thread = new ThreadWriter(author, author.uuid());
  const path = pathOf(box.projects, thread.session);
  writeFile(path, thread.turn(1) + thread.prompt() + thread.fallback());
  for (let written = 0; written < turns; written += 100)
    appendFileSync(path, Array.from({ length: 100 }, () => thread.turn(1)).join(""));
  const start = performance.now();
  const daemon = await box.startDaemon();
  await untilHistoryIsRead(daemon);
  const backfill = `read in ${seconds(performance.now() - start)}, peak ${memoryMb(daemon.pid, "VmHWM").toFixed(0)} MB`;
  const appendTurns = async (count: number): Promise<void> => {
    for (let turn = 0; turn < count; turn++) await sleep(8).then(() => appendFileSync(path, thread.turn(1)));
  };
  await appendTurns(300);
  const before = cpuMs(daemon.pid);
  await appendTurns(500);
  const each = (cpuMs(daemon.pid) - before) / 500;
  const alert = quantile(await alertTimes(box, daemon, Array(15).fill(thread)), 0.5);
  return `one session of ${turns} turns: ${backfill}; then a new turn takes ${millis(each)} of CPU, and a fallback alerts in ${millis(alert)}`;
}

export async function benchFiles(): Promise<string[]> {
  return [
    ...(await inSandbox((box) => withFiles(box, 1000, false))),
    ...(await inSandbox((box) => withFiles(box, 10_000, true))),
  ];
}

export async function benchTurns(): Promise<string[]> {
  const lines: string[] = [];
  for (const turns of [100, 10_000, 100_000]) lines.push(await inSandbox((box) => withTurns(box, turns)));
  return lines;
}

export async function startBackfill(box: Sandbox): Promise<Backfill> {
  writeGigabyte(box.projects);
  const daemon = await box.startDaemon();
  return {
    isRunning: () => daemon.child.exitCode === null && !daemon.stderr.includes("History read"),
    stop: () => daemon.stop(),
  };
}
