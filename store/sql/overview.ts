/** What the dashboard, the metrics and the heartbeat ask of all sessions at once. */

import type { Cause } from "../../probes/finding.ts";
import type { SessionLocation } from "../../probes/session/location.ts";
import { digest, isoTime } from "../../probes/util/text.ts";
import type { SessionRow } from "./sessions.ts";
import type { Store } from "./store.ts";

/** Nothing says that an idle session is still open, so one counts as live for this long after its last record. */
export const LIVE_FOR_MS = 60 * 60 * 1000;

export interface SessionName extends SessionLocation, Pick<SessionRow, "id" | "project" | "lastAt"> {}

/** Those that are named, the `latest` ones and those active since a time, with what a search needs. Latest first. */
export function listSessionNames(store: Store, ids: string[], latest: number, activeSince: number): SessionName[] {
  const sql = `SELECT s.name AS id, project, last_at AS lastAt, given_name AS name, repository, tmux_pane AS tmuxPane,
    attach_id AS attachId FROM session_rows s
    WHERE s.name IN (SELECT value FROM json_each(?)) OR last_at >= ?
      OR s.id IN (SELECT id FROM session_rows ORDER BY last_at DESC, name LIMIT ?)
    ORDER BY last_at DESC, s.name`;
  return store.all(sql, JSON.stringify(ids), activeSince, latest);
}

/** Each project's folder, or null for none, with its number of sessions. */
export function countByFolder(store: Store): { folder: string | null; sessions: number }[] {
  return store.all("SELECT coalesce(repository, project) AS folder, count(*) AS sessions FROM session_rows GROUP BY 1");
}

/** Changes whenever the session's page may have, and costs far less than building it. */
export function sessionVersion(store: Store, session: SessionRow): string {
  const sql = `SELECT
    (SELECT group_concat(cursor) FROM session_files JOIN files ON files.id = file WHERE session = @id) AS cursors,
    (SELECT count(*) FROM acknowledgements WHERE session = @id) AS acknowledged,
    (SELECT group_concat(body) FROM finding_rows WHERE session = @id) AS findings`;
  return digest(JSON.stringify([store.id, session, store.get(sql, { id: session.rowId })]));
}

export function hasMoreFactsThan(store: Store, session: SessionRow, count: number): boolean {
  return store.get("SELECT 1 FROM facts WHERE session = ? LIMIT 1 OFFSET ?", session.rowId, count) !== undefined;
}

export function switchesSince(store: Store, since: number): { at: string; cause: Cause }[] {
  return store.all("SELECT at, cause FROM findings WHERE kind = 'model-switch' AND at >= ?", isoTime(since));
}

export interface Activity {
  /** The latest record of any session. */
  lastAt: number | null;
  live: number;
  /** Live, and on a model that nobody chose. */
  displaced: number;
}

export function readActivity(store: Store, now: number): Activity {
  const sql = `SELECT (SELECT max(last_at) FROM session_rows) AS lastAt, count(*) AS live, count(displaced_by) AS displaced
    FROM session_rows WHERE last_at >= ? AND NOT coalesce(ended_at >= last_at, 0)`;
  return store.get<Activity>(sql, now - LIVE_FOR_MS) ?? { lastAt: null, live: 0, displaced: 0 };
}

/** Totals that only ever rise, each with its label values, in the order in which they first rose. */
export function readCounter(
  store: Store,
  name: "switches" | "settings" | "findings" | "alerts" | "calls",
): { labels: string[]; total: number }[] {
  const sql = "SELECT labels, total FROM counters WHERE name = ? ORDER BY rowid";
  const rows = store.all<{ labels: string; total: number }>(sql, name);
  return rows.map(({ labels, total }) => ({ labels: JSON.parse(labels), total }));
}
