/** Prunes once a day by the `retentionDays` setting, and shrinks the store, at a moment when no session is writing. */

import type { Logger } from "pino";
import { plural } from "../probes/util/text.ts";
import { isVacuumDue, vacuum } from "../store/sql/prune.ts";
import { explainStoreError, type Store } from "../store/sql/store.ts";
import { prune } from "./prune.ts";

const CHECK_MS = 2000;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** No alert can be raised during a vacuum, so it waits for a pause this long, or else for an hour. */
const QUIET_MS = 30_000;

export interface RetentionOptions {
  store: Store;
  journalFolder: string;
  retentionDays(): number | undefined;
  /** Since a file last grew. Undefined while any is still to be read, as its session may be newer than it seems. */
  quietForMs(): number | undefined;
  onPruned(): void;
  log: Logger;
}

export class Retention {
  private readonly stopping = new AbortController();
  private readonly timer = setInterval(() => this.check(), CHECK_MS);
  private running?: Promise<void>;
  /** By the wall clock, which also runs while the machine sleeps. */
  private dueAt = Date.now();
  private days?: number;

  constructor(private readonly options: RetentionOptions) {}

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.stopping.abort();
    await this.running;
  }

  private check(): void {
    const { retentionDays, quietForMs, log } = this.options;
    const now = Date.now();
    if (retentionDays() !== this.days || this.dueAt > now + DAY_MS) [this.days, this.dueAt] = [retentionDays(), now];
    const quietFor = quietForMs();
    if (this.running || quietFor === undefined || now < this.dueAt + (quietFor < QUIET_MS ? HOUR_MS : 0)) return;
    this.dueAt = now + DAY_MS;
    this.running = this.run(now)
      .catch((error: unknown) => {
        if (this.stopping.signal.aborted) return;
        log.warn(`Cannot prune or shrink the store: ${explainStoreError(error)}. It is tried again in an hour.`);
        this.dueAt = now + HOUR_MS;
      })
      .finally(() => {
        this.running = undefined;
      });
  }

  private async run(now: number): Promise<void> {
    const { days, options } = this;
    const { store, journalFolder, log } = options;
    if (days !== undefined) {
      const { sessions, journals } = await prune(store, journalFolder, now - days * DAY_MS, this.stopping.signal);
      options.onPruned();
      if (sessions.length + journals.length > 0)
        log.info(
          `Pruned ${plural(sessions.length, "session")} and ${plural(journals.length, "journal file")} older than ${plural(days, "day")}.`,
        );
    }
    if (isVacuumDue(store) && !vacuum(store)) this.dueAt = now + HOUR_MS;
  }
}
