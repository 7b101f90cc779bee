import type { Command } from "commander";
import { UserError } from "../../probes/util/errors.ts";
import { runUserQuery } from "../../store/sql/user-query.ts";
import { csvOption, examples } from "../options.ts";
import { jsonArray, printPieces } from "../output.ts";
import { readStore } from "../read-store.ts";
import { csv } from "../render/csv.ts";
import { streamTable } from "../render/table.ts";

function sql(query: string, options: { json?: boolean; csv?: boolean }): Promise<void> {
  return readStore(async (store) => {
    const { columns, rows } = runUserQuery(store, query);
    const twice = columns.find((column, index) => columns.indexOf(column) !== index);
    if (options.json && twice !== undefined)
      throw new UserError(`Two columns are named "${twice}", and JSON would keep only one; rename one with AS.`);
    function* objects(): Generator<unknown> {
      for (const row of rows) yield Object.fromEntries(columns.map((column, index) => [column, row[index]]));
    }
    if (options.json) await printPieces(jsonArray(objects()));
    else await printPieces((options.csv ? csv : streamTable)(columns, rows));
  });
}

export function define(command: Command): void {
  command
    .argument("<query>", "over sessions, findings, alerts, calls, agents, tokens, guard_log and problems")
    .option("--json", "print a JSON array of rows")
    .addOption(csvOption("with a header"))
    .addHelpText("after", examples('sql "SELECT cause, count(*) FROM findings GROUP BY cause"'))
    .action(sql);
}
