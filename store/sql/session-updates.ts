/** Writes a session's own row, and keeps track of the sessions that are to be evaluated. */

import { type Fact, factsOfKind, isActivity } from "../../probes/session/facts.ts";
import type { SessionLocation } from "../../probes/session/location.ts";
import type { ModelState } from "../../probes/session/model-state.ts";
import { saveAcknowledgement } from "./acknowledgements.ts";
import type { Store } from "./store.ts";

/** `quiet`: only a second reading or new settings changed it, which raises no alert. */
export const Staleness = { fresh: 0, quiet: 1, news: 2 } as const;
export type Staleness = (typeof Staleness)[keyof typeof Staleness];

export interface StaleSession {
  id: number;
  stale: Staleness;
  /** The position of the earliest change. Null when only single agents have changed. */
  from: number | null;
  outdated?: number;
  gap?: string | null;
}

/** Creates the session or widens its times. `outdated`: it was evaluated by other rules or settings. */
export function touchSession(store: Store, name: string, facts: readonly Fact[]): { id: number; outdated: number } {
  let [first, last, ended]: (number | null)[] = [null, null, null];
  for (const fact of facts) {
    if (fact.at === null || !isActivity(fact)) continue;
    first = Math.min(first ?? Infinity, fact.at);
    last = Math.max(last ?? 0, fact.at);
    if (fact.kind === "restart" && fact.ended) ended = fact.at;
  }
  const sql = `INSERT INTO session_rows (name, first_at, last_at, ended_at) VALUES (@name, @first, @last, @ended)
    ON CONFLICT DO UPDATE SET first_at = min(coalesce(first_at, @first), coalesce(@first, first_at)),
      last_at = max(coalesce(last_at, @last), coalesce(@last, last_at)),
      ended_at = max(coalesce(ended_at, @ended), coalesce(@ended, ended_at)) RETURNING id, outdated`;
  const session = store.get<{ id: number; outdated: number }>(sql, { name, first, last, ended }) ?? {
    id: 0,
    outdated: 0,
  };
  for (const ack of factsOfKind(facts, "ack")) if (ack.thread === null) saveAcknowledgement(store, session.id, ack);
  const named = factsOfKind(facts, "name").at(-1);
  if (named) store.run("UPDATE session_rows SET given_name = ? WHERE id = ?", named.name, session.id);
  return session;
}

export function addSessionFile(store: Store, session: number, file: number): void {
  store.run("INSERT OR IGNORE INTO session_files VALUES (?, ?)", session, file);
}

export function copySessionFiles(store: Store, from: number, to: number): void {
  store.run("INSERT OR IGNORE INTO session_files SELECT ?, file FROM session_files WHERE session = ?", to, from);
}

export function findSessionId(store: Store, name: string): number | undefined {
  return store.column<number>("SELECT id FROM session_rows WHERE name = ?", name)[0];
}

export function markStale(store: Store, session: StaleSession): void {
  const sql = `UPDATE session_rows SET stale = max(stale, @stale),
    stale_from = min(coalesce(stale_from, @from), coalesce(@from, stale_from)) WHERE id = @id`;
  store.run(sql, session);
}

export function staleSessions(store: Store): StaleSession[] {
  return store.all('SELECT id, stale, stale_from AS "from", outdated, gap FROM session_rows WHERE stale');
}

/** `gap` says what could not be checked. */
export function saveGap(store: Store, session: number, gap: string | null): void {
  store.run("UPDATE session_rows SET gap = ? WHERE id = ?", gap, session);
}

export function markGapsOutdated(store: Store): void {
  store.run("UPDATE session_rows SET outdated = 1 WHERE gap NOT NULL");
}

/** Its figures for `report` are then worked out again. */
export function countChange(store: Store, session: number): void {
  store.run("UPDATE session_rows SET changes = changes + 1 WHERE id = ?", session);
}

export function markFresh(store: Store, session: number): void {
  store.run("UPDATE session_rows SET stale = 0, stale_from = NULL, changes = changes + 1 WHERE id = ?", session);
}

/** Those that rest on the file, or else all. */
export function markOutdated(store: Store, file?: number): void {
  if (file === undefined) store.run("UPDATE session_rows SET outdated = 1");
  else
    store.run(
      "UPDATE session_rows SET outdated = 1 WHERE id IN (SELECT session FROM session_files WHERE file = ?)",
      file,
    );
}

/** The one that was active last. */
export function nextOutdated(store: Store): number | undefined {
  return store.column<number>("SELECT id FROM session_rows WHERE outdated ORDER BY last_at DESC LIMIT 1")[0];
}

export function markUpToDate(store: Store, session: number): void {
  store.run("UPDATE session_rows SET outdated = 0 WHERE id = ?", session);
}

interface SessionSummary extends ModelState {
  client: string;
  clientVersion: string | null;
  project: string | null;
  lowerBound: string | null;
}

export function saveSessionSummary(store: Store, session: number, state: SessionSummary): void {
  const sql = `UPDATE session_rows SET client = @client, client_version = @clientVersion, project = @project,
    model = @model, chosen = @chosen, displaced_by = @displacedBy, lower_bound = @lowerBound WHERE id = @session`;
  store.run(sql, { ...state, session });
}

/** A name and a repository outlast the process and the worktree that told of them. Returns what is now known. */
export function saveLocation(store: Store, session: number, location: SessionLocation): SessionLocation {
  const sql = `UPDATE session_rows SET given_name = coalesce(@name, given_name), repository = coalesce(@repository, repository),
    tmux_pane = @tmuxPane, attach_id = @attachId WHERE id = @session
    RETURNING given_name AS name, repository, tmux_pane AS tmuxPane, attach_id AS attachId`;
  return store.get(sql, { ...location, session }) ?? location;
}
