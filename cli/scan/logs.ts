/** Adds what a client's own log says to the transcripts that lie beside it. */

import { factsFromLog } from "../../probes/clients/client-log.ts";
import { addFact, type FactTable } from "../../probes/session/merge.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { logOf, readLog } from "../../store/sql/client-log.ts";
import type { Input, Inputs } from "./find-inputs.ts";

const WAIT_MS = 500;

/** Here and not in the threads that read the files, as only the main thread can have SQLite take URIs. */
export function attachLogs({ files, skipped }: Inputs): void {
  const logged = files.flatMap((input) => {
    const log = logOf(input.path);
    return log ? { input, ...log } : [];
  });
  for (const [path, own] of groupBy(logged, (it) => it.path)) {
    const threads = own.map(({ thread }) => thread);
    const entries = own[0] ? readLog(own[0], threads, 0, WAIT_MS) : [];
    if (typeof entries === "string") skipped.push({ file: path, reason: entries });
    else
      for (const [index, { input }] of own.entries()) input.log = entries[index] && { path, entries: entries[index] };
  }
}

/** `facts` are those of the input alone. */
export function addLogged({ log }: Input, facts: FactTable): void {
  if (!log?.entries.length) return;
  const own = [...facts.values()].flatMap((session) => [...session.values()]);
  for (const fact of factsFromLog(log.path, log.entries, own)) addFact(facts, fact);
}
