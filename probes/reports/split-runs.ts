/** Divides a session's facts among its runs. Most sessions are one run. */

import { causeOfStatus } from "../clients/http-status.ts";
import { sameModel } from "../clients/models.ts";
import { type Fact, type FactOf, factsOfKind, inThreadOrder } from "../session/facts.ts";
import { isTurnResponse } from "../session/interruptions.ts";
import { mergeInto } from "../session/merge.ts";
import { servedBy } from "../session/model-history.ts";
import { firstIndexWhere } from "../util/collections.ts";
import { splitByAnswer } from "./answers.ts";

type Response = FactOf<"response">;

/** The facts that one file, or one run, has of a session. */
export interface Part {
  files: string[];
  facts: Map<string, Fact>;
}

/** A request whose role was unsure, as the facts that it would have given as a turn's own. */
export function asTurn(response: Response, fatal: boolean): Fact[] {
  const { key, session, thread, at, order, evidence, requested, errorStatus } = response;
  const base = { session, thread, at, order, evidence };
  const request: Fact[] = requested ? [{ ...base, kind: "request", key: `request:${key}`, model: requested }] : [];
  if (errorStatus === undefined) return [...request, { ...response, role: "turn" }];
  return [...request, { ...base, kind: "error", key: `status:${key}`, cause: causeOfStatus(errorStatus), fatal }];
}

/**
 * A client with no tools sends nothing that marks its turns. Where a finished session has no other, they are the requests
 * to the model that failed, and those that follow a failure. With no failure, they are all, if all ask for one model,
 * and else those to the model that the run was meant for.
 */
export function withToollessTurns(facts: Fact[], expected: readonly string[]): Fact[] {
  if (facts.some((fact) => isTurnResponse(fact) || fact.kind === "prompt")) return facts;
  const unsure = factsOfKind(facts, "response")
    .filter(({ role, thread }) => role === "unsure" && thread === null)
    .sort(inThreadOrder);
  const failed = (response: Response | undefined): boolean => Boolean(response?.refused || response?.errorStatus);
  const hasFailure = unsure.some(failed);
  const models = new Set(
    unsure.filter((it, i) => !hasFailure || failed(it) || failed(unsure[i - 1])).map((it) => it.requested),
  );
  if (!hasFailure && models.size > 1) {
    const meant = [...factsOfKind(facts, "request").map(({ model }) => model), ...expected];
    for (const model of models) if (!model || !meant.some((it) => sameModel(it, model))) models.delete(model);
  }
  const turns = new Set<Fact>(unsure.filter(({ requested }) => models.has(requested)));
  return facts.flatMap((fact) =>
    fact.kind === "response" && turns.has(fact) ? asTurn(fact, fact === unsure.at(-1)) : fact,
  );
}

function contradicts(fact: Fact, other: Fact | undefined): boolean {
  if (fact.kind !== "response" || other?.kind !== "response") return false;
  return servedBy(fact) !== servedBy(other) || fact.refused !== other.refused;
}

/** Output that was saved twice, whole or in part, is one run. */
function joinCopies(outputs: readonly Part[]): Part[] {
  const runs: Part[] = [];
  const byKey = new Map<string, Part>();
  for (const { files, facts } of outputs) {
    const marks = [...facts.values()].filter(
      ({ kind }) => kind === "prompt" || kind === "outcome" || kind === "response",
    );
    let run = marks.map(({ key, kind }) => (kind === "response" ? undefined : byKey.get(key))).find(Boolean);
    if (!run || marks.some((fact) => contradicts(fact, run?.facts.get(fact.key)))) {
      run = { files: [], facts: new Map() };
      runs.push(run);
    }
    run.files.push(...files);
    for (const fact of facts.values()) mergeInto(run.facts, fact);
    for (const { key } of marks) byKey.set(key, run);
  }
  return runs;
}

/**
 * Each output is a run, with the turns of the transcript and the journals that it shares a record or an answer with.
 * Turns that no output has are one more run. Undefined when the whole session is one run.
 */
export function splitOutputs(outputs: readonly Part[], rest: Part): Part[] | undefined {
  const runs = outputs.length > 1 ? joinCopies(outputs) : [];
  if (runs.length < 2) return undefined;
  const byKey = new Map(runs.flatMap((run) => [...run.facts.keys()].map((key) => [key, run] as const)));
  const unmatched = new Set(runs);
  const others = [...rest.facts.values()].sort(inThreadOrder);
  const turns = splitByAnswer(others.filter(({ thread, kind }) => thread === null && kind !== "session")).filter(
    (turn) => turn.length > 0,
  );
  const unsaved: Part = { files: [], facts: new Map() };
  const owners = turns.map((turn) => {
    const textHash = factsOfKind(turn, "response").findLast((it) => it.textHash)?.textHash;
    const hasAnswer = (run: Part): boolean =>
      factsOfKind([...run.facts.values()], "outcome").some((it) => it.textHash === textHash);
    const owner =
      turn.map(({ key }) => byKey.get(key)).find(Boolean) ?? (textHash ? [...unmatched].find(hasAnswer) : undefined);
    if (owner) unmatched.delete(owner);
    return owner ?? unsaved;
  });
  const turnOf = new Map(turns.flatMap((turn, index) => turn.map((fact) => [fact, index] as const)));
  for (const fact of others) {
    const index =
      turnOf.get(fact) ?? Math.max(0, firstIndexWhere(turns, ([first]) => (first?.order ?? 0) > fact.order) - 1);
    for (const run of fact.kind === "session" ? [...runs, unsaved] : [owners[index] ?? unsaved])
      mergeInto(run.facts, fact);
  }
  for (const run of new Set(owners)) run.files.push(...rest.files);
  const hasOwnTurn = [...unsaved.facts.values()].some(
    (fact) => isTurnResponse(fact) && fact.thread === null && !fact.inherited,
  );
  return hasOwnTurn ? [...runs, unsaved] : runs;
}
