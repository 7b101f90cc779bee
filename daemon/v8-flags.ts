/** Turns off optimisations of V8's that cost a process more memory than they save it time. */

import { setFlagsFromString } from "node:v8";

const disabled = new Set<string>();

function disable(flag: string): void {
  if (disabled.has(flag)) return;
  disabled.add(flag);
  setFlagsFromString(`--no-${flag}`);
  // The compiled code that is saved at exit only loads under the flags that it was saved with.
  process.prependOnceListener("exit", () => setFlagsFromString(`--${flag}`));
}

/** What the compiler takes for it during a first read stays resident: about 12 MB. */
export function disableInlining(): void {
  disable("turbo-inlining");
}

/** undici parses HTTP in WebAssembly. Optimising that code takes over 20 MB at the peak, and gains nothing here. */
export function disableWasmOptimiser(): void {
  disable("wasm-dynamic-tiering");
  disable("wasm-tier-up");
}
