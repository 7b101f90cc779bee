/** Mutes. One that has ended is kept for a while, so that a sink that was behind still leaves out what it covered. */

import type { Alert, Kind } from "../../probes/finding.ts";
import { isInProject } from "../../probes/session/location.ts";
import type { Store } from "./store.ts";

/** An alert must fit every part that is given. */
export interface MuteScope {
  session: string | null;
  /** A folder, or its last name. */
  project: string | null;
  kind: Kind | null;
}

export interface Mute extends MuteScope {
  id: number;
  until: string;
}

const KEPT_MS = 30 * 86_400_000;

export function addMute(store: Store, scope: MuteScope, now: number, until: number): Mute {
  return store.transact(() => {
    store.run("DELETE FROM mutes WHERE until < ?", now - KEPT_MS);
    const values = { ...scope, now, until };
    // Muting the same again sets a new end, also an earlier one.
    store.run(
      "UPDATE mutes SET until = @now WHERE until > @now AND session IS @session AND project IS @project AND kind IS @kind",
      values,
    );
    const { lastInsertRowid } = store.run(
      "INSERT INTO mutes (session, project, kind, since, until) VALUES (@session, @project, @kind, @now, @until)",
      values,
    );
    return { id: Number(lastInsertRowid), ...scope, until: new Date(until).toISOString() };
  });
}

export function listMutes(store: Store, now: number): Mute[] {
  const sql = "SELECT id, session, project, kind, until FROM mutes WHERE until > ? ORDER BY id";
  const rows = store.all<Omit<Mute, "until"> & { until: number }>(sql, now);
  return rows.map((row) => ({ ...row, until: new Date(row.until).toISOString() }));
}

export function endMute(store: Store, id: number, now: number): void {
  store.run("UPDATE mutes SET until = min(until, ?) WHERE id = ?", now, id);
}

/** By a mute that holds now, or that held when the alert was raised. */
export function isMuted(store: Store, { seq, finding, session }: Alert, now: number): boolean {
  const sql = `SELECT project FROM mutes
    WHERE coalesce(session, @session) = @session AND coalesce(kind, @kind) = @kind
    AND (until > @now OR (SELECT at FROM alert_rows WHERE seq = @seq) BETWEEN since AND until - 1)`;
  return store
    .all<Pick<Mute, "project">>(sql, { session: finding.sessionId, kind: finding.kind, now, seq })
    .some(({ project }) => project === null || isInProject(project, session));
}
