/** A request's copy is read once its reply has begun, so that reading it does not compete with sending it. */

const MAX_WAIT_MS = 100;

/** A copy that waits holds its memory, so in a crowd only the first few do. */
const MAX_WAITING = 4;

let waiting = 0;

export class HeadStart {
  readonly over: Promise<void>;
  private resolve?: () => void;

  constructor() {
    this.over = waiting < MAX_WAITING ? this.wait() : Promise.resolve();
  }

  /** After a moment, in which the reply's first bytes go out. */
  end(): void {
    if (this.resolve) setTimeout(this.resolve, 1);
  }

  private async wait(): Promise<void> {
    waiting++;
    await new Promise<void>((resolve) => {
      this.resolve = resolve;
      setTimeout(resolve, MAX_WAIT_MS).unref();
    });
    waiting--;
  }
}
