/** Reads the part of a session that the probes need. probes/session/excerpt.ts says which part that is. */

import { isLaunch, Series, Tag, Weight } from "../../probes/session/excerpt.ts";
import type { Fact } from "../../probes/session/facts.ts";
import { isPresent } from "../../probes/util/collections.ts";
import type { FactRow, StoredFacts } from "../../store/sql/facts.ts";
import { taggedFacts } from "../../store/sql/tags.ts";

/** How far back in its turn a new trigger is searched for the calls that it may have withdrawn. */
const LOOK_BACK_MS = 60 * 60 * 1000;

/** What follows a trigger and can still change what it means: all up to `to`, and single rows beyond. */
function reachOf(stored: StoredFacts, trigger: FactRow): { to: number; beyond: FactRow[]; prompt?: FactRow } {
  const [response, prompt] = [stored.next(Series.response, trigger), stored.next(Series.prompt, trigger)];
  const nextTurn = trigger.weight === Weight.delayed && prompt ? stored.next(Series.response, prompt) : undefined;
  const to = Math.min(response?.position ?? Infinity, prompt?.position ?? Infinity);
  return { to, beyond: [response, nextTurn].filter(isPresent), prompt };
}

/** Whether an ordinary fact lies near enough to a trigger, or before one, to change a finding. */
export function isNearTrigger(stored: StoredFacts, row: FactRow): boolean {
  const { id, session, thread, position } = row;
  return [Weight.trigger, Weight.delayed].some((weight) => {
    const trigger = stored.latest(session, thread, weight);
    if (!trigger) return false;
    const { to, beyond, prompt } = reachOf(stored, trigger);
    // The prompt after a refusal withdraws every call of the turn that has no row.
    const isWithdrawal = prompt && (prompt.id === id || (row.weight === Weight.waiting && position <= prompt.position));
    return position <= to || isWithdrawal || beyond.some((it) => it.id === id);
  });
}

/** It keeps each agent together with its launches. */
export class Excerpt {
  readonly facts = new Map<string, Fact>();
  /** The threads of which it holds all that the probes need. The main thread is "". */
  readonly threads = new Set<string>();

  /** Facts from position `from` on are new, or may be. */
  constructor(
    private readonly stored: StoredFacts,
    private readonly session: number,
    private readonly from = Infinity,
  ) {
    this.add(stored.withKey("session:", session));
  }

  add(rows: readonly (FactRow | undefined)[]): void {
    for (const row of rows) {
      if (!row || this.facts.has(row.key)) continue;
      const fact = this.stored.decode(row);
      this.facts.set(row.key, fact);
      if (isLaunch(fact)) this.addTagged(Tag.launchedBy(fact.id));
      if (fact.kind !== "agent") continue;
      this.addThread(row.thread);
      for (const id of fact.launchIds ?? []) this.add(this.stored.withKey(`call:${id}`, this.session));
    }
  }

  /** Returns whether there were any. */
  addTagged(tag: string, since?: number): boolean {
    const rows = taggedFacts(this.stored.store, this.session, tag, since);
    this.add(rows);
    return rows.length > 0;
  }

  addThread(thread: string): void {
    if (this.threads.has(thread)) return;
    this.threads.add(thread);
    const weighty = this.stored.weighty(this.session, thread);
    let loadedTo = -Infinity;
    this.add(weighty);
    for (const row of weighty) {
      if (row.weight >= Weight.trigger) loadedTo = this.addSurroundings(row, loadedTo);
      else if (row.series === Series.response) this.addLeadUp(row);
    }
  }

  /** Returns how far the thread has been read. */
  private addSurroundings(trigger: FactRow, loadedTo: number): number {
    const { stored } = this;
    const { to, beyond, prompt } = reachOf(stored, trigger);
    const turnStart = stored.previous(Series.prompt, trigger);
    const lookBack = Math.max(turnStart?.position ?? -Infinity, trigger.position - LOOK_BACK_MS);
    // What an earlier evaluation found in the rest of the turn is pinned.
    const from = Math.min(this.previousResponseAt(trigger), to >= this.from ? lookBack : Infinity);
    this.add([turnStart, prompt, ...beyond]);
    this.add(stored.between(trigger, Math.max(from, loadedTo), to));
    for (const response of beyond) if (response.position > to) this.addLeadUp(response);
    return Math.max(to, loadedTo);
  }

  /** What lies between a response and the one before it, and so may explain its model. */
  private addLeadUp(response: FactRow): void {
    const rows = this.stored.between(response, this.previousResponseAt(response), response.position);
    this.add(rows.filter(({ series }) => series !== Series.response));
  }

  private previousResponseAt(row: FactRow): number {
    return this.stored.previous(Series.response, row)?.position ?? -Infinity;
  }
}
