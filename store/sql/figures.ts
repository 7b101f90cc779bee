/** Each session's figures by quarter of an hour, so that a report over months reads no response. */

import type { Finding } from "../../probes/finding.ts";
import { SHARED_LINE } from "../../probes/jsonl/record-reader.ts";
import { type DatedFigures, FIGURES, type Figures } from "../../probes/reports/period.ts";
import { Series } from "../../probes/session/excerpt.ts";
import type { SessionRow } from "./sessions.ts";
import type { Store } from "./store.ts";

export interface Period {
  since: number;
  /** Row ids. Without them, every session. */
  sessions?: number[];
}

export interface DueSession extends Pick<SessionRow, "rowId" | "id"> {
  changes: number;
  /** It has a finding, or goes on from another session's switch. */
  mayHaveIncident: number;
}

const QUARTER_MS = 900_000;
const IN_PERIOD = "s.last_at >= @since AND (@sessions IS NULL OR s.id IN (SELECT value FROM json_each(@sessions)))";

const DUE = `SELECT id AS rowId, name AS id, changes, EXISTS (SELECT 1 FROM finding_rows WHERE session = s.id)
    OR EXISTS (SELECT 1 FROM facts INDEXED BY weighty_facts WHERE session = s.id AND weight > 0 AND inherited) AS mayHaveIncident
  FROM session_rows s WHERE ${IN_PERIOD} AND changes IS NOT figures_at_change`;

const RESPONSES = `SELECT min(position) AS at, total(series = ${Series.response}) AS responses,
    total(series = ${Series.response} AND t.body ->> 'model' IS NULL) AS unverified, total(instr(usd, 'null') > 0) AS unpriced,
    total((SELECT total(value) FROM json_each(usd))) AS usd
  FROM facts f CROSS JOIN templates t ON t.id = f.template
  WHERE session = ? AND key GLOB 'response:*' AND NOT inherited GROUP BY CAST(position / ${QUARTER_MS} AS INTEGER)`;

const ADD = `INSERT INTO figures (session, quarter, ${FIGURES}) VALUES (?, ?, ${FIGURES.map(() => "?")})
  ON CONFLICT DO UPDATE SET ${FIGURES.map((it) => `${it} = ${it} + excluded.${it}`)}`;

function valuesOf({ since, sessions }: Period): object {
  return { since, sessions: JSON.stringify(sessions) ?? null };
}

/** The period's sessions that have changed since their figures were saved. */
export function dueSessions(store: Store, period: Period): DueSession[] {
  return store.all(DUE, valuesOf(period));
}

export function responseFigures(store: Store, session: number): DatedFigures[] {
  return store.all(RESPONSES, session);
}

/** They were worked out with no lock held. If the session has changed meanwhile, it stays due. */
export function saveFigures(store: Store, { rowId, id, changes }: DueSession, figures: readonly DatedFigures[]): void {
  store.transact(() => {
    const mark = "UPDATE session_rows SET figures_at_change = ? WHERE id = ? AND name = ?";
    if (store.run(mark, changes, rowId, id).changes === 0) return;
    store.run("DELETE FROM figures WHERE session = ?", rowId);
    for (const it of figures)
      store.run(ADD, rowId, Math.floor(it.at / QUARTER_MS), ...FIGURES.map((name) => it[name] ?? 0));
  });
}

export function sumFigures(store: Store, period: Period): Figures {
  const sql = `SELECT ${FIGURES.map((it) => `total(${it}) AS ${it}`)} FROM session_rows s CROSS JOIN figures ON session = s.id
    WHERE ${IN_PERIOD} AND quarter >= CAST(@since / ${QUARTER_MS} AS INTEGER)`;
  return store.get(sql, valuesOf(period)) as Figures;
}

export function countSessions(
  store: Store,
  period: Period,
): { sessions: number; firstAt: number | null; gaps: number } {
  const sql = `SELECT count(*) AS sessions, min(first_at) AS firstAt, count(gap) AS gaps FROM session_rows s WHERE ${IN_PERIOD}`;
  return store.get(sql, valuesOf(period)) as ReturnType<typeof countSessions>;
}

export interface PlacedFinding extends Pick<SessionRow, "client" | "project" | "name" | "repository"> {
  finding: Finding;
  /** Its session's last, where it has none of its own. */
  at: number;
}

export function findingsIn(store: Store, period: Period): PlacedFinding[] {
  const sql = `SELECT body, client, project, given_name AS name, repository, last_at AS lastAt
    FROM finding_rows CROSS JOIN session_rows s ON s.id = session WHERE ${IN_PERIOD}`;
  return store
    .all<Omit<PlacedFinding, "finding" | "at"> & { body: string; lastAt: number }>(sql, valuesOf(period))
    .map(({ body, lastAt, ...session }) => {
      const finding: Finding = JSON.parse(body);
      return { ...session, finding, at: finding.at === null ? lastAt : Date.parse(finding.at) };
    })
    .filter(({ at }) => at >= period.since)
    .sort((a, b) => a.at - b.at);
}

/** A file that belongs to no session may be any period's. */
export function countPartlyReadFiles(store: Store, period: Period): number {
  const sql = `SELECT count(DISTINCT file) FROM file_problems p
    WHERE reason != @harmless AND (NOT EXISTS (SELECT 1 FROM session_files WHERE file = p.file) OR EXISTS
      (SELECT 1 FROM session_files JOIN session_rows s ON s.id = session WHERE file = p.file AND ${IN_PERIOD}))`;
  return store.column<number>(sql, { ...valuesOf(period), harmless: SHARED_LINE })[0] ?? 0;
}
