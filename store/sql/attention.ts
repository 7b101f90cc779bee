/** The sessions that need attention. */

import { probeOf } from "../../probes/detectors/list.ts";
import { type Finding, SEVERITIES, type Severity } from "../../probes/finding.ts";
import { type SessionState, type Standing, sessionState } from "../../probes/state/session-state.ts";
import { countBy, isPresent } from "../../probes/util/collections.ts";
import { acknowledgementsOf } from "./acknowledgements.ts";
import { handledAgents } from "./agents.ts";
import { findingsOf } from "./findings.ts";
import { type SessionRow, sessionById } from "./sessions.ts";
import type { Store } from "./store.ts";

/** Long enough to outlast a weekend. */
const ATTENTION_FOR_MS = 3 * 86_400_000;

export function storedStanding(store: Store, row: SessionRow): Standing {
  return {
    ...row,
    agents: { ran: row.agentsRan, recorded: row.agentsRecorded },
    findings: findingsOf(store, row.rowId),
    acknowledgements: acknowledgementsOf(store, row.rowId),
    handledAgents: handledAgents(store, row.rowId),
  };
}

export function storedState(store: Store, row: SessionRow): SessionState {
  return sessionState(storedStanding(store, row));
}

/** What a list of sessions shows of each one's state. */
export interface Brief {
  /** How many of its warnings and critical findings are neither acknowledged nor healed. */
  open: Partial<Record<Severity, number>>;
  /** In a few words, when a guard holds it or has stopped it. */
  hold: string | null;
}

export function briefOf(store: Store, row: SessionRow): Brief {
  const { open, hold, agents } = storedState(store, row);
  const words = hold && probeOf(hold.kind)?.summarise([hold], { agents, others: [] }).short;
  return { open: countBy(open, ({ severity }) => severity), hold: words ?? null };
}

/** A finding's time is its own. One that alerted later, as after the daemon was down, has the time of that alert. */
function recentOpenFindings(store: Store, row: SessionRow, since: number): Finding[] {
  const sql = `SELECT body ->> '$.finding.id' FROM alert_rows WHERE session = ? AND at >= ? AND body ->> 'change' = 'raised'`;
  const alerted = new Set(store.column<string>(sql, row.rowId, since));
  const timeOf = ({ at }: Finding): number => (at === null ? (row.lastAt ?? 0) : Date.parse(at));
  return storedState(store, row).open.filter((it) => timeOf(it) >= since || alerted.has(it.id));
}

/** The gravest, and of those the latest. */
export function gravestOf(findings: readonly Finding[]): Finding | undefined {
  return SEVERITIES.map((severity) => findings.findLast((it) => it.severity === severity)).findLast(isPresent);
}

/** By session id, its open findings from the last three days. One with a gap is there without any. */
export function findAttention(store: Store, now: number): Map<string, Finding[]> {
  const sql = `SELECT name FROM session_rows s
    WHERE (last_at >= @since OR id IN (SELECT session FROM alert_rows WHERE at >= @since))
      AND (gap NOT NULL OR EXISTS (SELECT 1 FROM finding_rows WHERE session = s.id AND body ->> 'severity' != 'info'))`;
  const since = now - ATTENTION_FOR_MS;
  return new Map(
    store.column<string>(sql, { since }).flatMap((id) => {
      const row = sessionById(store, id);
      const open = row ? recentOpenFindings(store, row, since) : [];
      return open.length > 0 || row?.gap ? [[id, open]] : [];
    }),
  );
}
