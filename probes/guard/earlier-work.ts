/** What a session has moved, and has made since it last started, in absolute paths and in names such as `container web`. */

import { type Json, path } from "../util/json.ts";

export interface EarlierWork {
  made: string[];
  /** Where it moved or linked something that cannot be had back. */
  moved: string[];
}

const MOST_MADE = 2000;

/** A call that failed may have found the name taken, and may still have moved something. */
export function addWork(earlier: EarlierWork, { made, moved }: EarlierWork, succeeded: boolean): void {
  earlier.moved.push(...moved);
  if (succeeded) earlier.made.push(...made);
  earlier.made.splice(0, Math.max(0, earlier.made.length - MOST_MADE));
}

export function workInJournal(entries: readonly Json[]): EarlierWork {
  const paths = (list: unknown): string[] => (Array.isArray(list) ? list.flatMap((it) => path(it) ?? []) : []);
  const sinceStart = entries.slice(entries.findLastIndex(({ event }) => event === "start") + 1);
  const succeeded = new Set(sinceStart.flatMap(({ event, failed, id }) => (event === "ran" && !failed ? [id] : [])));
  const earlier: EarlierWork = { made: [], moved: [] };
  for (const { id, made, moved } of entries)
    addWork(earlier, { made: paths(made), moved: paths(moved) }, succeeded.has(id));
  return earlier;
}
