/** Which findings the operator can have seen on a surface that updates by itself. An acknowledgement names only those. */

/** One that came later than this before a click was not what the operator meant. */
const READING_MS = 1000;

export class SeenFindings {
  private shownAt?: Map<string, number>;

  /** Those of the first drawing count at once, since the operator came to see them. */
  show(ids: readonly string[], now: number): void {
    const before = this.shownAt;
    this.shownAt = new Map(ids.map((id) => [id, before ? (before.get(id) ?? now) : -Infinity]));
  }

  at(now: number): string[] {
    return [...(this.shownAt ?? [])].filter(([, since]) => now - since >= READING_MS).map(([id]) => id);
  }
}
