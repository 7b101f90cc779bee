import type { Command } from "commander";
import { loadSession } from "../../daemon/stored-session.ts";
import { detailSession } from "../../probes/reports/session-detail.ts";
import { locationOf } from "../../probes/session/location.ts";
import { storedState } from "../../store/sql/attention.ts";
import { findSession } from "../../store/sql/sessions.ts";
import { examples } from "../options.ts";
import { printJson, printLines } from "../output.ts";
import { readStore } from "../read-store.ts";
import { renderSession } from "../render/session.ts";

function show(wanted: string, { json, all = false }: { json?: boolean; all?: boolean }): Promise<void> {
  return readStore((store, settings) => {
    const row = findSession(store, wanted);
    const detail = { ...detailSession(loadSession(store, row, settings)), ...locationOf(row) };
    const state = storedState(store, row);
    if (json) printJson({ ...detail, gaps: state.gaps });
    else printLines(renderSession(detail, state, all));
  });
}

export function define(command: Command): void {
  command
    .argument("<session>", 'a session id, the start of one, a name, or "last"')
    .option("--all", "shorten no list")
    .option("--json", "print JSON")
    .addHelpText("after", examples("show last", "show 60569bcc"))
    .action(show);
}
