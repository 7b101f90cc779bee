/** One run can be in several files that share no key: a client's own, and a harness's retelling or copy of it. */

import { HARBOR_SIDE_FILE } from "../../probes/harnesses/harbor.ts";
import { findHarnessFormat } from "../../probes/harnesses/list.ts";
import { isStandInSession } from "../../probes/journals/wire-journal.ts";
import { type Fact, type FactOf, factsOfKind } from "../../probes/session/facts.ts";
import { isGloballyUnique } from "../../probes/session/ids.ts";
import { servedBy } from "../../probes/session/model-history.ts";
import type { Reading } from "./read-input.ts";

type TrialOf = (file: string) => string | undefined;

export function isSecondHand({ format }: Reading): boolean {
  return findHarnessFormat(format)?.secondHand === true;
}

function responsesOf(facts: Map<string, Fact>): FactOf<"response">[] {
  return factsOfKind([...facts.values()], "response").filter(({ thread }) => thread === null);
}

/** Harbor keeps what each command printed, and so the agent's output a second time. */
function dropPrintedCopies(readings: readonly Reading[], trialOf: TrialOf): void {
  const printed = readings.filter(({ input }) => /[\\/]command-\d+[\\/]/.test(input.path) && trialOf(input.path));
  if (printed.length === 0) return;
  const copies = new Set(printed);
  const kept = new Set(readings.flatMap((it) => (copies.has(it) ? [] : [...it.facts.keys()])));
  for (const { facts } of printed) for (const session of facts.keys()) if (kept.has(session)) facts.delete(session);
}

/**
 * A trajectory or a saved reply only adds its path to the run that a client or the proxy recorded with the same
 * response, session or trial. One that names an author whom the first-hand record lacks stays a run of its own.
 */
export function dropRetoldRuns(readings: readonly Reading[], trialOf: TrialOf): void {
  dropPrintedCopies(readings, trialOf);
  const retold = readings.filter(isSecondHand);
  if (retold.length === 0) return;
  const known = new Map<string, string>();
  for (const reading of readings.filter((it) => !isSecondHand(it))) {
    const trial = trialOf(reading.input.path);
    for (const [session, facts] of reading.facts) {
      for (const response of isStandInSession(session) ? [] : responsesOf(facts))
        for (const place of [trial, session, isGloballyUnique(response.id) && response.id].filter(Boolean))
          known.set(`${place}`, session).set(`${place} ${servedBy(response)}`, session);
    }
  }
  for (const { input, facts: sessions, names } of retold) {
    const trial = trialOf(input.path);
    for (const [session, facts] of [...sessions]) {
      const [responses, label] = [responsesOf(facts), names.get(session)];
      const authors = responses.flatMap((response) => servedBy(response) ?? []);
      const place = [trial, label].find((it) => known.has(`${it}`) && authors.every((by) => known.has(`${it} ${by}`)));
      if (place || (trial && HARBOR_SIDE_FILE.test(input.path))) sessions.delete(session);
      if (place && place !== trial) sessions.set(known.get(place) ?? "", new Map());
    }
  }
}
