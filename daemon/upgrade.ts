/** A daemon loads parts of itself late, so it must not outlive its files. */

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { signatureAt, watchSettled } from "./watch-settled.ts";

const CHECK_MS = 2000;
const TRIAL_MS = 60_000;

/** Aborts once `cli` has been replaced or moved, and the new copy works. npm may still be fetching or compiling. */
export function upgradeSignal(launcher: string, cli: string): AbortSignal {
  const upgraded = new AbortController();
  watchSettled(cli, signatureAt(cli), CHECK_MS, () =>
    promisify(execFile)(launcher, [cli, "start", "--check"], { timeout: TRIAL_MS }).then(
      () => {
        upgraded.abort();
        return true;
      },
      () => false,
    ),
  );
  return upgraded.signal;
}
