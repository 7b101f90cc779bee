/** Counts and lists calls from the ledger. */

import { explainMissingFiles } from "../../probes/reports/lower-bound.ts";
import type { Outcome } from "../../probes/session/calls.ts";
import type { Effect } from "../../probes/session/facts.ts";
import { groupBy, sumOf } from "../../probes/util/collections.ts";
import { compareText } from "../../probes/util/text.ts";
import { packedField } from "./fact-packing.ts";
import type { Store } from "./store.ts";

export const DIMENSIONS = ["session", "project", "class", "tool", "model", "day", "hour"] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export interface EffectFilter {
  session?: number;
  sessions?: number[];
  since?: number;
  until?: number;
  /** Agent launches are left out unless asked for. */
  classes?: (Effect | "agent")[];
  tools?: string[];
}

export const COUNTS = ["ran", "failed", "unrecorded", "repeated", "mayHaveRun", "denied"] as const;
export type Counts = Record<(typeof COUNTS)[number], number>;
export type CountRow = Partial<Record<Dimension, string | null>> & Counts;

export interface CallRow {
  at: string | null;
  session: string;
  project: string | null;
  agent: string | null;
  id: string;
  tool: string;
  class: string;
  model: string | null;
  outcome: Outcome;
  denial: string | null;
  recorded: boolean;
  repeats: string | null;
  label: string;
  /** What a destructive call does. */
  reason: string | null;
}

const QUARTER_MS = 900_000;
const RAN = "outcome IN ('ran', 'failed')";
const SUMS = `total(calls) FILTER (WHERE ${RAN}) AS ran, total(calls) FILTER (WHERE outcome = 'failed') AS failed,
  total(calls) FILTER (WHERE withdrawn AND ${RAN}) AS unrecorded, total(calls) FILTER (WHERE repeated) AS repeated,
  total(calls) FILTER (WHERE outcome = 'issued') AS mayHaveRun, total(calls) FILTER (WHERE outcome = 'denied') AS denied`;
const LISTED = "IN (SELECT value FROM json_each(@sessions))";

function conditions({ session, sessions, classes, tools }: EffectFilter): string {
  return [
    classes ? "class IN (SELECT value FROM json_each(@classes))" : "class != 'agent'",
    tools && "lower(tool) IN (SELECT lower(value) FROM json_each(@tools))",
    session !== undefined && "session = @session",
    sessions && `session ${LISTED}`,
  ]
    .filter(Boolean)
    .join(" AND ");
}

function valuesOf(filter: EffectFilter): Record<string, unknown> {
  const { since = 0, until = Number.MAX_SAFE_INTEGER } = filter;
  const [first, last] = [Math.ceil(since / QUARTER_MS), Math.floor(until / QUARTER_MS)];
  // The range's ragged ends, in milliseconds.
  const headEnds = Math.min(first * QUARTER_MS, until);
  const tailStarts = Math.max(last * QUARTER_MS, headEnds);
  return {
    ...filter,
    classes: JSON.stringify(filter.classes),
    tools: JSON.stringify(filter.tools),
    sessions: JSON.stringify(filter.sessions) ?? null,
    since,
    until,
    first,
    last,
    headEnds,
    tailStarts,
  };
}

/** Whole quarters of an hour come from their totals, and only the range's ends from the calls themselves. */
function counted(filter: EffectFilter): string {
  const where = conditions(filter);
  const totals = `SELECT * FROM call_counts WHERE ${where}`;
  if (filter.since === undefined && filter.until === undefined) return totals;
  const calls = `SELECT session, at / ${QUARTER_MS}, tool, class, coalesce(model, ''), outcome, coalesce(denial, ''), withdrawn,
    repeats IS NOT NULL, 1 FROM ledger INDEXED BY ledger_by_time WHERE ${where}`;
  return `${totals} AND quarter >= @first AND quarter < @last
    UNION ALL ${calls} AND at >= @since AND at < @headEnds UNION ALL ${calls} AND at >= @tailStarts AND at < @until`;
}

/** The quarter's start on the local clock, in milliseconds. */
function localStart(quarter: number): number {
  const at = quarter * QUARTER_MS;
  return at - new Date(at).getTimezoneOffset() * 60_000;
}

function localTime(quarter: number, withHour: boolean): string | null {
  if (quarter === 0) return null;
  const local = new Date(localStart(quarter)).toISOString();
  return withHour ? `${local.slice(0, 10)} ${local.slice(11, 13)}:00` : local.slice(0, 10);
}

/** Numbers the local days or hours, so that SQL can sum them: it knows no time zones. */
function periodFinder(hourly: boolean): (quarter: number) => number {
  const known = new Map<number, number>();
  return (quarter) => {
    const period = known.get(quarter) ?? Math.floor(localStart(quarter) / (hourly ? 36e5 : 864e5));
    known.set(quarter, period);
    return period;
  };
}

