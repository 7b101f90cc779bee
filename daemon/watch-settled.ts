import { setTimeout as sleep } from "node:timers/promises";
import { signatureOf, statIfPresent } from "../store/files/walk.ts";

/** Empty when there is no such file. */
export function signatureAt(path: string): string {
  const stats = statIfPresent(path);
  return stats ? `${signatureOf(stats)}:${stats.ctimeMs}` : "";
}

/**
 * Calls back once a file differs from `known` and has held still for one interval, since editors and npm replace a
 * file in steps. When the callback returns false, it is called again. Returns the way to stop.
 */
export function watchSettled(
  path: string,
  known: string | undefined,
  intervalMs: number,
  onChange: () => boolean | Promise<boolean>,
): () => Promise<void> {
  const stopping = new AbortController();
  const run = async (): Promise<void> => {
    let [handled, previous] = [known, signatureAt(path)];
    while (await sleep(intervalMs, true, { signal: stopping.signal, ref: false }).catch(() => false)) {
      const signature = signatureAt(path);
      if (signature === previous && signature !== handled && (await onChange())) handled = signature;
      previous = signature;
    }
  };
  const running = run();
  return () => {
    stopping.abort();
    return running;
  };
}
