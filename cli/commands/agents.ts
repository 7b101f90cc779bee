import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { StoredActivity } from "../../daemon/agent-activity.ts";
import type { RunningAgent } from "../../probes/reports/running-agents.ts";
import { examples } from "../options.ts";
import { printJson, printLines } from "../output.ts";
import { readStore } from "../read-store.ts";
import { renderAgents } from "../render/agents.ts";
import { atMost } from "../render/table.ts";
import { stopSignal } from "../signals.ts";

const REFRESH_MS = 1000;
/** A slow reading, as with no daemon, is repeated less often. */
const PAUSE_PER_WORK = 10;

/** Its own screen, with no cursor and no wrapping, so that a row is a line. */
const [ENTER, LEAVE] = ["\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"];

async function follow(read: () => Promise<RunningAgent[]>): Promise<void> {
  const signal = stopSignal();
  process.stdout.write(ENTER);
  try {
    while (!signal.aborted) {
      const startedAt = performance.now();
      const room = (process.stdout.rows || Infinity) - 4;
      const lines = atMost(room, renderAgents(await read(), Date.now()), "--once lists them");
      process.stdout.write(`\x1b[H${[...lines, "", "Ctrl-C to leave."].join("\x1b[K\n")}\x1b[J`);
      const pause = Math.max(REFRESH_MS, (performance.now() - startedAt) * PAUSE_PER_WORK);
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
  } finally {
    process.stdout.write(LEAVE);
  }
}

async function agents({ json, once }: { json?: boolean; once?: boolean }): Promise<void> {
  const stored = new StoredActivity();
  async function read(): Promise<RunningAgent[]> {
    const activity = await readStore((store, settings) => stored.read(store, settings, Date.now()), []);
    const running = activity.flatMap((session) => session.running);
    return running.sort((a, b) => Date.parse(a.startedAt ?? "") - Date.parse(b.startedAt ?? "") || 0);
  }
  if (json) printJson({ schema: 1, agents: await read() });
  else if (once || !process.stdout.isTTY) printLines(renderAgents(await read(), Date.now()));
  else await follow(read);
}

export function define(command: Command): void {
  command
    .option("--once", "print the list once, even on a terminal")
    .option("--json", "print JSON, once")
    .addHelpText("after", examples("agents", "agents --json"))
    .action(agents);
}
