/** A scan for people: the verdict first, then the exceptions, then what was read. */

import { SEVERITY_STYLE } from "../../notifier/colour.ts";
import { withNotes } from "../../notifier/notices.ts";
import { findClient } from "../../probes/clients/list.ts";
import { displayName } from "../../probes/clients/models.ts";
import { FORMATS_READ } from "../../probes/harnesses/list.ts";
import { VERDICTS } from "../../probes/reports/answers.ts";
import type { UnusableReason } from "../../probes/reports/proofs.ts";
import type { SessionReport } from "../../probes/reports/session-report.ts";
import { type Proportion, type Rates, ratesByModel } from "../../probes/reports/tally.ts";
import { groupBy, sumOf, unique } from "../../probes/util/collections.ts";
import { plural, sanitize, shortId, size, withCommas } from "../../probes/util/text.ts";
import { paint } from "../output.ts";
import type { Report, GroupedRun as Run } from "../scan/report.ts";
import { dateTime, percent, place, shortPath } from "./format.ts";
import { planLines } from "./plan.ts";
import { atMost, type Cell, indent, section, table } from "./table.ts";

type Finding = SessionReport["findings"][number];

const REASONS: Partial<Record<UnusableReason, string>> = {
  refused: "after a refusal",
  unfinished: "unfinished",
  "stopped-early": "stopped early",
  "harness-error": "its harness reports an error",
  "unexpected-model": "not the expected model",
  "other-model-calls": "another model made tool calls",
};

function warningsOf(session: SessionReport | undefined): Finding[] {
  return session?.findings.filter((finding) => finding.severity !== "info") ?? [];
}

function headline({ summary, exitCode, sessions, runs, arguments: given }: Report): string[] {
  const verdicts = VERDICTS.filter((verdict) => summary.verdicts[verdict]).map(
    (verdict) => `${withCommas(summary.verdicts[verdict] ?? 0)} ${verdict}`,
  );
  const word = { 0: paint("green", "PASS"), 1: paint("red", "FAIL"), 3: paint("yellow", "NOT CERTIFIED") }[exitCode];
  const warnings = given.blind
    ? sumOf(runs, (run) => run.warnings)
    : sumOf(sessions, (session) => warningsOf(session).length);
  const usable = runs.filter((run) => run.usable).length;
  const others = [
    summary.refused > 0 && `${plural(summary.refused, "run")} had a refusal`,
    warnings > 0 && plural(warnings, "warning"),
    usable < runs.length && `${withCommas(usable)} usable`,
  ];
  return [
    `${word}  ${[`${plural(summary.runs, "run")}: ${verdicts.join(", ") || "none readable"}`, ...others].filter(Boolean).join("; ")}.`,
  ];
}

