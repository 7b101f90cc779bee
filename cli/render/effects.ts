import { projectName } from "../../notifier/format.ts";
import { displayName } from "../../probes/clients/models.ts";
import { groupBy, sumOf } from "../../probes/util/collections.ts";
import { plural, sanitize, shortId } from "../../probes/util/text.ts";
import { addCounts, type CallRow, COUNTS, type CountRow, type Dimension } from "../../store/sql/effects.ts";
import { dateTime, percent, shortPath } from "./format.ts";
import { table } from "./table.ts";

const NO_CALLS = ["No calls match."];

export const CALL_COLUMNS = [
  "at",
  "session",
  "project",
  "agent",
  "id",
  "tool",
  "class",
  "model",
  "outcome",
  "denial",
  "recorded",
  "repeats",
  "label",
  "reason",
] as const;

function shown(dimension: Dimension, value: string | null | undefined): string {
  if (!value) return "not known";
  if (dimension === "session") return shortId(value);
  return dimension === "model" ? displayName(value) : dimension === "project" ? shortPath(value) : value;
}

export function renderCounts(rows: readonly CountRow[], by: readonly Dimension[]): string[] {
  if (rows.length === 0) return NO_CALLS;
  const total = addCounts(rows);
  return table(
    [...by, "ran", "of which failed", "unrecorded", "repeated", "may have run", "denied"],
    [
      ...rows.map((row) => [
        ...by.map((dimension) => shown(dimension, row[dimension])),
        ...COUNTS.map((count) => row[count]),
      ]),
      ...(rows.length > 1
        ? [[...by.map((_, index) => (index === 0 ? "total" : "")), ...COUNTS.map((count) => total[count])]]
        : []),
    ],
  );
}

function fate({ outcome, denial, recorded, repeats }: CallRow): string {
  const what = outcome === "issued" ? "may have run" : denial ? `denied: ${denial}` : outcome;
  return [what, !recorded && "withdrawn", repeats && "repeat"].filter(Boolean).join(", ");
}

export function renderCalls(calls: readonly CallRow[]): string[] {
  const rows = calls.map((call) => [
    dateTime(call.at),
    projectName(call.project),
    shortId(call.session),
    call.agent ? shortId(call.agent) : "main",
    shown("model", call.model),
    call.tool,
    call.class,
    fate(call),
    call.reason ? `${call.label} (${call.reason})` : call.label,
  ]);
  return calls.length === 0
    ? NO_CALLS
    : table(["time", "project", "session", "thread", "model", "tool", "class", "outcome", "call"], rows);
}

export function lowerBoundNote(bounds: readonly { session: string; reason: string }[]): string {
  const [first] = bounds;
  const others = bounds.length > 1 ? ` Likewise in ${plural(bounds.length - 1, "other session")}.` : "";
  const advice = first?.reason.includes("withdrawn") ? ' Hooks close the gap: "swapwatch install".' : "";
  return sanitize(
    `This is a lower bound. In session ${shortId(first?.session ?? "")}, ${first?.reason}.${others}${advice}`,
  );
}

export const DENIAL_COLUMNS = [
  "tool",
  "calls",
  "denied",
  "deniedRate",
  "classifier",
  "rule",
  "hook",
  "user",
  "couldNotJudge",
  "couldNotJudgeRate",
] as const;
type DenialRow = Record<Exclude<(typeof DENIAL_COLUMNS)[number], "tool">, number> & { tool: string };
type DenialCount = { tool: string; denial: string | null; calls: number };

/** A classifier that could not judge has denied nothing, so it is counted apart. */
function denialRow(tool: string, counts: readonly DenialCount[]): DenialRow {
  const of = (kind: string): number =>
    sumOf(
      counts.filter(({ denial }) => denial === kind),
      ({ calls }) => calls,
    );
  const calls = sumOf(counts, (count) => count.calls);
  const kinds = { classifier: of("classifier"), rule: of("rule"), hook: of("hook"), user: of("user") };
  const [denied, couldNotJudge] = [sumOf(Object.values(kinds), Number), of("classifier-unavailable")];
  return {
    tool,
    calls,
    denied,
    deniedRate: denied / (calls || 1),
    ...kinds,
    couldNotJudge,
    couldNotJudgeRate: couldNotJudge / (calls || 1),
  };
}

export function denialRows(counts: readonly DenialCount[]): { rows: DenialRow[]; total: DenialRow } {
  return {
    rows: [...groupBy(counts, ({ tool }) => tool)].map(([tool, own]) => denialRow(tool, own)),
    total: denialRow("all tools", counts),
  };
}

export function renderDenials(rows: readonly DenialRow[], total: DenialRow): string[] {
  const cells = [...rows.filter((row) => row.denied + row.couldNotJudge > 0), total].map((row) =>
    DENIAL_COLUMNS.map((column) => (column.endsWith("Rate") ? percent(Number(row[column])) : row[column])),
  );
  return table(
    ["tool", "calls", "denied", "rate", "by classifier", "by rule", "by hook", "by user", "could not judge", "rate"],
    cells,
  );
}
