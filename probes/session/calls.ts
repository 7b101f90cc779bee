/** What became of each call: whether it ran, and whether the surviving conversation knows of it. */

import { sameModel } from "../clients/models.ts";
import { firstWhere, flatMap, isPresent } from "../util/collections.ts";
import { type CallDescription, type Denial, type Fact, type FactOf, isOnlyPrintedByAgent, seenBy } from "./facts.ts";
import { isRefusal, provesWithdrawal } from "./interruptions.ts";
import type { ModelSwitch } from "./model-history.ts";
import type { Turn } from "./turns.ts";

/** `issued`: asked for, with no proof either way. `cancelled`: the client says that it never started. */
export type Outcome = "ran" | "failed" | "issued" | "cancelled" | "denied";

export type DescribedCall = FactOf<"call"> & CallDescription;

export interface Call {
  fact: DescribedCall;
  outcome: Outcome;
  turn: Turn;
  /** The record that shows its response to be withdrawn. */
  withdrawnBy?: Fact;
  /** Its response was refused or withdrawn, so the next attempt may well make it again. */
  aborted: boolean;
  /** When the client gave its response up. Hooks know this before any record proves it, so it can stand without `aborted`. */
  abortedAt?: number;
}

/** A hook reads only the end of the transcript, so an older row may merely be out of its sight. */
const ROW_IN_SIGHT_MS = 5 * 60 * 1000;

export function isDescribed(fact: Fact): fact is DescribedCall {
  return fact.kind === "call" && fact.tool !== undefined;
}

export function outcomeOf({ started, result, mayNotHaveStarted }: FactOf<"call">): Outcome {
  if (result === "ok") return "ran";
  if (result === undefined) return started ? "ran" : "issued";
  if (result === "failed" && mayNotHaveStarted && !started) return "issued";
  // A running call that the operator interrupts is reported as rejected.
  if (result === "failed" || started) return "failed";
  return result === "cancelled" ? result : "denied";
}

export function denialOf(call: FactOf<"call">): Denial | undefined {
  return outcomeOf(call) === "denied" ? (call.result as Denial) : undefined;
}

export function didRun(call: Call): boolean {
  return call.outcome === "ran" || call.outcome === "failed";
}

export function mayHaveRun(call: Call): boolean {
  return didRun(call) || call.outcome === "issued";
}

/** Agents are counted apart. */
export function mayChangeSomething({ fact }: Call): boolean {
  return fact.effect !== "read" && !fact.task;
}

export function hadEffect(call: Call): boolean {
  return didRun(call) && mayChangeSomething(call);
}

/** The conversation does not hold it, so neither the model nor the operator can see that it ran. */
export function isMissing({ fact, withdrawnBy, abortedAt }: Call): boolean {
  return withdrawnBy !== undefined || (abortedAt !== undefined && !fact.rows);
}

/** A withdrawn call has no row to name its model, but the fallback names the one that it left. */
export function modelOf({ fact, withdrawnBy }: Call): string | null {
  return fact.model ?? (withdrawnBy?.kind === "fallback" ? withdrawnBy.from : undefined) ?? null;
}

/** Old clients leave a refused response in an agent's file, with no mark but that it never ends and the model changes. */
function unendedResponse({ anchor, cause, previous }: ModelSwitch): string | undefined {
  const isFallback = anchor.thread !== null && (cause === "unknown" || cause === "refusal");
  return isFallback && !previous?.ended ? previous?.id : undefined;
}

/** By each turn that had a refusal, the prompt after it. "Edit prompt and retry" withdraws a response with no other record. */
function promptsAfterRefusals(turns: readonly Turn[]): Map<Turn, Fact | undefined> {
  return new Map(turns.flatMap((turn, i) => (turn.facts.some(isRefusal) ? [[turn, turns[i + 1]?.facts[0]]] : [])));
}

