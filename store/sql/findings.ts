/** Stores what the probes found, and turns each change that is news into an alert. */

import { KINDS } from "../../probes/detectors/list.ts";
import { type Alert, compareSeverity, type Finding } from "../../probes/finding.ts";
import { compareText, digest } from "../../probes/util/text.ts";
import { addAlert } from "./alerts.ts";
import type { Store } from "./store.ts";

export interface SessionFindings {
  session: number;
  context: Alert["session"];
  /** The threads that were evaluated, if not all. The main thread is "". */
  threads?: string[];
  /** Nothing has happened in the session, so no change alerts. */
  quiet: boolean;
  /** `isNews`: some of its evidence was written after the daemon first looked. */
  results: { finding: Finding; isNews: boolean }[];
  /** By kind, the probes that threw. What they found before is kept. */
  failures: ReadonlyMap<string, unknown>;
}

interface Stored {
  session: number;
  key: string;
  announced: number;
  body: string;
  finding: Finding;
}

/** Another source, or a cost that comes later, is stored without a second alert. */
function changesMeaning(before: Finding, after: Finding): boolean {
  return before.severity !== after.severity || before.summary !== after.summary || before.sessionId !== after.sessionId;
}

/** A finding moves between sessions when the history that it rests on changes owner. It keeps its id. */
function takeMoved(lapsed: Map<string, Stored>, finding: Finding): Stored | undefined {
  const moved = [...lapsed.values()].find(
    ({ finding: old }) =>
      old.sessionId !== finding.sessionId &&
      old.kind === finding.kind &&
      old.at === finding.at &&
      old.summary === finding.summary,
  );
  if (moved) lapsed.delete(moved.key);
  return moved;
}

/** A finding that has moved to another session may have taken this one's id along. */
function freeId(store: Store, finding: Finding, lapsed: ReadonlyMap<string, Stored>): string {
  const { id, at } = finding;
  const sql = "SELECT key FROM finding_rows INDEXED BY moved_findings WHERE key != body ->> 'id' AND body ->> 'id' = ?";
  const isTaken = store.column(sql, id).length > 0 || [...lapsed.values()].some((row) => row.finding.id === id);
  return isTaken ? freeId(store, { ...finding, id: digest(`${id} ${at}`) }, lapsed) : id;
}

const IN_THREAD =
  "FROM finding_rows INDEXED BY findings_by_thread WHERE session = ? AND coalesce(body ->> 'agentId', '') = ?";

function storedFor(store: Store, session: number, threads?: string[]): Stored[] {
  const rows =
    threads?.flatMap((thread) => store.all<Omit<Stored, "finding">>(`SELECT * ${IN_THREAD}`, session, thread)) ??
    store.all<Omit<Stored, "finding">>("SELECT * FROM finding_rows WHERE session = ?", session);
  return rows.map((row) => ({ ...row, finding: JSON.parse(row.body) }));
}

export function mainThreadFindings(store: Store, session: number): Finding[] {
  return storedFor(store, session, [""]).map(({ finding }) => finding);
}

export function mainThreadFindingsOfKinds(store: Store, session: number, kinds: readonly string[]): Finding[] {
  const sql = `SELECT body ${IN_THREAD} AND body ->> 'kind' IN (SELECT value FROM json_each(?))`;
  return store.column<string>(sql, session, "", JSON.stringify(kinds)).map((body) => JSON.parse(body));
}

function isWorthAlert(before: Stored | undefined, finding: Finding, isNews: boolean): boolean {
  if (before?.announced) return changesMeaning(before.finding, finding);
  return isNews && before?.finding.summary !== finding.summary;
}

/** Returns how many alerts were added. */
export function saveFindings(store: Store, sessions: readonly SessionFindings[], now: number): number {
  const stored = new Map(
    sessions.flatMap(({ session, threads }) => storedFor(store, session, threads)).map((row) => [row.key, row]),
  );
  const current = new Set(sessions.flatMap(({ results }) => results.map(({ finding }) => finding.id)));
  const isUnchecked = ({ session, finding }: Stored): boolean =>
    sessions.some((it) => it.session === session && it.failures.has(finding.kind));
  const lapsed = new Map([...stored].filter(([key, row]) => !current.has(key) && !isUnchecked(row)));
  for (const { session, key } of lapsed.values())
    store.run("DELETE FROM finding_rows WHERE session = ? AND key = ?", session, key);

  let alerts = 0;
  for (const { session, context, quiet, results } of sessions) {
    for (const { finding: fresh, isNews } of results) {
      const before = stored.get(fresh.id) ?? takeMoved(lapsed, fresh);
      const finding = { ...fresh, id: before?.finding.id ?? freeId(store, fresh, lapsed) };
      const body = JSON.stringify(finding);
      if (body === before?.body) continue;
      const wasAnnounced = before?.announced === 1;
      const alerted = !quiet && isWorthAlert(before, finding, isNews);
      store.run(
        "INSERT OR REPLACE INTO finding_rows VALUES (?, ?, ?, ?)",
        session,
        fresh.id,
        Number(wasAnnounced || alerted),
        body,
      );
      if (!alerted) continue;
      addAlert(store, session, { change: wasAnnounced ? "updated" : "raised", finding, session: context }, now);
      alerts++;
    }
  }
  for (const { session, context } of sessions.filter(({ quiet }) => !quiet)) {
    for (const { finding } of [...lapsed.values()].filter((row) => row.session === session && row.announced)) {
      addAlert(store, session, { change: "withdrawn", finding, session: context }, now);
      alerts++;
    }
  }
  return alerts;
}

/** Oldest first. A pick that only the next fallback shows has that fallback's time, and comes before it. */
export function findingsOf(store: Store, session: number): Finding[] {
  return storedFor(store, session)
    .map(({ finding }) => finding)
    .sort(
      (a, b) =>
        compareText(a.at ?? "", b.at ?? "") ||
        KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) ||
        compareSeverity(a.severity, b.severity),
    );
}
