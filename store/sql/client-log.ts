/** Reads a client's own log. It writes nothing, makes no side file, and holds no lock that a writer waits for. */

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { ClientLog, LogEntry } from "../../probes/clients/client-log.ts";
import { CLIENTS } from "../../probes/clients/list.ts";
import { codeOf, reasonOf } from "../../probes/util/errors.ts";
import { object } from "../../probes/util/json.ts";
import { signatureOf, statIfPresent } from "../files/walk.ts";
import { openDatabase } from "./binding.ts";

export interface LogFile {
  format: ClientLog;
  path: string;
}

/** The log that would tell of a transcript, and its name for that thread. */
export function logOf(transcript: string): (LogFile & { thread: string }) | undefined {
  for (const { log: format } of CLIENTS) {
    const place = format?.locate(transcript);
    if (format && place) return { format, path: join(place.home, format.name), thread: place.thread };
  }
  return undefined;
}

/** Differs whenever the log may have changed. Null when there is none. */
export function logSignature(path: string): string | null {
  const [main, recent] = [statIfPresent(path), statIfPresent(`${path}-wal`)];
  return main ? `${signatureOf(main)} ${recent && signatureOf(recent)}` : null;
}

function explain(error: unknown): string {
  if (/BUSY|LOCKED/.test(codeOf(error))) return "another program has it locked";
  return /^no such (table|column)/.test(reasonOf(error))
    ? `its schema is unknown: ${reasonOf(error)}`
    : reasonOf(error);
}

/** The entries of each thread from a time on, or why they cannot be read. A missing log has none. */
export function readLog(
  { format, path }: LogFile,
  threads: readonly string[],
  since = 0,
  waitMs = 0,
): LogEntry[][] | string {
  if (!statIfPresent(path)) return [];
  // With no writer's side files, any other way of opening it would make them.
  const mode = statIfPresent(`${path}-wal`) || statIfPresent(`${path}-journal`) ? "readonly_shm" : "immutable";
  let db: ReturnType<typeof openDatabase> | undefined;
  try {
    db = openDatabase(`${pathToFileURL(path)}?${mode}=1`, { readonly: true, timeout: waitMs });
    const query = db.prepare(format.query);
    return threads.map((thread) => query.all({ thread, since }).flatMap((row) => format.readEntry(object(row)) ?? []));
  } catch (error) {
    return `it could not be read (${explain(error)}), so it does not say which model answered`;
  } finally {
    db?.close();
  }
}