function markAborted(
  calls: Call[],
  turns: Turn[],
  interruptions: readonly Fact[],
  switches: readonly ModelSwitch[],
): void {
  const nextPrompts = promptsAfterRefusals(turns);
  const refusedIds = new Set(switches.map(unendedResponse));
  const refusedResponses = new Map<string | undefined, Fact>();
  const retractions = new Map<string, Fact>();
  for (const fact of interruptions.toReversed()) {
    if (fact.kind === "refusal") refusedIds.add(fact.responseId);
    else if (fact.kind === "response" && fact.refused) refusedResponses.set(fact.id, fact);
    else if ("retracted" in fact) for (const row of fact.retracted) retractions.set(row, fact);
  }
  const ends = interruptions.filter((fact) => !(fact.kind === "response" && fact.refused));
  const proofs = interruptions.filter(provesWithdrawal);
  const transcriptProofs = proofs.filter((fact) => seenBy(fact, "transcript"));
  for (const call of calls) {
    const { rows, order, responseId } = call.fact;
    const nextIn = (facts: readonly Fact[], after = order): Fact | undefined => {
      const next = firstWhere(facts, (fact) => fact.order > after);
      if (!next || next.order > call.turn.end) return undefined;
      return next.key === `response:${responseId}` ? nextIn(facts, next.order) : next;
    };
    call.withdrawnBy = rows ? rows.map((row) => retractions.get(row)).find(isPresent) : nextIn(proofs);
    if (isOnlyPrintedByAgent(call.fact)) call.withdrawnBy ??= nextIn(transcriptProofs);
    const prompt = rows || call.fact.batchedAt ? undefined : nextPrompts.get(call.turn);
    if (prompt && seenBy(prompt, "transcript")) call.withdrawnBy ??= prompt;
    const refused = refusedResponses.get(responseId);
    call.aborted = Boolean(call.withdrawnBy ?? refused) || (responseId !== undefined && refusedIds.has(responseId));
    if (call.aborted || prompt) call.abortedAt = firstWhere(ends, (fact) => fact.order >= order)?.order ?? Infinity;
  }
}

/** Whether a later fact shows that the client gave up on the call's response. */
function supersedes(fact: Fact, call: DescribedCall): boolean {
  // A switch can be stamped just after the first call of the model that it leads to.
  const leaves = (to: string | undefined): boolean => !to || !call.model || !sameModel(to, call.model);
  if (fact.kind === "fallback" || (fact.kind === "switch-notice" && fact.cause === "unknown")) return leaves(fact.to);
  if (fact.kind !== "call") return fact.kind === "refusal";
  // Rows are written in order, so one that a later call's has overtaken will never come.
  const overtakes = !call.responseId && fact.responseId && (fact.at ?? 0) - (call.at ?? 0) < ROW_IN_SIGHT_MS;
  return Boolean(overtakes) || (fact.model !== undefined && call.model !== undefined && leaves(fact.model));
}

/** Nothing shows yet that its response reached the conversation. An agent's file can hold a withdrawn one's rows. */
export function isUnconfirmed({ fact }: Call): boolean {
  return fact.batchedAt === undefined && (fact.responseId === undefined || fact.thread !== null);
}

/** Goes backwards, keeping the nearest later fact of each sort, so that a long turn takes one pass. */
function markSuperseded(turn: Turn, calls: ReadonlyMap<Fact, Call>): void {
  const batches = turn.facts.flatMap((fact) => (fact.kind === "call" ? (fact.batchedAt ?? []) : []));
  batches.sort((a, b) => a - b);
  const later = new Map<string, Fact>();
  for (const fact of turn.facts.toReversed()) {
    const call = calls.get(fact);
    if (call) {
      const signs = [...later.values()].filter((it) => it.order > fact.order && supersedes(it, call.fact));
      const times = [call.abortedAt, firstWhere(batches, (at) => at > fact.order), ...signs.map((it) => it.order)];
      if (times.some(isPresent)) call.abortedAt = Math.min(...times.filter(isPresent));
    }
    if (fact.kind === "call") later.set(`call ${fact.model} ${fact.responseId !== undefined}`, fact);
    else later.set("to" in fact ? `${fact.kind} ${fact.cause} ${fact.to}` : fact.kind, fact);
  }
}

export function findCalls(turns: Turn[], interruptions: readonly Fact[], switches: readonly ModelSwitch[]): Call[] {
  const byTurn = turns.map((turn) =>
    turn.facts.filter(isDescribed).map((fact): Call => ({ fact, outcome: outcomeOf(fact), turn, aborted: false })),
  );
  const calls = flatMap(byTurn, (own) => own);
  if (interruptions.length > 0) markAborted(calls, turns, interruptions, switches);
  for (const own of byTurn) {
    const hooked = own.filter((call) => isUnconfirmed(call) && seenBy(call.fact, "hook"));
    if (hooked[0]) markSuperseded(hooked[0].turn, new Map(hooked.map((call) => [call.fact, call])));
  }
  return calls;
}
