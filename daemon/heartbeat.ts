import type { Heartbeat } from "../notifier/sink.ts";
import { readActivity } from "../store/sql/overview.ts";
import type { Store } from "../store/sql/store.ts";
import type { DaemonStatus } from "./status.ts";

export function readHeartbeat(store: Store, status: DaemonStatus, now: number): Omit<Heartbeat, "stopping"> {
  const { lastAt, live, displaced } = readActivity(store, now);
  const secondsSince = (at: number): number => Math.max(0, Math.round((now - at) / 1000));
  return {
    uptimeSeconds: secondsSince(Date.parse(status.startedAt)),
    idleSeconds: lastAt === null ? null : secondsSince(lastAt),
    liveSessions: live,
    displacedSessions: displaced,
    files: status.files,
    backlog: status.backlog,
    lastSeq: status.lastSeq,
    failingSinks: status.sinks.filter((sink) => sink.error !== null).length,
    storeWritable: status.storeTrouble === null,
  };
}
