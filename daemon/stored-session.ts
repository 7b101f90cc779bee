import { type ReportedSession, reportSession } from "../probes/reports/session-report.ts";
import { buildSession } from "../probes/session/session.ts";
import type { ProbeSettings } from "../probes/settings.ts";
import { findingsOf } from "../store/sql/findings.ts";
import { factsOf, filesOf, type SessionRow } from "../store/sql/sessions.ts";
import type { Store } from "../store/sql/store.ts";

/** Reads all of the session's facts. */
export function loadSession(store: Store, { rowId, id }: SessionRow, settings: ProbeSettings): ReportedSession {
  const session = buildSession(id, factsOf(store, rowId), settings, false);
  return { session, report: reportSession({ session, findings: findingsOf(store, rowId) }, filesOf(store, rowId)) };
}
