import { existsSync } from "node:fs";
import type { Command } from "commander";
import { loadSession } from "../../daemon/stored-session.ts";
import { type Disk, readDiskState, renderHandover, warnOfFlaggedFiles } from "../../probes/reports/handover.ts";
import { detailSession } from "../../probes/reports/session-detail.ts";
import { findSession } from "../../store/sql/sessions.ts";
import { examples } from "../options.ts";
import { note, printLines } from "../output.ts";
import { readStore } from "../read-store.ts";
import { runProgram } from "../setup/programs.ts";

const DISK: Disk = {
  exists: async (path) => existsSync(path),
  async output(argv) {
    const { ok, output } = runProgram(argv);
    return ok ? output : undefined;
  },
};

async function handover(wanted: string): Promise<void> {
  const found = await readStore((store, settings) => loadSession(store, findSession(store, wanted), settings));
  const [detail, disk] = [detailSession(found), await readDiskState(found.session, DISK)];
  printLines(renderHandover(detail, disk));
  const warning = warnOfFlaggedFiles(detail, disk);
  if (warning) note(warning);
}

export function define(command: Command): void {
  command
    .argument("<session>", 'a session id, the start of one, a name, or "last"')
    .addHelpText("after", examples("handover last"))
    .action(handover);
}
