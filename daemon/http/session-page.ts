/** One session's page, as JSON. Building it means reading all of its facts. */

import type { SessionPage } from "../../notifier/dashboard/shapes.ts";
import { notesOn } from "../../notifier/notices.ts";
import { clientName } from "../../probes/clients/list.ts";
import { probeOf } from "../../probes/detectors/list.ts";
import { detailSession } from "../../probes/reports/session-detail.ts";
import { listThreadEvents } from "../../probes/reports/thread-events.ts";
import { locationOf } from "../../probes/session/location.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { findingStates, sessionState } from "../../probes/state/session-state.ts";
import { toJson } from "../../probes/util/text.ts";
import { storedStanding } from "../../store/sql/attention.ts";
import { hasMoreFactsThan } from "../../store/sql/overview.ts";
import type { SessionRow } from "../../store/sql/sessions.ts";
import type { Store } from "../../store/sql/store.ts";
import { loadSession } from "../stored-session.ts";
import { type CallRequest, selectCalls } from "./call-list.ts";
import { inThread } from "./in-thread.ts";

export interface PageRequest {
  session: SessionRow;
  settings: ProbeSettings;
  calls: CallRequest;
}

/** About as many as are evaluated in the time that a round of reading takes. */
const MOST_FACTS_IN_MAIN_THREAD = 500;

/** The timeline already marks calls and extra agents. */
const HAVE_OWN_MARKS: unknown[] = ["calls", "extra-agents"];

export function writePage(store: Store, { session, settings, calls }: PageRequest): string {
  const stored = loadSession(store, session, settings);
  const detail = detailSession(stored);
  const standing = { ...storedStanding(store, session), findings: detail.findings };
  const states = findingStates(standing);
  return toJson({
    ...detail,
    ...locationOf(session),
    ...selectCalls(detail.callList, calls),
    gaps: sessionState(standing).gaps,
    clientName: clientName(detail.client),
    findings: detail.findings.map((it) => ({
      ...it,
      notes: notesOn(it),
      onTimeline: !HAVE_OWN_MARKS.includes(probeOf(it.kind)?.about),
      state: states.get(it) ?? null,
    })),
    events: listThreadEvents(stored.session),
  } satisfies SessionPage);
}

export async function sessionPage(store: Store, page: PageRequest): Promise<string> {
  return hasMoreFactsThan(store, page.session, MOST_FACTS_IN_MAIN_THREAD)
    ? inThread(store, { page })
    : writePage(store, page);
}
