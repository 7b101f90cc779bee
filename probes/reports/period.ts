/** What happened over a period, as `report` and the dashboard give it. */

import { findClient } from "../clients/list.ts";
import { probeOf } from "../detectors/list.ts";
import type { Finding, Kind } from "../finding.ts";
import { findExtraAgents } from "../session/duplicates.ts";
import type { Cause } from "../session/facts.ts";
import type { SessionLocation } from "../session/location.ts";
import type { Session } from "../session/session.ts";
import { countBy, sumOf } from "../util/collections.ts";
import { listIncidents } from "./session-detail.ts";
import { findUnchosenResponses } from "./stays.ts";

export const FIGURES = [
  "responses",
  "unchosen",
  "unverified",
  "unpriced",
  "extraAgents",
  "usd",
  "incidentUsd",
] as const;
export type Figures = Record<(typeof FIGURES)[number], number>;
export type DatedFigures = Partial<Figures> & { at: number };

export interface TroubledSession extends Pick<SessionLocation, "name" | "repository"> {
  id: string;
  project: string | null;
  criticals: number;
  warnings: number;
  /** Of its gravest finding. */
  at: string | null;
  summary: string;
}

export interface PeriodReport {
  schema: 1;
  since: string;
  project: string | null;
  sessions: number;
  /** Of the earliest of those sessions. */
  firstAt: string | null;
  /** Every switch, the operator's own too. */
  switches: Partial<Record<Cause, number>>;
  /** Those that are warnings. */
  unwantedSwitches: number;
  /** Only weeks with a switch, oldest first, each by its local Monday. */
  weeks: { week: string; switches: Partial<Record<Cause, number>> }[];
  /** Warnings and critical findings. */
  findings: Partial<Record<Kind, number>>;
  /** `unverified`: nothing names its author. */
  responses: { total: number; unchosen: number; unverified: number; unpriced: number };
  extraAgents: number;
  calls: { ran: number; unrecorded: number; repeated: number };
  cost: { usd: number; incidentUsd: number };
  worst: TroubledSession[];
  /** In sentences. */
  unchecked: string[];
  prevention: { guard: string; findings: number } | null;
}

/** The figures that only the whole session can tell. */
export function incidentFigures(session: Session): DatedFigures[] {
  return [
    ...findUnchosenResponses(session).map(({ order }) => ({ at: order, unchosen: 1 })),
    ...[...findExtraAgents(session)].map(({ startedAt }) => ({ at: startedAt ?? 0, extraAgents: 1 })),
    ...listIncidents(session).map(({ at, agentId: _, ...parts }) => ({
      at: Date.parse(at ?? "") || 0,
      incidentUsd: sumOf(Object.values(parts), ({ usd }) => usd ?? 0),
    })),
  ];
}

/** The guard that would have held the most of these, among those that their clients can run. */
export function findPrevention(found: readonly { finding: Finding; client: string }[]): PeriodReport["prevention"] {
  const guards = found.flatMap(({ finding, client }) => {
    const guard = probeOf(finding.kind)?.preventedBy;
    return guard && findClient(client)?.guards?.includes(guard) ? guard : [];
  });
  // On a tie, by name, which puts the default guard first.
  const [best] = Object.entries(countBy(guards.sort(), (guard) => guard)).sort(([, a = 0], [, b = 0]) => b - a);
  return best ? { guard: best[0], findings: best[1] ?? 0 } : null;
}
