/** Turns off optimisations of V8's that cost a process more than they save it. */

import { setFlagsFromString } from "node:v8";

const changed = new Set<string>();

function set(flag: string, standard: string): void {
  if (changed.has(flag)) return;
  changed.add(flag);
  setFlagsFromString(flag);
  // The compiled code that is saved at exit only loads under the flags that it was saved with.
  process.prependOnceListener("exit", () => setFlagsFromString(standard));
}

function disable(flag: string): void {
  set(`--no-${flag}`, `--${flag}`);
}

export function speedUpLongScan(): void {
  // Each thread optimises the same code for itself. Full inlining costs it more time than it wins back.
  set("--max-inlined-bytecode-size-cumulative=100", "--max-inlined-bytecode-size-cumulative=920");
  // The garbage collector's helper threads would compete with the scan's for the cores.
  disable("parallel-scavenge");
}

/** undici parses HTTP in WebAssembly. Optimising that code takes over 20 MB at the peak, and gains nothing here. */
export function disableWasmOptimiser(): void {
  disable("wasm-dynamic-tiering");
  disable("wasm-tier-up");
}

/** For the daemon, which runs all day beside the user's work. */
export function saveMemory(): void {
  // What these compilers take during a first read stays resident: about 12 MB and 4 MB.
  disable("turbo-inlining");
  disable("sparkplug");
  disableWasmOptimiser();
  // V8 would let the heap grow to four times what is in use before it collects.
  set("--heap-growing-percent=30", "--heap-growing-percent=0");
}
