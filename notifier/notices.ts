/** An alert says what happened, why, and what to do, in the operator's words. */

import { byKind, probeOf, wordsOf } from "../probes/detectors/list.ts";
import { type Alert, type Finding, type Severity, worstSeverity } from "../probes/finding.ts";
import { isPluginJournal } from "../probes/journals/journal.ts";
import type { AgentCounts } from "../probes/probe.ts";
import { groupBy, sumOf, unique } from "../probes/util/collections.ts";
import { sanitize, shortId } from "../probes/util/text.ts";
import { LISTED, latestSummaries } from "../probes/wording.ts";
import { daysUnlessToday, dollars, sessionTitle } from "./format.ts";

/** Plain text, for any sink to dress. */
export interface Notice {
  /** The project and the session, and the date unless it is today. */
  title: string;
  lines: string[];
  severity: Severity;
}

export function notesOn(finding: Finding): string[] {
  return wordsOf(finding).notes ?? [];
}

/** A note is left out where one of the findings `beside` it says the same. */
function notesBeside(finding: Finding, beside: readonly Finding[]): string[] {
  return notesOn(finding).filter((note) => !beside.some(({ summary }) => summary === note));
}

export function withNotes(finding: Finding, beside: readonly Finding[] = []): string {
  return [finding.summary, ...notesBeside(finding, beside)].join(" ");
}

/** One piece of advice, for the gravest thing that happened. */
function adviceFor(findings: Finding[]): string | undefined {
  return findings
    .map((finding) => (finding.severity === "info" ? undefined : wordsOf(finding).advice))
    .findLast(Boolean);
}

export function describeFindings(findings: Finding[], agents: AgentCounts): string[] {
  return byKind(findings)
    .flatMap(([kind, own]) => [
      ...(probeOf(kind)?.summarise(own, { agents, others: [] }).lines ?? latestSummaries(own)),
      ...unique(own.flatMap((it) => notesBeside(it, findings))).slice(-LISTED),
    ])
    .map(sanitize);
}

/** With no date. */
export function composeForSession(alerts: Alert[]): Notice {
  const findings = [...new Map(alerts.map((alert) => [alert.finding.id, alert])).values()]
    .filter(({ change }) => change !== "withdrawn")
    .map(({ finding }) => finding);
  const kinds = byKind(findings);
  const { session, finding } = alerts.at(-1) as Alert;
  const severity = worstSeverity(findings);
  const rewrite = sumOf(findings, ({ cacheRewriteUsd = 0 }) => cacheRewriteUsd);
  const hasPlugin = findings.some(({ evidence }) => evidence.some(({ file }) => isPluginJournal(file)));
  const closing = [
    adviceFor(kinds.flatMap(([, own]) => own)),
    rewrite >= 0.005 ? `Cache rewrite about ${dollars(rewrite)}.` : "",
    `More: ${hasPlugin ? "/swapwatch in the session, or " : ""}swapwatch show ${shortId(finding.sessionId)}`,
  ];
  const lines = [
    ...describeFindings(findings, session.agents),
    ...alerts
      .filter(({ change }) => change === "withdrawn")
      .slice(-LISTED)
      .map((alert) => `No longer holds: ${alert.finding.summary}`),
    ...(severity === "info" ? [] : [closing.filter(Boolean).join(" ")]),
  ];
  return {
    title: sanitize(sessionTitle(session.project, finding.sessionId, session)),
    lines: lines.map(sanitize),
    severity,
  };
}

function withDate(notice: Notice, alerts: readonly Alert[]): Notice {
  const days = daysUnlessToday(alerts.map(({ finding }) => finding.at));
  return days ? { ...notice, title: `${notice.title} · ${days}` } : notice;
}

function composeBySession(alerts: readonly Alert[]): Notice[] {
  return [...groupBy(alerts, (alert) => alert.finding.sessionId).values()].map((own) =>
    withDate(composeForSession(own), own),
  );
}

/** One notification for the alerts, however many sessions they are about. */
export function composeNotice(alerts: readonly Alert[]): Notice {
  const notices = composeBySession(alerts);
  if (notices.length === 1 && notices[0]) return notices[0];
  const lines = notices.slice(0, LISTED).map(({ title, lines }) => `${title}: ${lines[0]}`);
  const title = `${notices.length} sessions need a look`;
  return withDate({ title, lines: [...lines, "More: swapwatch sessions"], severity: worstSeverity(notices) }, alerts);
}
