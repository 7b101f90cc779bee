/** Database clients are judged by the statements that they are given. */

import type { Effect } from "../session/facts.ts";
import { hasFlag, operandsOf, optionValues, shortOptions, spelledOut } from "./arguments.ts";
import { type RuleMatch, strictest } from "./rule-table.ts";

const LOCAL_CLIENTS = new Set(["sqlite3", "duckdb"]);
/** The letters of each client's options: those that take a statement, and those that take any other value. */
const SERVER_CLIENTS = new Map<string, [statement: string, other: string]>([
  ["psql", ["c", "dfFhLopPRTUv"]],
  ["mysql", ["e", "DhpPSu"]],
  ["mariadb", ["e", "DhpPSu"]],
  ["cqlsh", ["e", "fkpu"]],
  ["snowsql", ["q", "acdfrsuw"]],
  ["clickhouse-client", ["q", "dhu"]],
  ["sqlcmd", ["qQ", "dHiPSU"]],
]);
const LITERALS_AND_COMMENTS = /'[^']*'|"[^"]*"|--[^\n]*|\/\*.{0,2000}?\*\//gs;

/** Keywords that come before a bracket, and functions that only compute. Any other function may change data. */
const HARMLESS_CALLS = new Set(
  `select from join on using where and or not in exists any all as by over filter group values having when then else
  between like union except intersect distinct lateral explain count sum avg min max round floor ceil abs coalesce
  nullif ifnull if greatest least cast numeric decimal varchar length lower upper trim substr substring replace concat
  left right split_part now date datetime date_trunc date_format strftime extract to_char age row_number rank lag lead
  array_agg string_agg group_concat json_agg json_extract unnest generate_series version database current_database
  pg_size_pretty pg_database_size pg_relation_size pg_total_relation_size table_info index_list`.split(/\s+/),
);

function callsUnfamiliar(statement: string): boolean {
  return [...statement.matchAll(/\b(\w+)\s*\(/g)].some(([, name = ""]) => !HARMLESS_CALLS.has(name.toLowerCase()));
}

function statementEffect(statement: string, change: Effect): Effect {
  if (/^(drop|truncate)\b|\bdelete\s+from\b|^alter\b.{0,300}\bdrop\b/is.test(statement)) return "destructive";
  if (
    /^(update|create|alter|grant|revoke|replace|merge|copy|vacuum)\b|\b(into|update\s+\S+\s+set)\b|^pragma\b[^=]*=/i.test(
      statement,
    )
  ) {
    return change;
  }
  const looks =
    /^(select|with|show|explain|describe|pragma|begin|commit|rollback|use)\b|^\\[dlx]|^\.(tables|schema|mode|headers)/i;
  return statement === "" || (looks.test(statement) && !callsUnfamiliar(statement)) ? "read" : "unknown";
}

const DESTROYS =
  /^(drop\s+(table|database|schema|keyspace|index|view|user|role|stream|measurement)\b|truncate\s+(table\s|\S+$)|delete\s+from\s)|^match\s*\(.*\bdelete\b/is;

function statementsIn(script: string): string[] {
  // A quoted name stays, so that the statement still says what it acts on.
  const blank = (quoted: string): string => (/^"\w{1,64}"$/.test(quoted) ? `_${quoted.slice(1, -1)}_` : "_");
  return script
    .replace(LITERALS_AND_COMMENTS, blank)
    .split(";")
    .map((statement) => statement.replace(/^[\s_]+/, "").trimEnd());
}

function destroying(statement: string): RuleMatch {
  const target = statement.slice(0, 300).replace(/\b_(\w+)_\b/g, '"$1"');
  return { effect: "destructive", reason: "drops or deletes data in a database", target };
}

/** For text given to a program that may be no database client, so only whole, plain statements count. */
export function destructiveStatement(script: string): RuleMatch | undefined {
  const statement = statementsIn(script).find((it) => DESTROYS.test(it));
  return statement === undefined ? undefined : destroying(statement);
}

/** Undefined when the program is no database client. */
export function sqlMatch(program: string, args: string[], input: string | undefined): RuleMatch | undefined {
  const local = LOCAL_CLIENTS.has(program);
  if (!local && !SERVER_CLIENTS.has(program)) return undefined;
  const [statement, other = ""] = SERVER_CLIENTS.get(program) ?? [];
  const others = shortOptions(other);
  const options = [...shortOptions(statement ?? ""), "--command", "--execute", "--query"];
  const given = local ? operandsOf(args, ["-separator"]).slice(1) : optionValues(args, options, others);
  const scripts = [...given, ...(input ? [input] : [])];
  const fromFile = scripts.length === 0 || (!local && hasFlag(spelledOut(args, [...options, ...others]), "-f --file"));
  let effect: Effect = fromFile ? "unknown" : "read";
  for (const statement of scripts.flatMap(statementsIn)) {
    effect = strictest(effect, statementEffect(statement, local ? "write" : "outward"));
    if (effect === "destructive") return destroying(statement);
  }
  return { effect };
}
