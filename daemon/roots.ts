import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { unique } from "../probes/util/collections.ts";
import { isInside } from "../probes/util/paths.ts";
import { type Paths, transcriptRoots } from "../store/paths.ts";

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

/** The folders to watch: each once, under the name that it was given. */
export function rootsOf(paths: Paths, more: readonly string[] = []): string[] {
  const roots = unique([...transcriptRoots(paths), paths.journals, ...more].map((root) => resolve(root)));
  const real = roots.map(realPath);
  const isCovered = (path: string, index: number): boolean =>
    real.some((other, i) => (other === path ? i < index : isInside(other, path)));
  return roots.filter((_, index) => !isCovered(real[index] ?? "", index));
}
