/** Tells records that were copied in from those that were written while the daemon was not looking. */

import { UserError } from "../../probes/util/errors.ts";
import { readActivity } from "../../store/sql/overview.ts";
import type { Store } from "../../store/sql/store.ts";

const HOUR_MS = 3_600_000;

/** A folder that is synced from another machine can lag by days, and its alerts are still wanted. */
const DEFAULT_DAYS = 7;

function historyAfterMs(given = process.env.SWAPWATCH_HISTORY_AFTER_DAYS): number {
  const days = given ? Number(given) : DEFAULT_DAYS;
  if (days > 0) return days * 24 * HOUR_MS;
  throw new UserError(`SWAPWATCH_HISTORY_AFTER_DAYS is "${given}"; make it a number above 0, or unset it.`);
}

export class OldNews {
  private readonly marginMs = historyAfterMs();
  /** When the daemon last had nothing left to read, to within an hour. */
  private caughtUpAt: number;
  private isSaved = false;

  constructor(private readonly store: Store) {
    const now = Date.now();
    this.caughtUpAt = Number(store.meta("caught_up_at") ?? readActivity(store, now).lastAt ?? now);
  }

  /** Had a record from before this time been written here, the daemon would have seen its file already. */
  historyBefore(now: number): number {
    return Math.min(this.caughtUpAt, now) - this.marginMs;
  }

  noteCaughtUp(now: number): void {
    if (this.isSaved && Math.abs(now - this.caughtUpAt) < HOUR_MS) return;
    this.store.setMeta("caught_up_at", String(now));
    [this.caughtUpAt, this.isSaved] = [now, true];
  }
}
