/** `scan` and `report` beside ccusage, which reads the same files for their token counts. */

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sumOf } from "../probes/util/collections.ts";
import { size } from "../probes/util/text.ts";
import { walk } from "../store/files/walk.ts";
import { installPackage } from "../test/support/clients.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import {
  inSandbox,
  memoryMb,
  millis,
  seconds,
  swapwatch,
  type Timed,
  timeCommands,
  untilHistoryIsRead,
} from "./measure.ts";
import { writeTypicalHistory } from "./typical-history.ts";

const MEGABYTES = 800;

function ccusage(box: Sandbox, client = "claude"): Timed {
  const program = join(installPackage("ccusage", "20.0.24"), ".bin/ccusage");
  return {
    program,
    args: [client, "daily", "--offline", "--json"],
    env: { CLAUDE_CONFIG_DIR: join(box.home, ".claude"), CODEX_HOME: join(box.home, ".codex") },
  };
}

function fillHistory(box: Sandbox, folder: string | undefined): string {
  if (folder) cpSync(folder, box.projects, { recursive: true });
  else writeTypicalHistory(box.projects, MEGABYTES);
  const files = [...walk(box.projects)];
  return `${size(sumOf(files, (file) => file.size))} in ${files.length} files`;
}

async function measure(box: Sandbox, folder: string | undefined): Promise<string[]> {
  const name = fillHistory(box, folder);
  const report = swapwatch("report", "--since", "2020-01-01");
  const scanning = swapwatch("scan", "--json", box.projects);
  const [scan = 0, peer = 0, again = 0] = timeCommands(box, [scanning, ccusage(box), report], 9);
  const afresh = { program: "sh", args: ["-c", 'rm -r "$0" && exec "$@"', box.state, report.program, ...report.args] };
  const [first = 0] = timeCommands(box, [afresh], 3);

  rmSync(box.state, { recursive: true });
  const start = performance.now();
  const daemon = await box.startDaemon();
  await untilHistoryIsRead(daemon);
  const backfill = `${seconds(performance.now() - start)}, peak ${memoryMb(daemon.pid, "VmHWM").toFixed(0)} MB`;
  return [
    name,
    `  scan ${seconds(scan)}, ccusage ${seconds(peer)}: ${(scan / peer).toFixed(2)} times its time`,
    `  the first report ${seconds(first)}: ${(first / scan).toFixed(2)} times scan's time`,
    `  a second report ${millis(again)}: ${(peer / again).toFixed(1)} times as fast as ccusage`,
    `  the daemon's backfill ${backfill}`,
  ];
}

async function measureCodex(box: Sandbox, folder: string): Promise<string> {
  const sessions = join(box.home, ".codex/sessions");
  cpSync(folder, sessions, { recursive: true });
  const [scan = 0, peer = 0] = timeCommands(box, [swapwatch("scan", "--json", sessions), ccusage(box, "codex")], 9);
  return `Codex, ${size(sumOf(walk(sessions), (file) => file.size))}: scan ${seconds(scan)}, ccusage ${seconds(peer)}`;
}

/** `folder` holds projects of Claude Code's, and `codex` rollouts. Without the first, a history is made up. */
export async function benchScan(folder?: string, codex?: string): Promise<string[]> {
  const lines = await inSandbox((box) => measure(box, folder));
  return codex ? [...lines, await inSandbox((box) => measureCodex(box, codex))] : lines;
}
