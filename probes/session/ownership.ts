/** A fork copies history into a second session. Each copied fact counts in one of them, whichever is read first. */

import { groupBy } from "../util/collections.ts";
import { flag } from "../util/json.ts";
import { compareText } from "../util/text.ts";
import { type Fact, type FactOf, factsOfKind, lineOf } from "./facts.ts";
import { isGloballyUnique } from "./ids.ts";

const COPIED_KINDS: ReadonlySet<Fact["kind"]> = new Set([
  "response",
  "call",
  "refusal",
  "fallback",
  "goal",
  "agent",
  "setting",
]);

export function canBeCopied(fact: Fact): boolean {
  return COPIED_KINDS.has(fact.kind) && isGloballyUnique(fact.key);
}

/** Only transcripts are copied: output, hooks and the wire saw the thing happen in this very session. */
export function wasSeenLive(fact: Fact): boolean {
  return fact.evidence.some((evidence) => evidence.source !== "transcript");
}

function claimOf(fact: Fact): number {
  return wasSeenLive(fact) ? 0 : fact.copy ? 2 : 1;
}

/** A copy may be stamped anew, and it leaves out the client's bookkeeping rows, so it is nearer the top of its file. */
function originalFirst(a: Fact, b: Fact): number {
  const [ours, theirs] = [a.at ?? Number.MAX_VALUE, b.at ?? Number.MAX_VALUE];
  return claimOf(a) - claimOf(b) || ours - theirs || lineOf(b) - lineOf(a) || compareText(a.session, b.session);
}

/** Of the facts that share a key across sessions, the ones that another session owns. */
function findInherited(holders: readonly Fact[]): Set<Fact> {
  const ranked = holders.toSorted(originalFirst);
  return new Set(ranked.slice(1).filter((fact) => !wasSeenLive(fact)));
}

/**
 * After `/clear` a running agent goes on under the same id in the new session, with a second file. It counts where it
 * started. A fork copies only the launch's result, with the models that it reports.
 */
function followAgent(holders: readonly FactOf<"agent">[]): Map<Fact, Partial<Fact>> {
  const files = holders.filter(({ hasFile, at }) => hasFile && at !== null).sort((a, b) => a.order - b.order);
  const reports = holders.filter(({ used, hasFile }) => used && !hasFile);
  const copies = files.some(({ used }) => used) ? new Set<Fact>(reports) : findInherited(reports);
  return new Map(
    holders.map((fact) => {
      const others = fact.hasFile ? files.filter(({ order }) => order !== fact.order) : [];
      const continuedIn = others.find(({ order }) => order > fact.order)?.session;
      const continues = flag(others.some(({ order }) => order < fact.order));
      return [fact, { continues, continuedIn, inherited: copies.has(fact) }];
    }),
  );
}

/** What each of the facts that share a key across sessions gains by that. */
export function assignOwners(holders: readonly Fact[]): Map<Fact, Partial<Fact>> {
  if (holders[0]?.kind === "agent") return followAgent(factsOfKind(holders, "agent"));
  // Responses that share only their id are no copies.
  const alike = groupBy(holders, (fact) => (fact.kind === "response" ? fact.requestId : undefined));
  const groups = alike.has(undefined) ? [holders] : [...alike.values()];
  const inherited = new Set(groups.flatMap((group) => [...findInherited(group)]));
  const shared = holders[0]?.kind === "fallback" && { shared: true };
  return new Map(holders.map((fact) => [fact, { inherited: inherited.has(fact), ...shared }]));
}
