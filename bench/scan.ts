/** `scan` and `effects` beside ccusage, which reads the same files for their token counts. */

import { cpSync } from "node:fs";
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

function ccusage(box: Sandbox): Timed {
  const program = join(installPackage("ccusage", "20.0.24"), ".bin/ccusage");
  return {
    program,
    args: ["claude", "daily", "--offline", "--json"],
    env: { CLAUDE_CONFIG_DIR: join(box.home, ".claude") },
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
  const [scan = 0, peer = 0] = timeCommands(box, [swapwatch("scan", "--json", box.projects), ccusage(box)], 9);

  const start = performance.now();
  const daemon = await box.startDaemon();
  await untilHistoryIsRead(daemon);
  const backfill = `${seconds(performance.now() - start)}, peak ${memoryMb(daemon.pid, "VmHWM").toFixed(0)} MB`;
  await daemon.stop();
  const [effects = 0] = timeCommands(box, [swapwatch("effects")]);
  return [
    name,
    `  scan ${seconds(scan)}, ccusage ${seconds(peer)}: ${(scan / peer).toFixed(2)} times its time`,
    `  the daemon's backfill ${backfill}`,
    `  effects once stored ${millis(effects)}: ${(peer / effects).toFixed(1)} times as fast as ccusage`,
  ];
}

/** `folder` holds projects of Claude Code's. Without it, a history is made up. */
export function benchScan(folder?: string): Promise<string[]> {
  return inSandbox((box) => measure(box, folder));
}
