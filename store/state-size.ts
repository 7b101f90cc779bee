import { isInside } from "../probes/util/paths.ts";
import { size } from "../probes/util/text.ts";
import { walkTree } from "./files/walk.ts";
import type { Paths } from "./paths.ts";

export interface StateSize {
  path: string;
  bytes: number;
  journalBytes: number;
}

export function measureState({ state, journals }: Paths): StateSize {
  const total = { path: state, bytes: 0, journalBytes: 0 };
  for (const [path, stats] of walkTree(state, { skip: () => false })) {
    if (!stats.isFile()) continue;
    total.bytes += stats.size;
    if (isInside(journals, path)) total.journalBytes += stats.size;
  }
  return total;
}

export function describeStateSize({ bytes, journalBytes }: StateSize): string {
  return `${size(bytes)}, of which ${size(journalBytes)} are journals`;
}
