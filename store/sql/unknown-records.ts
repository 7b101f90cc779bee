/** The kinds of record that no decoder knows, over all stored sessions. */

import type { Store } from "./store.ts";

export interface UnknownRecord {
  client: string;
  clientVersion: string | null;
  /** Its type, as the client writes it. */
  record: string;
  sessions: number;
}

/** The latest seen first. */
export function listUnknownRecords(store: Store): UnknownRecord[] {
  return store.all(`
    SELECT coalesce(s.client, 'unknown') AS client, s.client_version AS clientVersion, f.body ->> 'record' AS record,
      count(*) AS sessions
    FROM facts f JOIN session_rows s ON s.id = f.session WHERE f.key GLOB 'uncounted:record:*' AND f.template IS NULL
    GROUP BY 1, 2, 3 ORDER BY max(s.last_at) DESC, 3`);
}
