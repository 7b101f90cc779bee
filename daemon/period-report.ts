/** Puts the report on a period together from the store. */

import { dateTime } from "../notifier/format.ts";
import { modelSwitch } from "../probes/detectors/model-switch.ts";
import { findPrevention, incidentFigures, type PeriodReport, type TroubledSession } from "../probes/reports/period.ts";
import { buildSession } from "../probes/session/session.ts";
import type { ProbeSettings } from "../probes/settings.ts";
import { countBy, groupBy } from "../probes/util/collections.ts";
import { isoTime, plural } from "../probes/util/text.ts";
import { describeUnverified } from "../probes/wording.ts";
import { gravestOf } from "../store/sql/attention.ts";
import { countRan, listLowerBounds } from "../store/sql/effects.ts";
import {
  countPartlyReadFiles,
  countSessions,
  dueSessions,
  findingsIn,
  type Period,
  type PlacedFinding,
  responseFigures,
  saveFigures,
  sumFigures,
} from "../store/sql/figures.ts";
import { factsOf, sessionsInProject } from "../store/sql/sessions.ts";
import type { Store } from "../store/sql/store.ts";
import { listUnknownRecords } from "../store/sql/unknown-records.ts";
import { listUnverified } from "../store/sql/unverified.ts";

export interface ReportRequest {
  since: number;
  project?: string;
  settings: ProbeSettings;
  /** What only the caller knows to be unread, in sentences. */
  unchecked: string[];
}

const WORST_LISTED = 5;

function updateFigures(
  store: Store,
  period: Period,
  settings: ProbeSettings,
  onProgress?: (done: number, all: number) => void,
): void {
  const due = dueSessions(store, period);
  for (const [index, session] of due.entries()) {
    const { rowId, id, mayHaveIncident } = session;
    const incidents = mayHaveIncident ? incidentFigures(buildSession(id, factsOf(store, rowId), settings, false)) : [];
    saveFigures(store, session, [...responseFigures(store, rowId), ...incidents]);
    onProgress?.(index + 1, due.length);
  }
}

function mondayOf(at: number): string {
  const day = new Date(at);
  return dateTime(day.setDate(day.getDate() - ((day.getDay() + 6) % 7))).slice(0, 10);
}

function countCauses(switches: readonly PlacedFinding[]): PeriodReport["switches"] {
  return countBy(switches, ({ finding }) => finding.cause ?? "unknown");
}

/** The latest first among equals. */
function findWorst(warnings: readonly PlacedFinding[]): TroubledSession[] {
  const sessions = [...groupBy(warnings.toReversed(), ({ finding }) => finding.sessionId)].map(([id, own]) => {
    const findings = own.map(({ finding }) => finding).reverse();
    const { critical: criticals = 0, warning: warnings = 0 } = countBy(findings, ({ severity }) => severity);
    const { project = null, name = null, repository = null } = own[0] ?? {};
    const { at = null, summary = "" } = gravestOf(findings) ?? {};
    return { id, project, name, repository, criticals, warnings, at, summary };
  });
  return sessions.sort((a, b) => b.criticals - a.criticals || b.warnings - a.warnings).slice(0, WORST_LISTED);
}

function listUnchecked(store: Store, period: Period, gaps: number): string[] {
  const [files, lowerBounds] = [countPartlyReadFiles(store, period), listLowerBounds(store, period).length];
  const unknown = listUnknownRecords(store).length;
  return [
    ...listUnverified(store, period.since, period.sessions).map(
      (it) => `${describeUnverified(it)}, so a swap by the server would not show.`,
    ),
    lowerBounds > 0 && `In ${plural(lowerBounds, "session")}, more may have run than the files show.`,
    files > 0 && `${plural(files, "file")} could not be read in full; "swapwatch status" says why.`,
    gaps > 0 && `A check failed in ${plural(gaps, "session")}.`,
    unknown > 0 && `${plural(unknown, "kind")} of record could not be understood; upgrade swapwatch.`,
  ].filter((line) => line !== false);
}

function readReport(store: Store, period: Period, { project, unchecked }: ReportRequest): PeriodReport {
  const { sessions, firstAt, gaps } = countSessions(store, period);
  const { responses: total, unchosen, unverified, unpriced, extraAgents, usd, incidentUsd } = sumFigures(store, period);
  const all = findingsIn(store, period);
  const warnings = all.filter(({ finding }) => finding.severity !== "info");
  const switches = groupBy(all, ({ finding }) => finding.kind).get(modelSwitch.kind) ?? [];
  const findings = countBy(warnings, ({ finding }) => finding.kind);
  return {
    schema: 1,
    since: new Date(period.since).toISOString(),
    project: project ?? null,
    sessions,
    firstAt: isoTime(firstAt),
    switches: countCauses(switches),
    unwantedSwitches: findings["model-switch"] ?? 0,
    weeks: [...groupBy(switches, ({ at }) => mondayOf(at))].map(([week, own]) => ({
      week,
      switches: countCauses(own),
    })),
    findings,
    responses: { total, unchosen, unverified, unpriced },
    extraAgents,
    calls: {
      ran: countRan(store, period),
      unrecorded: findings["effect-unrecorded"] ?? 0,
      repeated: findings["effect-repeated"] ?? 0,
    },
    cost: { usd, incidentUsd },
    worst: findWorst(warnings),
    unchecked: [...unchecked, ...listUnchecked(store, period, gaps)],
    prevention: findPrevention(warnings),
  };
}

/** It saves the figures of the sessions that have changed, so the store must be open for writing. */
export function reportPeriod(
  store: Store,
  request: ReportRequest,
  onProgress?: (done: number, all: number) => void,
): PeriodReport {
  const { since, project, settings } = request;
  const period = { since, sessions: project === undefined ? undefined : sessionsInProject(store, project) };
  updateFigures(store, period, settings, onProgress);
  // One snapshot, while a daemon goes on writing.
  return store.db.transaction(() => readReport(store, period, request))();
}
