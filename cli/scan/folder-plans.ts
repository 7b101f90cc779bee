/** Applies what a harness's own files say of the runs beside them: the model requested, and how many there should be. */

import { HARBOR_SIDE_FILE } from "../../probes/harnesses/harbor.ts";
import type { FolderPlan } from "../../probes/harnesses/harness.ts";
import { findHarnessFormat } from "../../probes/harnesses/list.ts";
import { type Fact, type FactInfo, factsOfKind } from "../../probes/session/facts.ts";
import { isGloballyUnique } from "../../probes/session/ids.ts";
import { servedBy } from "../../probes/session/model-history.ts";
import { groupBy, unique } from "../../probes/util/collections.ts";
import { plural } from "../../probes/util/text.ts";
import type { Reading } from "./read-input.ts";

/** The innermost of these folders that holds the file. Each ends in a slash. */
export function enclosing(path: string, folders: { has(folder: string): boolean }): string | undefined {
  const slashed = path.replaceAll("\\", "/");
  for (let end = slashed.lastIndexOf("/"); end > 0; end = slashed.lastIndexOf("/", end - 1))
    if (folders.has(slashed.slice(0, end + 1))) return slashed.slice(0, end + 1);
  return undefined;
}

export function runsFolderOf({ folder, runsIn }: FolderPlan): string {
  return `${folder.replaceAll("\\", "/")}${runsIn}/`;
}

function isSecondHand({ format }: Reading): boolean {
  return findHarnessFormat(format)?.secondHand === true;
}

function responsesOf(facts: Map<string, Fact>): { id: string; author?: string; refused?: boolean }[] {
  return factsOfKind([...facts.values()], "response")
    .filter(({ thread }) => thread === null)
    .map((response) => ({ id: response.id, author: servedBy(response), refused: response.refused }));
}

/**
 * Drops a trajectory or a saved reply where the client or the proxy recorded the same run: the same response, the same
 * session, or the same trial. One that names an author whom the first-hand record lacks stays, as a run of its own.
 */
function dropRetoldRuns(readings: readonly Reading[], planned: ReadonlyMap<string, unknown>): void {
  const retold = readings.filter(isSecondHand);
  if (retold.length === 0) return;
  const known = new Set<string>();
  for (const reading of readings.filter((it) => !isSecondHand(it))) {
    const trial = enclosing(reading.input.path, planned);
    for (const [session, facts] of reading.facts) {
      for (const { id, author } of responsesOf(facts))
        for (const place of [trial, session, isGloballyUnique(id) && id].filter(Boolean))
          known.add(`${place}`).add(`${place} ${author}`);
    }
  }
  for (const { input, facts: sessions, names } of retold) {
    const trial = enclosing(input.path, planned);
    for (const [session, facts] of sessions) {
      const isIn = (place: string | undefined): boolean =>
        known.has(`${place}`) && responsesOf(facts).every(({ author }) => !author || known.has(`${place} ${author}`));
      if (isIn(trial) || isIn(names.get(session)) || (trial && HARBOR_SIDE_FILE.test(input.path)))
        sessions.delete(session);
    }
  }
}

function addPlanned(facts: Map<string, Fact>, session: string, file: string, order: number, info: FactInfo): void {
  const [key, evidence] = [`${info.kind}:planned`, [{ source: "output" as const, file, line: 1 }]];
  facts.set(key, { ...info, key, session, thread: null, at: null, order, evidence });
}

/** Changes the readings. */
export function applyPlans(readings: readonly Reading[]): void {
  const planned = groupBy(
    readings.flatMap((reading) => reading.plans.map((plan) => ({ ...plan, reading }))),
    runsFolderOf,
  );
  dropRetoldRuns(readings, planned);
  if (planned.size === 0) return;
  const inFolder = groupBy(readings, ({ input }) => enclosing(input.path, planned));
  for (const [folder, plans] of planned) {
    const plan = plans.findLast((it) => !it.unfinished) ?? (plans[0] as (typeof plans)[number]);
    const { reading, runs } = plan;
    const requested = plans.find((it) => it.requested)?.requested;
    const holders = [reading, ...(inFolder.get(folder) ?? [])];
    const found = unique(holders.flatMap(({ facts }) => [...facts.keys()])).length;
    const lacking = plan.unfinished
      ? "the evaluation did not run to its end"
      : found < runs && `${folder} holds ${found} of its ${plural(runs, "run")}`;
    if (lacking) reading.parseErrors.push({ line: 1, reason: lacking, lost: "bytes" });
    if (found === 0) reading.facts.set(`unread:${folder}`, new Map());
    for (const holder of holders) {
      for (const [session, facts] of holder.facts) {
        // Before any record of the run's own, whose first request may already be another model.
        if (requested) addPlanned(facts, session, reading.input.path, -1, { kind: "request", model: requested });
        if (found === 0) addPlanned(facts, session, reading.input.path, 0, { kind: "error", fatal: true });
        if (plans.some((it) => it.aborted) && isSecondHand(holder)) holder.cutOff.add(session);
      }
    }
  }
}
