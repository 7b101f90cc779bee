import { type Command, Option } from "commander";
import { EFFECTS } from "../../probes/session/facts.ts";
import { toJson } from "../../probes/util/text.ts";
import {
  addCounts,
  COUNTS,
  countDenials,
  countEffects,
  DIMENSIONS,
  type Dimension,
  type EffectFilter,
  listCalls,
  listLowerBounds,
} from "../../store/sql/effects.ts";
import { findSession, sessionsInProject } from "../../store/sql/sessions.ts";
import type { Store } from "../../store/sql/store.ts";
import { csvOption, examples, listOf, moment, projectOption } from "../options.ts";
import { jsonArray, note, printJson, printLines, printPieces } from "../output.ts";
import { readStore } from "../read-store.ts";
import {
  CALL_COLUMNS,
  DENIAL_COLUMNS,
  denialRows,
  lowerBoundNote,
  renderCalls,
  renderCounts,
  renderDenials,
} from "../render/effects.ts";
import type { Cell } from "../render/table.ts";

interface EffectsOptions extends Pick<EffectFilter, "since" | "until"> {
  project?: string;
  session?: string;
  class?: EffectFilter["classes"];
  tool?: string[];
  groupBy?: Dimension[];
  list?: boolean;
  denials?: boolean;
  json?: boolean;
  csv?: boolean;
}

async function printCsv<Column extends string>(
  columns: readonly Column[],
  rows: Iterable<Partial<Record<Column, Cell>>>,
): Promise<void> {
  const { csv } = await import("../render/csv.ts");
  function* cells(): Generator<Cell[]> {
    for (const row of rows) yield columns.map((column) => row[column]);
  }
  await printPieces(csv(columns, cells()));
}

function filterOf(store: Store, options: EffectsOptions): EffectFilter {
  const { session, project, since, until } = options;
  return {
    session: session === undefined ? undefined : findSession(store, session).rowId,
    sessions: project === undefined ? undefined : sessionsInProject(store, project),
    since,
    until,
    classes: options.class,
    tools: options.tool,
  };
}

async function printEffects(store: Store, options: EffectsOptions): Promise<void> {
  const { json, csv, groupBy = ["class"] } = options;
  const filter = filterOf(store, options);
  if (options.denials) {
    const { rows, total } = denialRows(countDenials(store, filter));
    if (json) return printJson({ rows, total });
    return csv ? printCsv(DENIAL_COLUMNS, rows) : printLines(renderDenials(rows, total));
  }
  const lowerBounds = listLowerBounds(store, filter);
  if (options.list) {
    const calls = listCalls(store, filter);
    if (json) await printPieces(jsonArray(calls, `{"lowerBounds": ${toJson(lowerBounds)}, "calls": `, "}"));
    else if (csv) await printCsv(CALL_COLUMNS, calls);
    else printLines(renderCalls([...calls]));
  } else {
    const rows = countEffects(store, filter, groupBy);
    if (json) printJson({ rows, total: addCounts(rows), lowerBounds });
    else if (csv) await printCsv([...groupBy, ...COUNTS], rows);
    else printLines(renderCounts(rows, groupBy));
  }
  if (lowerBounds.length === 0 || json) return;
  if (csv) note(lowerBoundNote(lowerBounds));
  else printLines(["", lowerBoundNote(lowerBounds)]);
}

function effects(options: EffectsOptions): Promise<void> {
  return readStore((store) => printEffects(store, options));
}

export function define(command: Command): void {
  command
    .option("--session <id>", 'a session id, the start of one, a name, or "last"')
    .addOption(projectOption())
    .option("--since <when>", "from an age (2h) or a date", moment)
    .option("--until <when>", "before an age or a date", moment)
    .option("--class <classes>", `any of ${EFFECTS.join(", ")}, or agent for launches`, listOf([...EFFECTS, "agent"]))
    .option("--tool <tools>", "only these tools", listOf())
    .option("--group-by <fields>", `any of ${DIMENSIONS.join(", ")} (default: class)`, listOf(DIMENSIONS))
    .addOption(new Option("--list", "list the calls themselves").conflicts("groupBy"))
    .addOption(new Option("--denials", "count denials by tool and kind").conflicts(["list", "groupBy"]))
    .option("--json", "print JSON")
    .addOption(csvOption("with a header"))
    .addHelpText(
      "after",
      examples("effects --since 2h --group-by tool", "effects --session last --class outward,destructive --list"),
    )
    .action(effects);
}
