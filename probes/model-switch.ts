/**
 * Each move of a thread to another model. A move that nothing explains is `unknown`, never the operator's.
 * It is blind to a model that is wrong from the first response, unless a file or the settings name the one asked for.
 */

import type { Conclusion } from "./conclusion.ts";
import { flag } from "./decode/json.ts";
import { type Fact, factsOfKind, seenBy } from "./facts.ts";
import type { Severity } from "./finding.ts";
import { isAccepted } from "./probe-settings.ts";
import { cacheRewriteOf, priceSpend } from "./story/cost.ts";
import { isNear, isStranded } from "./story/ledger.ts";
import type { Story, ThreadStory } from "./story/story.ts";
import { isOperators, type Move } from "./story/trail.ts";
import { recordsCallStarts } from "./versions.ts";

export function severityOf(move: Move, story: Story): Severity {
  const quiet = isOperators(move.cause) || move.cause === "restored" || move.provisional;
  return quiet || isAccepted(story.settings, move.from, move.to) ? "info" : "warning";
}

export function ownMoves(thread: ThreadStory): Move[] {
  return thread.trail.moves.filter((move) => !move.anchor.inherited);
}

export function categoryOf(facts: readonly Fact[]): string | null {
  return facts.map((fact) => ("category" in fact ? fact.category : undefined)).findLast(Boolean) ?? null;
}

/** Whether this move may have withdrawn calls of which no witness kept a trace. */
export function isUntraced(move: Move, story: Story): boolean {
  if (move.cause !== "refusal" || story.hooked || (move.anchor.kind === "response" && move.anchor.handover))
    return false;
  if (move.facts.some((fact) => seenBy(fact, "wire"))) return false;
  if (move.anchor.thread !== null) return true;
  const [record] = factsOfKind(move.facts, "fallback");
  const recordsStarts = recordsCallStarts(story.clientVersion);
  return record !== undefined && record.retracted.length > 0 && !recordsStarts && !seenBy(record, "output");
}

function countUnproven(move: Move, thread: ThreadStory): number {
  const cut = thread.cuts.find(({ fact }) => move.facts.includes(fact));
  if (!cut) return 0;
  return thread.calls.filter(
    (call) =>
      call.outcome === "issued" &&
      call.fact.effect !== "read" &&
      !call.fact.task &&
      isStranded(call) &&
      isNear(cut, call),
  ).length;
}

function conclude(move: Move, identity: string, thread: ThreadStory, story: Story): Conclusion {
  const { from, to, cause, facts } = move;
  const [record] = factsOfKind(facts, "fallback");
  const refusal = factsOfKind(facts, "response").find((response) => response.refused);
  const rewrite = move.response ? priceSpend(cacheRewriteOf(move), story.settings.prices).usd : null;
  return {
    identity,
    when: move.anchor,
    facts,
    fields: {
      kind: "model-switch",
      severity: severityOf(move, story),
      agentId: thread.id,
      from,
      to,
      cause,
      category: cause === "refusal" ? categoryOf(facts) : null,
      retracted: record?.retracted.length ?? 0,
      requestId: cause === "refusal" ? (record?.requestId ?? refusal?.requestId) : undefined,
      accepted: flag(isAccepted(story.settings, from, to)),
      atStart: flag(move.atStart === true && (cause === "unknown" || cause === "upstream")),
      untraced: flag(isUntraced(move, story)),
      mayHaveRun: countUnproven(move, thread) || undefined,
      cacheRewriteUsd: rewrite ?? undefined,
    },
  };
}

export function findModelSwitches(story: Story): Conclusion[] {
  return [...story.threads.values()].flatMap((thread) => {
    // No record id is known to every witness, but each can tell the second move to a model from the first.
    const arrivals = new Map<string, number>();
    return thread.trail.moves.flatMap((move) => {
      arrivals.set(move.to, (arrivals.get(move.to) ?? 0) + 1);
      const identity = `${thread.id} ${move.to} ${arrivals.get(move.to)}`;
      return move.anchor.inherited ? [] : [conclude(move, identity, thread, story)];
    });
  });
}