function describeRun({ verdict, requestedModel, answerChars, unusableBecause, stopReason }: Run): string {
  const authors = Object.keys(answerChars).map(displayName);
  return [
    verdict,
    requestedModel && `asked ${displayName(requestedModel)}`,
    authors.length > 0 && `answered by ${authors.join(" and ")}`,
    ...unusableBecause.map((reason) => reason !== verdict && REASONS[reason]),
    unusableBecause.includes("stopped-early") && stopReason && `stop reason ${stopReason}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** The file that a person would know the run by. */
export function mainFile({ files, sessionId }: Run): string {
  return (
    files.find((file) => !file.includes(sessionId) && !/agent-[^/]*$/.test(file)) ??
    files.toSorted((a, b) => a.length - b.length)[0] ??
    shortId(sessionId)
  );
}

function placeOf(run: Run): string {
  const file = mainFile(run);
  // A Harbor trial is named after its folder.
  const name = run.name && !file.includes(`/${run.name}/`) ? `#${sanitize(run.name)}` : "";
  return `${shortPath(file)}${name}`;
}

function exceptions({ runs, sessions }: Report, most: number): string[] {
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const odd = runs.filter((run) => run.warnings > 0 || run.unusableBecause.some((reason) => reason !== "unverified"));
  // A session's runs can each be in order, and the session not.
  const explained = new Set(odd.map((run) => run.sessionId));
  for (const run of runs) {
    if (explained.has(run.sessionId) || warningsOf(byId.get(run.sessionId)).length === 0) continue;
    explained.add(run.sessionId);
    odd.push({ ...run, findingIds: warningsOf(byId.get(run.sessionId)).map(({ id }) => id) });
  }
  const shown = odd.toSorted((a, b) => Number(b.warnings > 0) - Number(a.warnings > 0)).slice(0, most);
  const blocks = shown.flatMap((run) => {
    const own = warningsOf(byId.get(run.sessionId)).filter(({ id }) => run.findingIds.includes(id));
    const findings = own.map((it) => paint(SEVERITY_STYLE[it.severity], sanitize(withNotes(it))));
    return [
      `${placeOf(run)}  ${sanitize(describeRun(run))}`,
      ...indent(atMost(most === Infinity ? most : 5, findings)),
    ];
  });
  return odd.length > most
    ? [...blocks, paint("dim", `and ${plural(odd.length - most, "more run")} (--all lists them)`)]
    : blocks;
}

function unverified({ runs, sessions, arguments: given }: Report, most: number): string[] {
  const clients = new Map(sessions.map(({ id, client }) => [id, findClient(client)]));
  const resultAlone =
    "a result alone does not name who answered. Save --output-format stream-json --verbose, or scan the transcript too.";
  const noAuthor =
    'this format names only the requested model. For proof, use "swapwatch run --journal FILE -- ..." and scan that file.';
  const noRequest = "the files do not name the requested model. Give --expect MODEL, or scan the saved output too.";
  const adviceFor = ({ sessionId, unattributedChars }: Run): string => {
    if (given.blind) return "the files do not name the author or the request. A scan without --blind says which.";
    const client = clients.get(sessionId);
    return client?.unverifiedAdvice ?? (unattributedChars === 0 ? noRequest : client ? resultAlone : noAuthor);
  };
  const unverifiedRuns = runs.filter(({ verdict }) => verdict === "unverified");
  return [...groupBy(unverifiedRuns, adviceFor)].flatMap(([why, some]) => [
    `${plural(some.length, "run")}: ${why}`,
    ...indent(atMost(most === Infinity ? most : 3, some.map(placeOf))),
  ]);
}

/** The capture with fewer values gives the columns. */
function subgroupTable({ subgroups }: Report, most: number): string[] {
  const valuesOf = (key: "group" | "subgroup"): string[] => unique(subgroups.map((cell) => cell[key])).sort();
  const [down, across] =
    valuesOf("group").length >= valuesOf("subgroup").length
      ? (["group", "subgroup"] as const)
      : (["subgroup", "group"] as const);
  const columns = valuesOf(across);
  const rows = [...groupBy(subgroups, (cell) => cell[down])].map(([key, cells]): Cell[] => {
    const counts = new Map(cells.map((cell) => [cell[across], `${cell.usable} of ${cell.runs}`]));
    return [key, ...columns.map((column) => counts.get(column) ?? "none")];
  });
  return rows.length === 0 ? [] : atMost(most * 3, table(["", ...columns], rows));
}

function runCount({ summary: { runs }, arguments: { expectRuns } }: Report): string[] {
  if (expectRuns === null || expectRuns === runs) return [];
  const difference = `${withCommas(Math.abs(expectRuns - runs))} too ${runs < expectRuns ? "few" : "many"}`;
  return [paint("yellow", `Found ${plural(runs, "run")} and expected ${withCommas(expectRuns)}: ${difference}.`)];
}

function lowerBounds(sessions: SessionReport[], most: number): string[] {
  const byReason = groupBy(sessions, (session) => session.callsLowerBound);
  const lines = [...byReason].flatMap(([why, runs]) => (why ? sanitize(`${plural(runs.length, "run")}: ${why}.`) : []));
  return atMost(most, lines);
}

function share({ count, of, rate, interval: [low, high] }: Proportion): string {
  return of === 0 ? "not known" : `${count} of ${of}  ${percent(rate)} (${percent(low)} to ${percent(high)})`;
}

function ratesTable(title: string, rows: Rates[], name: (key: string) => string): string[] {
  const cells = rows.map(({ key, otherModel, refused }): Cell[] => [
    key === null ? "not named" : name(key),
    share(otherModel),
    share(refused),
  ]);
  return rows.length === 0 ? [] : table([title, "another model answered", "refused"], cells);
}

function clustering(what: string, overall: Proportion, groups: { key: string | null; part: Proportion }[]): string[] {
  const hit = groups.filter(({ part }) => part.count > 0);
  const [only] = hit;
  if (overall.count === 0) return [];
  const where =
    hit.length === 1 && only?.part.count === overall.count
      ? `all among the ${only.part.of} of group ${sanitize(only.key ?? "")}`
      : `in ${hit.length} of ${plural(groups.length, "group")}`;
  return [`${what} in ${overall.count} of ${plural(overall.of, "run")}, ${where}.`];
}

function groups({ rates: { overall, byGroup }, ungrouped, arguments: given }: Report, most: number): string[] {
  if (given.groupBy === null) return [];
  if (byGroup.length === 0) return ["The pattern matches no file's path."];
  const notable = byGroup.filter(
    ({ otherModel, refused }) => most === Infinity || otherModel.count + refused.count > 0,
  );
  return [
    ...clustering(
      "Another model answered",
      overall.otherModel,
      byGroup.map(({ key, otherModel }) => ({ key, part: otherModel })),
    ),
    ...clustering(
      "A request was refused",
      overall.refused,
      byGroup.map(({ key, refused }) => ({ key, part: refused })),
    ),
    ...atMost(most + 1, ratesTable("group", notable, String)),
    ...(notable.length < byGroup.length ? [`${plural(byGroup.length - notable.length, "group")} had neither.`] : []),
    ...(ungrouped > 0 ? [`The pattern matches no file of ${plural(ungrouped, "run")}.`] : []),
  ];
}

function limits({ refusalLimitExceeded, runs, unsaved, arguments: given }: Report): string[] {
  const [limit, judged] = [given.maxRefusalRate ?? 1, [...ratesByModel(runs), ...ratesByModel([...runs, ...unsaved])]];
  return refusalLimitExceeded.map((model) => {
    const rate = Math.max(...judged.filter(({ key }) => key === model).map(({ refused }) => refused.rate));
    const what = given.blind
      ? "A requested model's refusal rate is"
      : `The refusal rate of ${model ?? "runs with no named model"} is ${percent(rate)},`;
    return paint("red", sanitize(`${what} above the limit of ${percent(limit)}.`));
  });
}

function whatWasRead({ coverage, tool, startedAt, arguments: given }: Report, most: number): string[] {
  const { folders, skipped, inProgress } = coverage;
  const options = {
    "--expect": given.expectations,
    "--expect-runs": given.expectRuns,
    "--include": given.include,
    "--exclude": given.exclude,
    "--plan": given.plan,
    "--group-by": given.groupBy,
    "--max-refusal-rate": given.maxRefusalRate,
  };
  const flags = Object.entries(options).flatMap(([flag, values]) => [values ?? []].flat().map((it) => `${flag} ${it}`));
  if (given.allowRefusals) flags.push("--allow-refusals");
  if (given.blind) flags.push("--blind");
  const few = most === Infinity ? most : 3;
  return [
    sanitize(
      `${dateTime(startedAt)}, ${tool.name} ${tool.version}: scan ${[...flags, ...given.paths.slice(0, few), ...(given.paths.length > few ? ["…"] : [])].join(" ")}`,
    ),
    ...(given.settingsFile ? [`With the settings in ${shortPath(given.settingsFile)}.`] : []),
    `${plural(
      sumOf(folders, (it) => it.files),
      "file",
    )}, ${size(sumOf(folders, (it) => it.bytes))}, in ${plural(folders.length, "folder")}${coverage.complete ? "" : "; not all could be read"}:`,
    ...indent(
      atMost(
        few,
        folders.map(({ path, files, bytes }) => `${shortPath(path)}  ${plural(files, "file")}, ${size(bytes)}`),
      ),
    ),
    ...atMost(
      few,
      skipped.map(({ file, reason }) => `Skipped ${shortPath(file)}: ${reason}.`),
    ),
    ...atMost(
      few,
      inProgress.map((id) => `Still being written: session ${sanitize(id)}.`),
    ),
  ];
}

export function renderReport(report: Report, all: boolean): string[] {
  const most = all ? Infinity : 15;
  const runs = new Map(report.runs.map((run) => [run.id, run]));
  const problems = report.coverage.problems.map(
    ({ file, line, reason }) => `${place(file, line)}: ${sanitize(reason)}`,
  );
  return [
    ...headline(report),
    ...limits(report),
    ...runCount(report),
    ...section(
      "Plan",
      planLines(report, (id) => placeOf(runs.get(id) as Run), most * 3),
    ),
    ...section("Exceptions", exceptions(report, most)),
    ...section("Unverified", unverified(report, most)),
    ...section("Counts that are lower bounds", lowerBounds(report.sessions, most)),
    ...section("Problems in the files", [
      ...atMost(most, problems),
      ...(problems.some((it) => it.endsWith("unknown format")) ? [FORMATS_READ] : []),
    ]),
    ...section("By group, with 95% intervals", groups(report, most)),
    ...section("Usable runs by both captures", subgroupTable(report, most)),
    ...section(
      "By requested model, with 95% intervals",
      report.summary.runs > 1 ? ratesTable("model", report.rates.byRequestedModel, displayName) : [],
    ),
    ...section("Read", whatWasRead(report, most)),
  ];
}
