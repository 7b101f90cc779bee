/**
 * Time limits for work that nearly always ends in time. A timer is a message to the client, which a tool call would
 * wait behind, so they share the plugin's one regular tick and may run over by its length.
 */

const DISK_PATIENCE_MS = 5000;

export class Deadlines {
  private readonly waiting = new Set<{ due: number; expire(): void }>();

  /** Whether the work ended in time. It goes on either way. */
  endsWithin(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
    return new Promise((resolve) => {
      const deadline = { due: performance.now() + milliseconds, expire: (): void => resolve(false) };
      const end = (): void => {
        this.waiting.delete(deadline);
        resolve(true);
      };
      this.waiting.add(deadline);
      work.then(end, end);
    });
  }

  /** A disk that hangs must not hang the session. */
  async forDisk<Result>(work: Promise<Result>): Promise<Result> {
    if (await this.endsWithin(DISK_PATIENCE_MS, work)) return work;
    throw new Error("the disk does not answer");
  }

  tick(now = performance.now()): void {
    for (const deadline of this.waiting) {
      if (deadline.due > now) continue;
      this.waiting.delete(deadline);
      deadline.expire();
    }
  }
}
