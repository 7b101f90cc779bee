/** Loads the WebAssembly that filters lines, once for each format in each thread. */

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createMemberFilter, type MemberFilter } from "../../probes/jsonl/member-filter.ts";

const filters = new Map<readonly string[], MemberFilter | undefined>();

function load(paths: readonly string[]): MemberFilter | undefined {
  try {
    return createMemberFilter(readFileSync(createRequire(import.meta.url).resolve("#member-filter")), paths);
  } catch {
    // `--jitless` and `ulimit -v` rule WebAssembly out. Every line is then parsed whole, which is only slower.
    return undefined;
  }
}

export function filterFor(paths: readonly string[]): MemberFilter | undefined {
  if (!filters.has(paths)) filters.set(paths, load(paths));
  return filters.get(paths);
}
