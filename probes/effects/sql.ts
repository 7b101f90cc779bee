/** Database clients are judged by the statements that they are given. */

import type { Effect } from "../facts.ts";
import { hasFlag, operandsOf, optionValues } from "./arguments.ts";
import { strictest } from "./rule-table.ts";

const LOCAL_CLIENTS = new Set(["sqlite3", "duckdb"]);
const SERVER_CLIENTS = new Set(["psql", "mysql", "mariadb", "clickhouse-client", "sqlcmd"]);
const LITERALS_AND_COMMENTS = /'[^']*'|"[^"]*"|--[^\n]*|\/\*.{0,2000}?\*\//gs;

function statementEffect(statement: string, change: Effect): Effect {
  if (/^(drop|truncate)\b|\bdelete\s+from\b|^alter\b.{0,300}\bdrop\b/is.test(statement)) return "destructive";
  if (
    /^(update|create|alter|grant|revoke|replace|merge|copy|vacuum)\b|\b(into|update\s+\S+\s+set)\b/i.test(statement)
  ) {
    return change;
  }
  const looks =
    /^(select|with|show|explain|describe|pragma|begin|commit|rollback|use)\b|^\\[dlx]|^\.(tables|schema|mode|headers)/i;
  return statement === "" || looks.test(statement) ? "read" : "unknown";
}

/** Undefined when the program is no database client. */
export function sqlEffect(program: string, args: string[], input: string | undefined): Effect | undefined {
  const local = LOCAL_CLIENTS.has(program);
  if (!local && !SERVER_CLIENTS.has(program)) return undefined;
  const given = local
    ? operandsOf(args, ["-separator"]).slice(1)
    : args.filter((_, index) => /^-[a-zA-Z]*[ceqQ]$/.test(args[index - 1] ?? ""));
  const scripts = [...given, ...optionValues(args, ["--command", "--execute", "--query"]), ...(input ? [input] : [])];
  const fromFile = scripts.length === 0 || (!local && hasFlag(args, "-f --file"));
  return scripts
    .flatMap((script) => script.replace(LITERALS_AND_COMMENTS, "_").split(";"))
    .map((statement) => statementEffect(statement.replace(/^[\s_]+/, ""), local ? "write" : "outward"))
    .reduce(strictest, fromFile ? "unknown" : "read");
}
