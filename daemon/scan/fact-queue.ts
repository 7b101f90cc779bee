/**
 * Holds a file's facts back until the work that its decoder deferred is done. Commands are classified much faster one
 * after another than between lines, as the shell parser and the rules then stay in the processor's caches.
 */

import type { Fact } from "../../probes/session/facts.ts";
import { addFact, type FactTable } from "../../probes/session/merge.ts";

/** Deferred work keeps its part of a record in memory. */
const MOST_BYTES_HELD = 8 * 1024 * 1024;

export class FactQueue {
  private bytesHeld = 0;
  private readonly facts: Fact[] = [];
  private readonly deferred: (() => void)[] = [];

  constructor(private readonly table: FactTable) {}

  add(fact: Fact): void {
    this.facts.push(fact);
  }

  defer(work: () => void): void {
    this.deferred.push(work);
  }

  /** Call it between records. */
  countRead(bytes: number): void {
    this.bytesHeld += bytes;
    if (this.bytesHeld >= MOST_BYTES_HELD) this.flush();
  }

  flush(): void {
    this.bytesHeld = 0;
    for (const work of this.deferred.splice(0)) work();
    for (const fact of this.facts.splice(0)) addFact(this.table, fact);
  }
}
