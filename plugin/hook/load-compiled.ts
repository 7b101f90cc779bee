/** Loads a CommonJS bundle from V8's compiled form of it, as compiling is half of a start. Node 20 has no such cache. */

import { readFileSync, statSync } from "node:fs";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

/** V8 checks its own version and flags. It checks only the length of the source, and crashes on damaged code. */
function headerOf(stamp: string, code: Buffer): string {
  return `${stamp} ${crc32(code)}\n`;
}

function readCache(file: string, stamp: string): Buffer | undefined {
  try {
    const bytes = readFileSync(file);
    const start = bytes.indexOf("\n") + 1;
    const code = bytes.subarray(start);
    return bytes.toString("latin1", 0, start) === headerOf(stamp, code) ? code : undefined;
  } catch {
    return undefined;
  }
}

export interface Loaded<Exports> {
  exports: Exports;
  /** Present when the cache is missing or stale. It keeps each function that has run by then. */
  saveCache?(): void;
}

export function loadCompiled<Exports>(bundle: string, cache: string, load: (id: string) => unknown): Loaded<Exports> {
  const { ino, size, ctimeMs } = statSync(bundle);
  const stamp = `${process.version} ${process.arch} ${ino} ${size} ${ctimeMs}`;
  const cachedData = readCache(cache, stamp);
  // The build makes a bundle one function, all ASCII. As Latin-1 it is neither decoded nor copied into V8's heap.
  const script = new Script(readFileSync(bundle, "latin1"), { filename: bundle, cachedData });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, load, bundle);
  if (cachedData && !script.cachedDataRejected) return module;
  const saveCache = (): void => {
    // Loaded only here, so that a start with a cache does not pay for it.
    const {
      writeAtomically,
    }: typeof import("../../store/files/write-atomically.ts") = require("../../store/files/write-atomically.ts");
    const code = script.createCachedData();
    writeAtomically(cache, Buffer.concat([Buffer.from(headerOf(stamp, code)), code]));
  };
  return { ...module, saveCache };
}
