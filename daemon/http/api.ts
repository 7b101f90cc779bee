/** The JSON API. It only reads, but for an acknowledgement. */

import type { IncomingMessage } from "node:http";
import { dirname } from "node:path";
import { type Attention, MOST_CALLS, MOST_SESSIONS, type SwitchDays } from "../../notifier/dashboard/shapes.ts";
import { describeUnreadable } from "../../notifier/format.ts";
import { EFFECTS } from "../../probes/session/facts.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { countBy, groupBy } from "../../probes/util/collections.ts";
import { UserError } from "../../probes/util/errors.ts";
import { object, oneOf, parseJson, time } from "../../probes/util/json.ts";
import { digest } from "../../probes/util/text.ts";
import { alertsAfter, lastSeq } from "../../store/sql/alerts.ts";
import { findAttention } from "../../store/sql/attention.ts";
import { sessionVersion, switchesSince } from "../../store/sql/overview.ts";
import { findSession, type SessionRow } from "../../store/sql/sessions.ts";
import { explainStoreError, isStoreError, type Store } from "../../store/sql/store.ts";
import { acknowledge } from "../acknowledge.ts";
import { evaluationStamp } from "../ingest/stale-sessions.ts";
import type { DaemonStatus } from "../status.ts";
import type { CallRequest } from "./call-list.ts";
import { inThread } from "./in-thread.ts";
import { HttpError, type HttpReply, JSON_TYPE, json } from "./reply.ts";
import { type ListRequest, listForOverview } from "./session-list.ts";
import { sessionPage } from "./session-page.ts";

const DAY_MS = 86_400_000;
const MOST_BODY_BYTES = 4_000_000;

export interface Sources {
  store: Store;
  settings: ProbeSettings;
  status(): DaemonStatus;
}

function numberIn(query: URLSearchParams, name: string, usual: number, most: number): number {
  const given = query.get(name) ?? String(usual);
  if (/^\d+$/.test(given) && Number(given) <= most) return Number(given);
  throw new HttpError(400, `"${name}" is not valid; give a whole number from 0 to ${most}.`);
}

function readListRequest(query: URLSearchParams): ListRequest {
  const activeSince = query.has("activeSince") ? time(query.get("activeSince")) : Infinity;
  if (activeSince === undefined) throw new HttpError(400, '"activeSince" is not valid; give an ISO time.');
  return {
    search: query.get("search") ?? "",
    limit: numberIn(query, "limit", query.has("others") ? MOST_SESSIONS : 50, MOST_SESSIONS),
    others: numberIn(query, "others", MOST_SESSIONS, MOST_SESSIONS),
    activeSince,
    now: Date.now(),
  };
}

function readCallRequest(query: URLSearchParams): CallRequest {
  const given = (name: string): string => query.get(name) ?? "";
  const classes = given("class");
  if (classes && !classes.split(",").every((name) => oneOf(name, EFFECTS)))
    throw new HttpError(400, `"class" is not valid; give any of ${EFFECTS.join(",")}.`);
  const latest = numberIn(query, "calls", 200, MOST_CALLS);
  return { latest, from: given("from"), class: classes, thread: given("thread"), model: given("model") };
}

function sessionNamed(store: Store, encoded: string): SessionRow {
  try {
    return findSession(store, decodeURIComponent(encoded));
  } catch (error) {
    if (error instanceof URIError) throw new HttpError(400, "The session's id is not valid; percent-encode it.");
    throw error instanceof UserError ? new HttpError(404, error.message) : error;
  }
}

/** Gives a time's day as YYYY-MM-DD, which is how Swedish writes it. With no zone, in the daemon's own. */
function dayFormat(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat("sv", { timeZone });
  } catch {
    throw new HttpError(400, '"timeZone" is not valid; give a name such as Europe/Paris.');
  }
}

function switchDays(store: Store, query: URLSearchParams): SwitchDays {
  const [count, format] = [numberIn(query, "days", 30, 366), dayFormat(query.get("timeZone") ?? undefined)];
  const first = Date.parse(format.format()) - (count - 1) * DAY_MS;
  const days = Array.from({ length: count }, (_, index) => new Date(first + index * DAY_MS).toISOString().slice(0, 10));
  // No zone's day starts a whole day before UTC's.
  const byDay = groupBy(switchesSince(store, first - DAY_MS), ({ at }) => format.format(Date.parse(at)));
  return { days: days.map((day) => ({ day, causes: countBy(byDay.get(day) ?? [], ({ cause }) => cause) })) };
}

/** Undefined for a request with no body. */
async function readFindingIds(request: IncomingMessage): Promise<string[] | undefined> {
  let body = "";
  for await (const piece of request.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
    body += piece;
    if (body.length > MOST_BODY_BYTES) throw new HttpError(413, "The body is over 4 MB.", { connection: "close" });
  }
  if (body === "") return undefined;
  const { findings } = object(parseJson(body));
  if (Array.isArray(findings) && findings.every((id) => typeof id === "string")) return findings;
  throw new HttpError(400, 'The body is not valid; send {"findings": [ID, ...]}, or none.');
}

export async function answerAck(request: IncomingMessage, encodedId: string, { store }: Sources): Promise<HttpReply> {
  const [ids, undo] = [await readFindingIds(request), request.method === "DELETE"];
  const session = sessionNamed(store, encodedId);
  try {
    const findings = acknowledge(store, dirname(store.db.name), session, { ids, undo });
    return json({ sessionId: session.id, [undo ? "reopened" : "acknowledged"]: findings.map(({ id }) => id) });
  } catch (error) {
    if (isStoreError(error)) throw new HttpError(503, `Cannot write the store: ${explainStoreError(error)}.`);
    throw error instanceof UserError ? new HttpError(503, error.message) : error;
  }
}

/** `knownVersion` is the request's If-None-Match. */
export async function answerApi(
  { pathname, searchParams: query }: URL,
  sources: Sources,
  knownVersion?: string,
): Promise<HttpReply> {
  const { store, settings } = sources;
  switch (pathname) {
    case "/api/status":
      return json(sources.status());
    case "/api/sessions":
      return json(listForOverview(store, readListRequest(query)));
    case "/api/attention":
      return json({ sessions: findAttention(store, Date.now()).size } satisfies Attention);
    case "/api/switches":
      return json(switchDays(store, query));
    case "/api/report": {
      const { caughtUp, unreadable } = sources.status();
      const unchecked = [...(caughtUp ? [] : ["The history is still being read."]), ...describeUnreadable(unreadable)];
      const since = Math.max(0, Date.now() - numberIn(query, "days", 30, 36_600) * DAY_MS);
      return { headers: JSON_TYPE, body: await inThread(store, { report: { since, settings, unchecked } }) };
    }
    case "/api/alerts": {
      const since = numberIn(query, "since", 0, Number.MAX_SAFE_INTEGER);
      const alerts = alertsAfter(store, since, numberIn(query, "limit", 100, 1000));
      return json({ store: store.id, lastSeq: lastSeq(store), alerts });
    }
  }
  const id = /^\/api\/sessions\/([^/]+)$/.exec(pathname)?.[1];
  if (id === undefined) throw new HttpError(404, "Nothing is at this path; docs/api.md lists those that exist.");
  const [session, calls] = [sessionNamed(store, id), readCallRequest(query)];
  const etag = `"${sessionVersion(store, session)}-${digest(JSON.stringify(calls))}-${evaluationStamp(settings)}"`;
  if (etag === knownVersion) return { status: 304, headers: { etag } };
  return { headers: { ...JSON_TYPE, etag }, body: await sessionPage(store, { session, settings, calls }) };
}
