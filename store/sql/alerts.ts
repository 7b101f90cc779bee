/** The alert log, and each sink's position in it. */

import type { Alert } from "../../probes/finding.ts";
import type { Store } from "./store.ts";

export interface SinkRecord {
  name: string;
  position: number;
  failures: number;
  error: string | null;
  skipped: number;
  skipReason: string | null;
}

export function addAlert(store: Store, session: number, alert: Omit<Alert, "store" | "seq">, now: number): void {
  store.run("INSERT INTO alert_rows (at, session, body) VALUES (?, ?, ?)", now, session, JSON.stringify(alert));
}

export function alertsAfter(store: Store, seq: number, limit: number): Alert[] {
  const rows = store.all<{ seq: number; body: string }>(
    "SELECT seq, body FROM alert_rows WHERE seq > ? ORDER BY seq LIMIT ?",
    seq,
    limit,
  );
  return rows.map((row) => ({ store: store.id, seq: row.seq, ...JSON.parse(row.body) }));
}

export function lastSeq(store: Store): number {
  return store.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'alert_rows'")?.seq ?? 0;
}

/** A new sink starts with the next alert. One that was switched off is forgotten, and starts afresh when it returns. */
export function enrolSinks(store: Store, names: readonly string[]): void {
  store.transact(() => {
    store.run("DELETE FROM sinks WHERE name NOT IN (SELECT value FROM json_each(?))", JSON.stringify(names));
    for (const name of names)
      store.run("INSERT OR IGNORE INTO sinks (name, position) VALUES (?, ?)", name, lastSeq(store));
  });
}

export function listSinks(store: Store): SinkRecord[] {
  return store.all<SinkRecord>(
    "SELECT name, position, failures, error, skipped, skip_reason AS skipReason FROM sinks ORDER BY name",
  );
}

export function saveSink(store: Store, sink: SinkRecord): void {
  const sql = `UPDATE sinks SET position = @position, failures = @failures, error = @error, skipped = @skipped,
    skip_reason = @skipReason WHERE name = @name`;
  store.run(sql, sink);
}
