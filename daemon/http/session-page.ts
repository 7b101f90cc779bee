/** One session's page, as JSON. Building it means reading all of its facts. */

import { once } from "node:events";
import { dirname } from "node:path";
import { Worker } from "node:worker_threads";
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

export interface PageRequest {
  session: SessionRow;
  settings: ProbeSettings;
  calls: CallRequest;
}

/** About as many as are evaluated in the time that a round of reading takes. */
const MOST_FACTS_IN_MAIN_THREAD = 500;

/** The timeline already marks calls and extra agents. */
const HAVE_OWN_MARKS: unknown[] = ["calls", "extra-agents"];

/** One thread at a time, however many pages are open. */
let lastThread: Promise<unknown> = Promise.resolve();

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

async function inAnotherThread(state: string, request: PageRequest): Promise<string> {
  const thread = new Worker(new URL("./session-thread.mjs", import.meta.url), { workerData: { state, request } });
  const [page] = await once(thread, "message");
  return page;
}

/** A long session goes to a thread of its own, so that it delays no alert and its memory goes with the thread. */
export async function sessionPage(store: Store, request: PageRequest): Promise<string> {
  if (!hasMoreFactsThan(store, request.session, MOST_FACTS_IN_MAIN_THREAD)) return writePage(store, request);
  const page = lastThread.then(() => inAnotherThread(dirname(store.db.name), request));
  lastThread = page.then(
    () => {},
    () => {},
  );
  return page;
}
