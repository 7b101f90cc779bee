/** Loads a CommonJS bundle from V8's compiled form of it, as compiling is half of a start. Node 20 has no such cache. */

import { readFileSync, statSync } from "node:fs";
import { Script } from "node:vm";

function readCache(file: string, stamp: Buffer): Buffer | undefined {
  try {
    const bytes = readFileSync(file);
    return bytes.subarray(0, stamp.length).equals(stamp) ? bytes.subarray(stamp.length) : undefined;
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
  // V8 checks its own version and flags, but only the length of the source.
  const { ino, size, ctimeMs } = statSync(bundle);
  const stamp = Buffer.from(`${process.version} ${process.arch} ${ino} ${size} ${ctimeMs}\n`);
  const cachedData = readCache(cache, stamp);
  const source = `(function (module, require, __filename) {${readFileSync(bundle, "utf8")}\n})`;
  const script = new Script(source, { filename: bundle, cachedData });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, load, bundle);
  if (cachedData && !script.cachedDataRejected) return module;
  const saveCache = (): void => {
    // Loaded only here, so that a start with a cache does not pay for it.
    const { writeAtomically }: typeof import("./write-atomically.ts") = require("./write-atomically.ts");
    writeAtomically(cache, Buffer.concat([stamp, script.createCachedData()]));
  };
  return { ...module, saveCache };
}
