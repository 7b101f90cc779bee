/** What the API answers, as the daemon writes it and the page reads it. docs/api.md explains each. */

import type { Cause, Finding, Severity } from "../../probes/finding.ts";
import type { CallDetail, SessionDetail } from "../../probes/reports/session-detail.ts";
import type { ThreadEvent } from "../../probes/reports/thread-events.ts";
import type { Effect } from "../../probes/session/facts.ts";
import type { SessionLocation } from "../../probes/session/location.ts";
import type { ModelState } from "../../probes/session/model-state.ts";

/** An open stream of changes carries something at least this often. */
export const KEEP_ALIVE_MS = 5000;

export const MOST_SESSIONS = 5000;
export const MOST_CALLS = 1_000_000;

/** The ledger's name for the main thread. */
export const MAIN_THREAD = "main";

export interface SessionSummary extends ModelState, SessionLocation {
  id: string;
  client: string;
  project: string | null;
  /** The folders above the project that tell it from another of the same name. Null when there is no other. */
  projectParent: string | null;
  startedAt: string | null;
  lastAt: string | null;
  ended: boolean;
  attention: boolean;
  acknowledgedAt: number | null;
  open: Pick<Finding, "id" | "severity">[];
  /** The gravest and latest finding that is open, or else that there ever was. */
  headline: { summary: string; severity: Severity; at: string | null } | null;
  agents: { ran: number; recorded: number };
  warnings: number;
  criticals: number;
}

export interface SessionList {
  total: number;
  sessions: SessionSummary[];
}

export interface Attention {
  sessions: number;
}

/** An empty part lets every call pass. */
export interface CallFilter {
  /** Classes, parted by commas. */
  class: string;
  thread: string;
  model: string;
}

/** With what its probe adds, since the page knows no kind by name. */
export interface PageFinding extends Finding {
  notes: string[];
  onTimeline: boolean;
  /** Null for `info`, which asks for nothing. */
  state: "open" | "acknowledged" | "healed" | null;
}

export interface SessionPage extends SessionDetail, SessionLocation {
  clientName: string;
  gaps: string[];
  findings: PageFinding[];
  events: ThreadEvent[];
  /** Calls that pass the filter, and that `callList` leaves out. */
  callsOmitted: number;
  /** The first of the latest calls. As `from`, it keeps them listed while more come. */
  callsFrom: string | null;
  /** Outward, destructive, withdrawn or repeated, whatever the filter. */
  markedCalls: CallDetail[];
  /** What there is to filter by. */
  callValues: { classes: Partial<Record<Effect, number>>; threads: string[]; models: string[] };
}

export interface SwitchDays {
  days: { day: string; causes: Partial<Record<Cause, number>> }[];
}

/** The part of /api/status that the page shows. */
export interface Health {
  roots: string[];
  backlog: number;
  /** Missing from a daemon that has not been restarted since an upgrade. */
  unreadable?: { path: string; reason: string }[];
  storeTrouble: string | null;
  watcherTrouble: string | null;
  settingsTrouble: string | null;
  sinks: { name: string; error: string | null }[];
}
