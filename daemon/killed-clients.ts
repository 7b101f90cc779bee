import { readClientProcesses } from "../store/files/locate-sessions.ts";
import { Journal } from "../store/journal-file.ts";
import type { Paths } from "../store/paths.ts";
import { sessionById } from "../store/sql/sessions.ts";
import type { Store } from "../store/sql/store.ts";

/** A client that is killed writes no end, so one is journalled for it. Returns whether there was any. */
export function journalKilledClients(store: Store, paths: Paths): boolean {
  const open = [...readClientProcesses(paths)]
    .flatMap(([id, { wasKilled }]) => (wasKilled && sessionById(store, id)) || [])
    .filter(({ ended, lastAt }) => !ended && lastAt !== null);
  for (const { id, lastAt } of open)
    new Journal(paths.state, { at: (lastAt ?? 0) + 1, session: id }).record({ event: "end" });
  return open.length > 0;
}