export function addCounts(rows: readonly Counts[]): Counts {
  return Object.fromEntries(COUNTS.map((count) => [count, sumOf(rows, (row) => row[count])])) as Counts;
}

type RawCounts = Counts & { session: number; quarter: number; class: string; tool: string; model: string };

/** Days and hours are local. */
export function countEffects(store: Store, filter: EffectFilter, by: readonly Dimension[]): CountRow[] {
  const columns = [
    ...new Set(by.map((it) => (it === "project" ? "session" : it === "day" || it === "hour" ? "quarter" : it))),
  ];
  store.db.function("local_period", periodFinder(by.includes("hour")));
  const rows = store.all<RawCounts>(
    `SELECT ${columns}, ${SUMS} FROM (${counted(filter)})
     GROUP BY ${columns.map((column) => (column === "quarter" ? "local_period(quarter)" : column))}`,
    valuesOf(filter),
  );
  const named = columns.includes("session")
    ? store.all<{ id: number; name: string; project: string | null }>("SELECT id, name, project FROM session_rows")
    : [];
  const sessions = new Map(named.map((row) => [row.id, row]));
  const valueIn = (row: RawCounts, dimension: Dimension): string | null => {
    if (dimension === "session" || dimension === "project")
      return sessions.get(row.session)?.[dimension === "session" ? "name" : dimension] ?? null;
    return dimension === "day" || dimension === "hour"
      ? localTime(row.quarter, dimension === "hour")
      : row[dimension] || null;
  };
  return [...groupBy(rows, (row) => JSON.stringify(by.map((dimension) => valueIn(row, dimension))))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, group]) => {
      const values: (string | null)[] = JSON.parse(key);
      return { ...Object.fromEntries(by.map((dimension, i) => [dimension, values[i]])), ...addCounts(group) };
    });
}

export function countRan(store: Store, filter: EffectFilter): number {
  return store.column<number>(`SELECT total(calls) FROM (${counted(filter)}) WHERE ${RAN}`, valuesOf(filter))[0] ?? 0;
}

/** Every call and launch that the filter covers, by tool and by how it was denied: null when it was not. */
export function countDenials(
  store: Store,
  filter: EffectFilter,
): { tool: string; denial: string | null; calls: number }[] {
  const all: EffectFilter = {
    ...filter,
    classes: filter.classes ?? ["read", "write", "unknown", "outward", "destructive", "agent"],
  };
  return store.all(
    `SELECT tool, nullif(denial, '') AS denial, sum(calls) AS calls FROM (${counted(all)}) GROUP BY tool, denial`,
    valuesOf(all),
  );
}

/** Oldest first. */
export function* listCalls(store: Store, filter: EffectFilter): Generator<CallRow> {
  const timed = filter.since === undefined && filter.until === undefined ? "" : "AND at >= @since AND at < @until";
  const sql = `SELECT at, s.name AS session, project, nullif(f.thread, '') AS agent, substr(f.key, 6) AS id, tool, class,
      l.model, outcome, denial, withdrawn, repeats, ${packedField("label")} AS label, ${packedField("reason")} AS reason
    FROM (SELECT * FROM ledger WHERE ${conditions(filter)} ${timed}) l JOIN session_rows s ON s.id = l.session
      CROSS JOIN facts f ON f.id = l.fact CROSS JOIN templates t ON t.id = f.template ORDER BY at, l.session, f.key`;
  type Raw = Omit<CallRow, "at" | "recorded"> & { at: number | null; withdrawn: number };
  for (const { at, withdrawn, repeats, label, reason, ...row } of store.each<Raw>(sql, valuesOf(filter))) {
    yield {
      at: at === null ? null : new Date(at).toISOString(),
      ...row,
      recorded: withdrawn === 0,
      repeats,
      label,
      reason,
    };
  }
}

/** The sessions in the filter's range whose counts are lower bounds. */
export function listLowerBounds(store: Store, filter: EffectFilter): { session: string; reason: string }[] {
  const missing = "FROM agent_rows WHERE session = s.id AND body ->> 'missingCalls' NOT NULL";
  const sql = `SELECT name AS session, lower_bound AS reason, (SELECT count(*) ${missing}) AS agents,
      (SELECT total(body ->> 'missingCalls') ${missing}) AS calls
    FROM session_rows s WHERE (lower_bound NOT NULL OR agents > 0) AND last_at >= @since AND first_at < @until
      AND (@session IS NULL OR id = @session) AND (@sessions IS NULL OR id ${LISTED})`;
  const values = { ...valuesOf(filter), session: filter.session ?? null };
  return store
    .all<{ session: string; reason: string | null; agents: number; calls: number }>(sql, values)
    .map(({ session, reason, agents, calls }) => ({ session, reason: reason ?? explainMissingFiles(agents, calls) }));
}
