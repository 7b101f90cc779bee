/** A model that is overloaded again and again is one incident. Text tells it once in full, and then counts it. */

import type { Alert } from "../probes/finding.ts";

const INCIDENT_MS = 30 * 60 * 1000;
const REMEMBERED = 5000;

export class Recurrences {
  /** By session and summary, the oldest first. */
  private readonly seen = new Map<string, { times: number; at: number }>();

  /** How often the same has been raised in this incident, this alert included. */
  count({ finding, change }: Alert): number {
    const { sessionId, summary, severity, at } = finding;
    if (change !== "raised" || severity === "critical" || at === null) return 1;
    const key = `${sessionId} ${summary}`;
    const last = this.seen.get(key);
    const times = last && Math.abs(Date.parse(at) - last.at) <= INCIDENT_MS ? last.times + 1 : 1;
    this.seen.delete(key);
    this.seen.set(key, { times, at: Date.parse(at) });
    if (this.seen.size > REMEMBERED) this.seen.delete(this.seen.keys().next().value ?? "");
    return times;
  }
}
