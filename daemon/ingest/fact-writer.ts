/** Stores facts exactly once, and notes what the probes must look at again. */

import { agentSpendIn } from "../../probes/session/agent-usage.ts";
import {
  isLaunch,
  Series,
  seriesOf,
  spansSession,
  Tag,
  Weight,
  weightAfter,
  weightOf,
} from "../../probes/session/excerpt.ts";
import type { Fact, FactOf } from "../../probes/session/facts.ts";
import { mergeFacts } from "../../probes/session/merge.ts";
import { assignOwners, canBeCopied } from "../../probes/session/ownership.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { agentSpendOf, setAgentSpend } from "../../store/sql/agents.ts";
import type { FactRow, StoredFacts } from "../../store/sql/facts.ts";
import { saveCall } from "../../store/sql/ledger.ts";
import { countChange, markStale, type Staleness } from "../../store/sql/session-updates.ts";
import { addTag, hasTag, isTagInUse } from "../../store/sql/tags.ts";
import { isNearTrigger } from "./excerpt.ts";
import { excerptsSuffice, isTrigger } from "./probe-needs.ts";

const RESPONSE_LASTS_MS = 30 * 60 * 1000;

function hasTwinInResponse(stored: StoredFacts, session: number, fact: Fact): boolean {
  if (fact.kind !== "call" || !fact.creates || !fact.fingerprint) return false;
  return stored
    .calls(session, fact.thread ?? "", fact.order - RESPONSE_LASTS_MS, [fact.fingerprint])
    .map((row) => stored.decode(row))
    .some((it) => it.key !== fact.key && it.kind === "call" && it.responseId === fact.responseId);
}

/** Without what a response weighs for differing from the one before it. */
export function ownWeight(stored: StoredFacts, session: number, fact: Fact): Weight {
  return weightOf(fact, isTrigger(fact) || hasTwinInResponse(stored, session, fact));
}

function isSame(known: Fact, merged: Fact): boolean {
  const before: Record<string, unknown> = { ...known };
  return Object.entries(merged).every(
    ([field, value]) => value === before[field] || JSON.stringify(value) === JSON.stringify(before[field]),
  );
}

/** Lives for one piece of one file. */
export class FactWriter {
  /** The sessions that it has made stale, each with the position of its earliest change. */
  private readonly changed = new Map<number, number>();
  private readonly written = new Set<number>();

  constructor(
    private readonly stored: StoredFacts,
    private readonly staleness: Staleness,
    private readonly settings: ProbeSettings,
  ) {}

  addAll(session: number, facts: readonly Fact[]): void {
    for (const rows of groupBy(facts, (fact) => fact.key).values()) this.add(session, rows.reduce(mergeFacts));
  }

  private add(session: number, incoming: Fact): void {
    const { stored } = this;
    const holders = stored.withKey(incoming.key, canBeCopied(incoming) ? undefined : session);
    const before = holders.find((row) => row.session === session);
    const known = before && stored.decode(before);
    const fact = known ? mergeFacts(known, incoming) : incoming;
    if (known && isSame(known, fact)) return;
    const copies = holders.filter((row) => row !== before);
    if (copies.length > 0) this.assignOwner(fact, copies);

    // A response keeps the weight that a neighbour gave it.
    const isResponse = seriesOf(fact) === Series.response;
    const given = isResponse ? (before?.weight ?? 0) : 0;
    const row = this.save(session, fact, Math.max(ownWeight(stored, session, fact), given) as Weight, before?.id);
    this.countSpend(session, known, fact);
    if (isResponse) this.compareWithNeighbours(row, fact as FactOf<"response">);
  }

  /** Only the response that passes the budget has the session evaluated. */
  private countSpend(session: number, before: Fact | undefined, after: Fact): void {
    const { stored, settings } = this;
    const limit = settings.agentBudget.session?.usd;
    const more = limit === undefined ? 0 : agentSpendIn(after, settings) - agentSpendIn(before, settings);
    if (limit === undefined || more === 0) return;
    const spent = agentSpendOf(stored.store, session);
    setAgentSpend(stored.store, session, spent + more);
    if (spent > limit !== spent + more > limit)
      markStale(stored.store, { id: session, stale: this.staleness, from: -Infinity });
  }

  private save(session: number, fact: Fact, weight: Weight, id: number | undefined): FactRow {
    const row = this.stored.save(session, fact, weight, id);
    if (!this.written.has(session)) countChange(this.stored.store, session);
    this.written.add(session);
    saveCall(this.stored.store, row, fact);
    this.noteChange(row, fact);
    return row;
  }

  private assignOwner(fact: Fact, copies: readonly FactRow[]): void {
    const others = new Map(copies.map((row) => [this.stored.decode(row), row]));
    for (const [holder, marks] of assignOwners([fact, ...others.keys()])) {
      const [row, marked] = [others.get(holder), { ...holder, ...marks } as Fact];
      if (!row) Object.assign(fact, marks);
      else if (!isSame({ inherited: false, ...holder }, marked)) {
        this.save(row.session, marked, row.weight, row.id);
        this.countSpend(row.session, holder, marked);
      }
    }
  }

  private compareWithNeighbours(row: FactRow, response: FactOf<"response">): void {
    const { stored } = this;
    const [previous, next] = [stored.previous(Series.response, row), stored.next(Series.response, row)];
    const decode = (it: FactRow): FactOf<"response"> => stored.decode(it) as FactOf<"response">;
    const raise = (it: FactRow, weight: Weight): void => {
      if (weight <= it.weight) return;
      stored.setWeight(it.id, weight);
      this.noteChange({ ...it, weight }, response);
    };
    raise(row, weightAfter(previous && decode(previous), response));
    if (next) raise(next, weightAfter(response, decode(next)));
  }

  private noteChange(row: FactRow, fact: Fact): void {
    const { session, key, thread, weight } = row;
    // A workflow's resume may run any earlier agent again.
    const position = fact.kind === "call" && fact.resumesRun ? -Infinity : row.position;
    if (spansSession(fact)) addTag(this.stored.store, session, { key, tag: Tag.whole, at: 0 });
    const isAgents = isLaunch(fact) || (thread !== "" && weight >= Weight.basic);
    if (isAgents) addTag(this.stored.store, session, { key, tag: Tag.changed, at: 0 });
    const earliest = this.changed.get(session);
    const isSessions = position < (earliest ?? Infinity) && this.concernsSession(row, fact);
    if (!isSessions && !(isAgents && earliest === undefined)) return;
    this.changed.set(session, isSessions ? position : Infinity);
    markStale(this.stored.store, { id: session, stale: this.staleness, from: isSessions ? position : null });
  }

  /** Whether it can change more than one agent's own findings. */
  private concernsSession(row: FactRow, fact: Fact): boolean {
    const { store } = this.stored;
    const { session, key, thread, weight, position } = row;
    // History comes in bulk, and one evaluation costs less than asking this of each fact.
    if (fact.evidence[0]?.history || !excerptsSuffice(store, session)) return true;
    if (weight >= (thread === "" ? Weight.basic : Weight.trigger) || isNearTrigger(this.stored, row)) return true;
    if (fact.kind !== "call" || !fact.fingerprint) return false;
    return (
      hasTag(store, session, key, Tag.pinned) ||
      (thread !== "" && hasTag(store, session, `agent:${thread}`, Tag.duplicate)) ||
      [fact.fingerprint, ...(fact.actions ?? [])].some((work) => isTagInUse(store, session, Tag.work(work), position))
    );
  }
}
