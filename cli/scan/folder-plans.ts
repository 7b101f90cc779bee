/** Applies what a harness's own files say of the runs beside them: the model requested, and how many there should be. */

import { canonicalModel, snapshotOf } from "../../probes/clients/models.ts";
import type { FolderPlan } from "../../probes/harnesses/harness.ts";
import type { Fact, FactInfo } from "../../probes/session/facts.ts";
import { groupBy, unique } from "../../probes/util/collections.ts";
import { plural } from "../../probes/util/text.ts";
import type { Reading } from "./read-input.ts";
import { dropRetoldRuns, isSecondHand } from "./retold-runs.ts";

type PlanInFile = FolderPlan & { reading: Reading };

/** After every record of a run's own. */
const LAST = Number.MAX_SAFE_INTEGER;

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

function addPlanned(facts: Map<string, Fact>, session: string, file: string, order: number, info: FactInfo): void {
  const [key, evidence] = [`${info.kind}:planned`, [{ source: "output" as const, file, line: 1 }]];
  facts.set(key, { ...info, key, session, thread: null, at: null, order, evidence });
}

function applyPlan(folder: string, plans: readonly PlanInFile[], inFolder: readonly Reading[]): void {
  const plan = plans.findLast((it) => !it.unfinished) ?? (plans[0] as PlanInFile);
  const { reading, runs, yields } = plan;
  const requested = plans.find((it) => it.requested)?.requested;
  const [model, failure] = [canonicalModel(requested), plans.find((it) => it.failure)?.failure];
  const holders = reading.plans.length === 1 ? [reading, ...inFolder] : inFolder;
  const found = unique(holders.flatMap(({ facts }) => [...facts.keys()])).length;
  const lacking = plan.unfinished
    ? "the evaluation did not run to its end"
    : found < runs && `${folder} holds ${found} of its ${plural(runs, "run")}`;
  if (lacking) reading.parseErrors.push({ line: 1, reason: lacking, lost: "bytes" });
  const sessions = holders.flatMap((holder) => [...holder.facts].map(([id, facts]) => ({ holder, id, facts })));
  if (found === 0) {
    const lost = { holder: reading, id: `unread:${folder}`, facts: new Map() };
    reading.facts.set(lost.id, lost.facts);
    sessions.push(lost);
  }
  for (const { holder, id, facts } of sessions) {
    const add = (order: number, info: FactInfo): void => addPlanned(facts, id, reading.input.path, order, info);
    // Before any record of the run's own, whose first request may already be another model.
    if (model && !(yields && facts.has("request:")))
      add(-1, { kind: "request", model, snapshot: snapshotOf(requested) });
    if (failure === "refusal") add(LAST, { kind: "refusal", final: true });
    // A trajectory has no end of its own, so its last step is an answer only if the agent did not fail.
    const fatal = found === 0 || (failure === "error" && isSecondHand(holder));
    const byHarness = failure === "error" || failure === "later";
    if (fatal || byHarness) add(LAST, { kind: "error", fatal, byHarness });
  }
}

/** Changes the readings. */
export function applyPlans(readings: readonly Reading[]): void {
  const all = readings.flatMap((reading) => reading.plans.map((plan) => ({ ...plan, reading })));
  // A trial's settings are written before its steps are known.
  const stepped = new Set(all.flatMap(({ folder }) => /^(.*)steps\/[^/]*\/$/.exec(folder)?.[1] ?? []));
  const planned = groupBy(
    all.filter(({ folder }) => !stepped.has(folder)),
    runsFolderOf,
  );
  dropRetoldRuns(readings, (file) => enclosing(file, planned));
  if (planned.size === 0) return;
  const inFolder = groupBy(readings, ({ input }) => enclosing(input.path, planned));
  for (const [folder, plans] of planned) applyPlan(folder, plans, inFolder.get(folder) ?? []);
}
