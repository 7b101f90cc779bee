/** A client exits 0 when the switch guard has stopped its work. Only the plugin's journal says so. */

import { probeOf } from "../../probes/detectors/list.ts";
import { isStandInSession } from "../../probes/journals/wire-journal.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { unique } from "../../probes/util/collections.ts";
import { readSessions } from "../scan/read-sessions.ts";
import { SESSION_ID } from "../scan/replay-files.ts";
import { sessionFiles } from "../session-files.ts";

export interface Watched {
  /** The sessions that sent a request. */
  sessions: readonly string[];
  /** It names a resumed session, which may have been stopped before any request. */
  command: readonly string[];
  startedAt: number;
}

export async function countGuardStops(run: Watched, journals: string, settings: ProbeSettings): Promise<number> {
  const ids = unique([...run.sessions, ...(run.command.join(" ").match(SESSION_ID) ?? [])]);
  let stopped = 0;
  for (const id of ids.filter((it) => !isStandInSession(it))) {
    const files = sessionFiles(id, undefined, journals);
    if (files.every(({ path }) => path.endsWith(".wire.jsonl"))) continue;
    const findings = (await readSessions(files, settings)).sessions.flatMap((session) => session.findings);
    const stops = findings.filter((it) => probeOf(it.kind)?.about === "guards" && it.agentId === null && !it.goneOn);
    if (stops.some(({ at }) => Date.parse(at ?? "") >= run.startedAt)) stopped++;
  }
  return stopped;
}
