/** Every command that answers a question, and the page's routes: with a daemon and without, at three sizes of history. */

import { cpSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { sumOf } from "../probes/util/collections.ts";
import { size } from "../probes/util/text.ts";
import { walk } from "../store/files/walk.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import { type Daemon, inSandbox, millis, quantile, swapwatch, type Timed, timeCommands } from "./measure.ts";
import { writeTypicalHistory } from "./typical-history.ts";

const ALL_TIME = "--since 2020-01-01";
const COMMANDS = [
  `report ${ALL_TIME}`,
  "status",
  "agents --once",
  "sessions",
  "show ID",
  "handover ID",
  "effects",
  "ack ID",
  "doctor",
];
const ROUTES = [
  "status",
  "sessions",
  "sessions?search=shop",
  "attention",
  "switches",
  "report?days=3000",
  "sessions/ID",
];

/** A copy with the same ids would count as a fork. */
function addCopy(box: Sandbox, folder: string, copy: number): void {
  const rename = (text: string): string =>
    text.replace(/\b[0-9a-f]{2}(?=[0-9a-f]{6}-[0-9a-f]{4}-)/g, `f${copy}`).replace(/\b(msg|toolu|req)_/g, `$1_${copy}`);
  for (const { path } of walk(folder))
    box.write(
      join(box.projects, `copy-${copy}`, rename(relative(folder, path))),
      rename(readFileSync(path, "latin1")),
      "latin1",
    );
}

/** The main transcript that nine in ten are smaller than. */
function largeSession(folder: string): string {
  const files = [...walk(folder)]
    .filter(({ path }) => /[0-9a-f-]{36}\.jsonl$/.test(path))
    .sort((a, b) => a.size - b.size);
  return files[Math.floor(files.length * 0.9)]?.path ?? "";
}

async function timeRoute({ url, headers }: Daemon, route: string): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < 5; run++) {
    const start = performance.now();
    const response = await fetch(`${url}/api/${route}`, { headers });
    if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
    await response.arrayBuffer();
    times.push(performance.now() - start);
  }
  return quantile(times, 0.5);
}

async function measure(box: Sandbox, transcript: string): Promise<string[]> {
  const files = [...walk(box.projects)];
  const id = basename(transcript, ".jsonl");
  const start = performance.now();
  await box.run(["report", ...ALL_TIME.split(" ")]);
  const first = performance.now() - start;
  const commands: Timed[] = [
    ...COMMANDS.map((command) => swapwatch(...command.replace("ID", id).split(" "))),
    { ...swapwatch("statusline"), input: JSON.stringify({ session_id: id, transcript_path: transcript }) },
  ];
  const alone = timeCommands(box, commands);
  const daemon = await box.startDaemon();
  await box.run(["report"]);
  const beside = timeCommands(box, commands);
  const routes: string[] = [];
  for (const route of ROUTES)
    routes.push(`  /api/${route}: ${millis(await timeRoute(daemon, route.replace("ID", id)))}`);
  await daemon.stop();
  return [
    `${size(sumOf(files, (file) => file.size))} in ${files.length} files; ID has ${size(statSync(transcript).size)}; the first report ${millis(first)}`,
    ...[...COMMANDS, "statusline"].map(
      (name, i) => `  ${name}: ${millis(alone[i] ?? 0)}, with a daemon ${millis(beside[i] ?? 0)}`,
    ),
    ...routes,
  ];
}

/** `folder` holds projects of Claude Code's. Without it, a history is made up. */
export function benchCommands(folder?: string): Promise<string[]> {
  return inSandbox(async (box) => {
    const source = folder ?? join(box.home, "made-up");
    if (!folder) writeTypicalHistory(source, 400);
    const transcript = join(box.projects, relative(source, largeSession(source)));
    cpSync(largeSession(source), transcript);
    const one = await measure(box, transcript);
    cpSync(source, box.projects, { recursive: true });
    rmSync(box.state, { recursive: true });
    const all = await measure(box, transcript);
    for (let copy = 1; copy < 10; copy++) addCopy(box, source, copy);
    rmSync(box.state, { recursive: true });
    return [...one, ...all, ...(await measure(box, transcript))];
  });
}
