/** The proxy's record of direct API calls is evidence about the runs that a harness saved, and adds none to them. */

import { findHarnessFormat } from "../../probes/harnesses/list.ts";
import { isStandInSession } from "../../probes/journals/wire-journal.ts";
import { type DirectRun, factsOfRun, findDirectRuns } from "../../probes/reports/direct-calls.ts";
import { type Fact, type FactOf, factsOfKind } from "../../probes/session/facts.ts";
import { isLoneSwap, servedBy } from "../../probes/session/model-history.ts";
import { countBy, groupBy } from "../../probes/util/collections.ts";
import type { Reading } from "./read-input.ts";

type Response = FactOf<"response">;

interface Saved {
  response: Response;
  reading: Reading;
}

export function isHarnessFile({ format }: Pick<Reading, "format">): boolean {
  return findHarnessFormat(format) !== undefined;
}

function isSwap(response: Response): boolean {
  return isLoneSwap({ ...response, role: "unsure" });
}

/** A saved reply that names another author than the proxy saw stays apart, unless the proxy saw a swap. */
function agrees(saved: Response, seen: Response): boolean {
  return isSwap(seen) || servedBy(saved) === undefined || servedBy(saved) === servedBy(seen);
}

/** All that two records of a response share when they have no id. */
function outline(response: Response): string {
  const author = servedBy(response) ?? response.requested;
  return response.refused ? "refused" : `${isSwap(response) ? response.requested : ""} ${author}`;
}

/** Such as `msg` or `chatcmpl`. */
function kindOfId(id: string): string {
  return id.replace(/[_-].*/s, "");
}

/** Puts all of a run's replies into the session of the last one that was saved. */
function join(run: DirectRun, matches: readonly Saved[], journal: Reading): void {
  const { response: last, reading: holder } = matches.at(-1) as Saved;
  const { session } = last;
  const facts = holder.facts.get(session) ?? new Map<string, Fact>();
  const own = new Map(
    matches.filter((it) => it.response.session === session).map((it) => [it.response.id, it.response]),
  );
  for (const { response, reading } of matches.filter((it) => it.response.session !== session)) {
    reading.facts.delete(response.session);
    if (!reading.facts.has(session)) reading.facts.set(session, new Map());
  }
  const first = [...own.values()][0] ?? last;
  const firstSeen = run.responses.find(({ id }) => id === first.id)?.order ?? 0;
  for (const fact of factsOfRun(run)) {
    const saved = fact.kind === "response" ? own.get(fact.id) : undefined;
    if (saved && fact.kind === "response") {
      const { requested, model, exactModel, routedTo, handover, effort = saved.effort } = fact;
      Object.assign(saved, { requested, model, exactModel, routedTo, handover, effort });
      saved.refused ||= fact.refused;
    } else if (!facts.has(fact.key)) {
      // Saved replies have no times, and stand at 0.
      facts.set(fact.key, { ...fact, session, order: fact.order - firstSeen - (fact.order > firstSeen ? 0 : 0.5) });
    }
  }
  if (!journal.facts.has(session)) journal.facts.set(session, new Map());
}

/** Changes the readings. What is left under a stand-in session is in no saved run. */
export function applyJournals(readings: readonly Reading[]): void {
  const journals = readings.flatMap((reading) =>
    [...reading.facts].filter(([session]) => isStandInSession(session)).map(([, facts]) => ({ reading, facts })),
  );
  if (journals.length === 0) return;
  const saved = readings
    .filter(isHarnessFile)
    .flatMap((reading) =>
      [...reading.facts].flatMap(([session, facts]) =>
        factsOfKind(isStandInSession(session) ? [] : [...facts.values()], "response").map(
          (response): Saved => ({ response, reading }),
        ),
      ),
    );
  if (saved.length === 0) return;
  const runs = journals.flatMap(({ reading, facts }) =>
    findDirectRuns([...facts.values()]).map((run) => ({ run, reading, facts })),
  );
  const savedById = groupBy(saved, ({ response }) => response.id);
  // Two journals can hold one call, under one key.
  const distinct = new Map(runs.flatMap(({ run }) => run.responses.map((it) => [it.key, it] as const)));
  const timesSeen = countBy([...distinct.values()], ({ id }) => id);
  // Mocks and gateways give many replies one id.
  const matchesOf = (seen: Response): Saved[] =>
    (timesSeen[seen.id] ?? 0) > 1
      ? []
      : (savedById.get(seen.id) ?? []).filter(({ response }) => agrees(response, seen));
  const matched = runs.map((it) => ({ ...it, matches: it.run.responses.flatMap(matchesOf) }));
  const joined = new Set(matched.flatMap(({ matches }) => matches));
  // An id of the server's own kind that the proxy never saw is another job's reply.
  const kindsSeen = new Set(Object.keys(timesSeen).map(kindOfId));
  const mayBeSeen = ({ response: { id } }: Saved): boolean => id in timesSeen || !kindsSeen.has(kindOfId(id));
  const unjoined = groupBy(
    saved.filter((it) => !joined.has(it) && mayBeSeen(it)),
    ({ response }) => outline(response),
  );
  for (const { run, reading, facts, matches } of matched) {
    const answered = run.responses.filter(({ errorStatus }) => !errorStatus);
    if (matches.length > 0) join(run, matches, reading);
    else if (answered.length === 0 || !answered.every((seen) => unjoined.get(outline(seen))?.pop())) continue;
    for (const { key } of [...run.responses, ...run.calls, run]) facts.delete(key);
  }
  for (const { reading, facts } of journals) {
    const left = factsOfKind([...facts.values()], "response").filter(({ errorStatus }) => !errorStatus);
    if (left.length === 0) reading.facts.delete([...facts.values()][0]?.session ?? "");
  }
}
