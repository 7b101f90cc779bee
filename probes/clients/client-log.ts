/** A client's own SQLite log, which names the model behind each response where its transcripts do not. */

import { type Fact, type FactOf, inThreadOrder } from "../session/facts.ts";
import { firstWhere } from "../util/collections.ts";
import type { Json } from "../util/json.ts";
import { sameModel } from "./models.ts";

/** Written as a response begins. */
export interface LogEntry {
  id: number;
  at: number;
  served: string;
}

export interface ClientLog {
  /** In the client's own folder. */
  name: string;
  /** Undefined for a file that is not in the client's folder. `thread` is the log's name for what the file holds. */
  locate(transcript: string): { home: string; thread: string } | undefined;
  /** Takes `@thread`, and `@since` in milliseconds. */
  query: string;
  readEntry(row: Json): LogEntry | undefined;
}

/**
 * Each entry as more of the response that follows it in the thread. One that a prompt follows had no response on record.
 * A response that took several tries has several entries, and another model in any of them counts.
 */
export function factsFromLog(
  file: string,
  entries: readonly LogEntry[],
  thread: readonly Fact[],
): FactOf<"response">[] {
  const marks = thread.filter(({ kind }) => kind === "prompt" || kind === "response").sort(inThreadOrder);
  return entries.flatMap(({ id: line, at: loggedAt, served }) => {
    const next = firstWhere(
      marks,
      ({ order, kind }) => order > loggedAt || (order === loggedAt && kind === "response"),
    );
    if (next?.kind !== "response") return [];
    const { kind, key, id, role, session, thread, at, order, requested } = next;
    const routedTo = requested && !sameModel(requested, served) ? served : undefined;
    const evidence = [{ source: "log" as const, file, line, history: next.evidence[0]?.history }];
    return { kind, key, id, role, session, thread, at, order, evidence, model: served, routedTo };
  });
}
