/** The sessions in which nothing names the model that answered. */

import { CLIENTS } from "../../probes/clients/list.ts";
import { Series } from "../../probes/session/excerpt.ts";
import type { Store } from "./store.ts";

export interface Unverified {
  client: string;
  clientName: string;
  /** Those that have an answer, and of them those whose author is not known. */
  sessions: number;
  unverified: number;
}

/** `status` and `doctor` speak of this much history. */
export const WEEK_MS = 7 * 86_400_000;

/** A log or the proxy can be a response behind, so the last two count. */
const COUNTS = `
SELECT count(named) AS sessions, total(NOT named) AS unverified FROM (
  SELECT (SELECT max(named) FROM (
    SELECT t.body ->> 'model' NOT NULL AS named FROM facts f JOIN templates t ON t.id = f.template
    WHERE f.session = s.id AND thread = '' AND series = ${Series.response} ORDER BY position DESC LIMIT 2
  )) AS named FROM session_rows s WHERE client = @client AND last_at >= @since
    AND (@sessions IS NULL OR s.id IN (SELECT value FROM json_each(@sessions)))
)`;

/** For each client whose transcripts name no author, and that has such a session since a time. */
export function listUnverified(store: Store, since: number, sessions?: number[]): Unverified[] {
  return CLIENTS.filter(({ unverifiedAdvice }) => unverifiedAdvice).flatMap(({ id: client, name: clientName }) => {
    const counts = store.get<Omit<Unverified, "client" | "clientName">>(COUNTS, {
      client,
      since,
      sessions: JSON.stringify(sessions) ?? null,
    });
    return counts?.unverified ? { client, clientName, ...counts } : [];
  });
}
