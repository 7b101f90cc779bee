/** `report` on one screen of 80 columns. */

import { CAUSE_NAMES, PERIOD_FIGURES, sessionTitle } from "../../notifier/format.ts";
import { DEFAULT_GUARDS } from "../../probes/guard/list.ts";
import type { PeriodReport, TroubledSession } from "../../probes/reports/period.ts";
import type { Cause } from "../../probes/session/facts.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { plural, sanitize, shortId, withCommas } from "../../probes/util/text.ts";
import { paint } from "../output.ts";
import { dateTime, shortPath } from "./format.ts";
import { indent, section, table } from "./table.ts";

const WIDTH = 80;
const WEEKS_SHOWN = 6;
const WORST_SHOWN = 3;

const GUARDS: Record<string, [does: string, what: string]> = {
  repeats: ["asks before work runs a second time", "repeat"],
  switch: ["asks before work goes on with another model", "switch"],
};

/** The figures and the table of switches already say these. */
const COUNTED = ["model-switch", "effect-unrecorded", "effect-repeated", "agent-duplicate"];

function wrap(text: string, width = WIDTH - 2): string[] {
  return sanitize(text).match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "gu")) ?? [];
}

function dayOf(at: string | null): string {
  return dateTime(at).slice(0, 10);
}

function countSwitches(count: number): string {
  return `${withCommas(count)} switch${count === 1 ? "" : "es"}`;
}

function opening({ since, firstAt, project, sessions, calls }: PeriodReport): string[] {
  const where = project === null ? "" : ` in ${shortPath(project)}`;
  if (sessions === 0)
    return wrap(`No session${where} since ${dayOf(since)}. For an earlier start, give --since.`, WIDTH);
  const start = dayOf(firstAt) > dayOf(since) ? ` The first is from ${dayOf(firstAt)}.` : "";
  return wrap(
    `Since ${dayOf(since)}${where}: ${plural(sessions, "session")}, ${plural(calls.ran, "call")}.${start}`,
    WIDTH,
  );
}

function verdict({ unwantedSwitches, findings, responses, unchecked }: PeriodReport): string {
  const others = sumOf(Object.values(findings), Number) - unwantedSwitches;
  if (unwantedSwitches > 0)
    return paint("yellow", `${countSwitches(unwantedSwitches)} of model that you did not ask for.`);
  if (others > 0)
    return paint("yellow", `No model changed under you, but see ${plural(others, "other finding")} below.`);
  if (responses.unchosen > 0) return paint("yellow", "Work went on with a model that an earlier switch had led to.");
  if (unchecked.length > 0) return "No unwanted switch and no repeat, as far as could be checked.";
  return paint("green", "No model changed under you, and nothing ran twice.");
}

function switchTable({ weeks, switches }: PeriodReport): string[] {
  const shown = weeks.slice(-WEEKS_SHOWN);
  const earlier = weeks.length > shown.length ? [weeks.slice(0, -WEEKS_SHOWN)] : [];
  const columns = [...earlier, ...shown.map((week) => [week])];
  const causes = (Object.keys(CAUSE_NAMES) as Cause[]).filter((cause) => switches[cause]);
  const rows = causes.map((cause) => [
    CAUSE_NAMES[cause],
    ...columns.map((some) => sumOf(some, (week) => week.switches[cause] ?? 0) || null),
    switches[cause],
  ]);
  const header = ["in the week of", ...earlier.map(() => "before"), ...shown.map(({ week }) => week.slice(5)), "all"];
  return rows.length > 0 ? table(header, rows) : [];
}

function figureLines(report: PeriodReport): string[] {
  const others = Object.entries(report.findings).filter(([kind]) => !COUNTED.includes(kind));
  const also = others.map(([kind, count]) => `${withCommas(count)} ${kind}`).join(", ");
  return [
    ...table(
      null,
      Object.entries(PERIOD_FIGURES).map(([title, word]) => [title, word(report)]),
    ),
    ...wrap(also && `Other findings: ${also}`),
  ];
}

function sessionLines({ id, project, criticals, warnings, at, summary, ...location }: TroubledSession): string[] {
  const counts = [criticals > 0 && `${criticals} critical`, warnings > 0 && plural(warnings, "warning")];
  const title = `${sessionTitle(project, id, location)}, ${dayOf(at)}: ${counts.filter(Boolean).join(", ")}`;
  return [...wrap(title), ...indent(wrap(summary, WIDTH - 4).map((line) => paint("dim", line)))];
}

function nextStep({ prevention, worst }: PeriodReport, isGuardOn: boolean): string[] {
  const look = worst[0] ? [`swapwatch show ${sanitize(shortId(worst[0].id))} tells the worst session in full.`] : [];
  if (!prevention) return look;
  const { guard, findings } = prevention;
  const [does, what] = GUARDS[guard] ?? [];
  const held = `It ${does}, and would have stopped to ask at ${what === "switch" ? countSwitches(findings) : plural(findings, what ?? "finding")}.`;
  const command = `swapwatch install${DEFAULT_GUARDS.includes(guard) ? "" : ` --guard ${guard}`}`;
  return [
    ...wrap(`${isGuardOn ? `The ${guard} guard is on now.` : `${command} turns the ${guard} guard on.`} ${held}`),
    ...look,
  ];
}

export function renderReport(report: PeriodReport, isGuardOn: boolean): string[] {
  const unchecked = section(
    "Not checked",
    report.unchecked.flatMap((line) => wrap(line)),
  );
  if (report.sessions === 0) return [...opening(report), ...unchecked];
  if (report.worst.length + report.responses.unchosen === 0) return [...opening(report), verdict(report), ...unchecked];
  return [
    ...opening(report),
    verdict(report),
    ...section("Switches", switchTable(report)),
    ...section("What came of it", figureLines(report)),
    ...section("Worst sessions", report.worst.slice(0, WORST_SHOWN).flatMap(sessionLines)),
    ...unchecked,
    ...section("Next", nextStep(report, isGuardOn)),
  ];
}
