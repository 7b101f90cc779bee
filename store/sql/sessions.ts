/** Reads sessions back. */

import { UNKNOWN_CLIENT } from "../../probes/clients/list.ts";
import type { Fact } from "../../probes/session/facts.ts";
import { isInProject, type SessionLocation } from "../../probes/session/location.ts";
import type { ModelState } from "../../probes/session/model-state.ts";
import { UserError } from "../../probes/util/errors.ts";
import { type FactRow, StoredFacts } from "./facts.ts";
import type { Store } from "./store.ts";

export interface SessionRow extends ModelState, SessionLocation {
  rowId: number;
  id: string;
  client: string;
  project: string | null;
  firstAt: number | null;
  lastAt: number | null;
  /** 1 when its client has exited. */
  ended: number;
  /** When the operator last said that its findings were dealt with. */
  acknowledgedAt: number | null;
  /** What could not be checked. */
  gap: string | null;
  agentsRan: number;
  agentsRecorded: number;
  warnings: number;
  criticals: number;
}

const countOf = (severity: string): string =>
  `(SELECT count(*) FROM finding_rows WHERE session = s.id AND body ->> 'severity' = '${severity}')`;
const SESSIONS = `
SELECT id AS rowId, name AS id, coalesce(client, '${UNKNOWN_CLIENT}') AS client, project, first_at AS firstAt, last_at AS lastAt,
  coalesce(ended_at >= last_at, 0) AS ended, model, chosen, displaced_by AS displacedBy,
  (SELECT nullif(max(at), 0) FROM acknowledgements WHERE session = s.id AND NOT undone) AS acknowledgedAt,
  given_name AS name, repository, gap,
  iif(ended_at >= last_at, NULL, tmux_pane) AS tmuxPane, iif(ended_at >= last_at, NULL, attach_id) AS attachId,
  agents_ran AS agentsRan,
  agents_recorded AS agentsRecorded, ${countOf("warning")} AS warnings, ${countOf("critical")} AS criticals
FROM session_rows s`;
const MATCHES_LISTED = 10;

/** False for a row `s` that only an acknowledgement made, as when its transcript was gone before the store was rebuilt. */
export const HAS_ACTIVITY =
  "(last_at NOT NULL OR EXISTS (SELECT 1 FROM facts WHERE session = s.id AND key NOT GLOB 'ack:*'))";

/** Latest first. */
export function listSessions(
  store: Store,
  { since, limit = -1 }: { since?: number; limit?: number } = {},
): SessionRow[] {
  return store.all<SessionRow>(
    `${SESSIONS} WHERE coalesce(last_at, 0) >= ? AND ${HAS_ACTIVITY} ORDER BY last_at DESC, s.name LIMIT ?`,
    since ?? 0,
    limit,
  );
}

/** Their row ids. */
export function sessionsInProject(store: Store, wanted: string): number[] {
  return store
    .all<Pick<SessionRow, "rowId" | "project" | "repository">>(
      "SELECT id AS rowId, project, repository FROM session_rows",
    )
    .filter((session) => isInProject(wanted, session))
    .map(({ rowId }) => rowId);
}

export function unknownProject(wanted: string): UserError {
  return new UserError(`No stored session is in a project "${wanted}"; "swapwatch sessions" lists them.`);
}

export function sessionById(store: Store, id: string): SessionRow | undefined {
  return store.get<SessionRow>(`${SESSIONS} WHERE s.name = ?`, id);
}

/** By an id, the start of one, a name, or `last`. */
export function findSession(store: Store, wanted: string): SessionRow {
  const exact = wanted === "last" ? listSessions(store, { limit: 1 })[0] : sessionById(store, wanted);
  if (exact) return exact;
  const stored = new StoredFacts(store);
  const [member] = stored.withKey(`member:${wanted}`);
  if (member) return findSession(store, stored.sessionName(member.session));
  const matches = store.all<SessionRow>(
    `${SESSIONS} WHERE s.name >= @wanted AND s.name < @wanted || char(1114111) OR given_name = @wanted COLLATE NOCASE ORDER BY last_at DESC`,
    { wanted },
  );
  const [only, ...others] = matches;
  if (!only) throw new UserError(`No stored session matches "${wanted}"; "swapwatch sessions" lists them.`);
  if (others.length === 0) return only;
  const listed = matches.slice(0, MATCHES_LISTED).map(({ id, project }) => `\n  ${id}  ${project ?? ""}`);
  const more = matches.length > MATCHES_LISTED ? `\n  and ${matches.length - MATCHES_LISTED} more` : "";
  throw new UserError(
    `"${wanted}" matches ${matches.length} sessions; give ${matches.some(({ id }) => id.startsWith(wanted)) ? "more of the id" : "an id"}:${listed.join("")}${more}`,
  );
}

export function factsOf(store: Store, session: number): Fact[] {
  const stored = new StoredFacts(store);
  return store.all<FactRow>("SELECT * FROM facts WHERE session = ?", session).map((row) => stored.decode(row));
}

export function filesOf(store: Store, session: number): string[] {
  const sql = "SELECT path FROM session_files JOIN files ON files.id = file WHERE session = ? AND decoder IS NOT 'log'";
  return store.column(sql, session);
}

export function countStored(store: Store): { sessions: number; findings: number; warnings: number; problems: number } {
  const sql = `SELECT (SELECT count(*) FROM session_rows) AS sessions, (SELECT count(*) FROM finding_rows) AS findings,
    (SELECT count(*) FROM findings WHERE severity != 'info') AS warnings, (SELECT count(*) FROM file_problems) AS problems`;
  return store.get(sql) ?? { sessions: 0, findings: 0, warnings: 0, problems: 0 };
}
