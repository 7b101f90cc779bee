/** A second source often updates a finding with no more than a detail. A person should not be told twice. */

import type { Alert } from "../probes/finding.ts";

const REMEMBERED = 5000;

function gistOf({ finding }: Alert): string {
  const { severity, summary, category, count } = finding;
  const words = category ? summary.replace(` (${category})`, "") : summary;
  // What it counts has alerts of its own.
  return `${severity} ${count === undefined ? words : words.replace(`${count}`, "")}`;
}

export class SaidAlready {
  /** By finding, the oldest first. */
  private readonly gists = new Map<string, string>();

  has(alert: Alert): boolean {
    return alert.change === "updated" && this.gists.get(alert.finding.id) === gistOf(alert);
  }

  add(alert: Alert): void {
    const { gists } = this;
    gists.delete(alert.finding.id);
    gists.set(alert.finding.id, gistOf(alert));
    if (gists.size > REMEMBERED) gists.delete(gists.keys().next().value ?? "");
  }
}
