import type { Command } from "commander";
import { loadSession } from "../../daemon/stored-session.ts";
import type { SessionReport } from "../../probes/reports/session-report.ts";
import { briefOf } from "../../store/sql/attention.ts";
import { listSessions } from "../../store/sql/sessions.ts";
import { examples, moment, wholeNumber } from "../options.ts";
import { jsonArray, paint, printLines, printPieces, progressLine } from "../output.ts";
import { readStore } from "../read-store.ts";
import { sessionTable } from "../render/session-table.ts";

const ROWS_IN_A_TABLE = 30;

async function sessions({ since, limit, json }: { since?: number; limit?: number; json?: boolean }): Promise<void> {
  await readStore(async (store, settings) => {
    if (!json) {
      const most = limit ?? ROWS_IN_A_TABLE;
      const rows = listSessions(store, { since, limit: most + 1 });
      const more = rows.length > most ? [paint("dim", "There are more: raise --limit.")] : [];
      return printLines(
        rows.length === 0
          ? [`No sessions are stored${since === undefined ? " yet" : " for that time"}.`]
          : [...sessionTable(rows.slice(0, most).map((row) => ({ ...row, ...briefOf(store, row) }))), ...more],
      );
    }
    const rows = listSessions(store, { since, limit });
    const progress = progressLine();
    function* reports(): Generator<SessionReport> {
      for (const [index, row] of rows.entries()) {
        if (!process.stdout.isTTY) progress.update(`Session ${index + 1} of ${rows.length}`);
        yield loadSession(store, row, settings).report;
      }
      progress.clear();
    }
    await printPieces(jsonArray(reports(), '{"schema": 1, "sessions": ', "}"));
  });
}

export function define(command: Command): void {
  command
    .option("--since <when>", "only those active since an age (2h) or a date", moment)
    .option("--limit <n>", "at most this many (default: 30 in a table, all in JSON)", wholeNumber())
    .option("--json", "print JSON, with each session as scan reports it")
    .addHelpText("after", examples("sessions --since 7d"))
    .action(sessions);
}
