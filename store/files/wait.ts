/** A hook does one thing and has nothing else to get on with, so it blocks. */
export function pause(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Rows reach the disk up to half a second late, and one hook can overtake another. */
const MOST_WAIT_MS = 600;
const POLL_MS = 25;

/** Reads again until the result is certain, for a bounded moment. */
export function pollUntil<Result>(read: () => Result, isCertain: (result: Result) => boolean): Result {
  const deadline = Date.now() + MOST_WAIT_MS;
  let result = read();
  while (!isCertain(result) && Date.now() < deadline) {
    pause(POLL_MS);
    result = read();
  }
  return result;
}
