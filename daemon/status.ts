/** What only the running daemon knows about itself, and how other commands ask for it. */

import { request } from "node:http";
import { json } from "node:stream/consumers";
import { UserError } from "../probes/util/errors.ts";
import { object } from "../probes/util/json.ts";
import { readAddress } from "../store/address.ts";
import type { SinkRecord } from "../store/sql/alerts.ts";
import type { TailerStatus } from "./ingest/tailer.ts";

export interface DaemonStatus extends TailerStatus {
  pid: number;
  port: number;
  version: string;
  startedAt: string;
  store: string;
  lastSeq: number;
  /** Why the settings file is not in force, when it is not. */
  settingsTrouble: string | null;
  sinks: SinkRecord[];
  /** Null unless the OTLP export is on. */
  heartbeat: { sentAt: string | null; error: string | null } | null;
  websocketClients: number;
}

const TIMEOUT_MS = 3000;

/** The JSON that it answers with. Undefined when no daemon listens; throws when one listens and does not answer. */
export function callDaemon(
  state: string,
  method: "GET" | "POST",
  path: string,
  timeoutMs = TIMEOUT_MS,
): Promise<unknown> {
  const address = readAddress(state);
  return new Promise((resolve, reject) => {
    if (!address) return resolve(undefined);
    const options = {
      host: "127.0.0.1",
      port: address.port,
      method,
      path,
      headers: { authorization: `Bearer ${address.token}` },
      agent: false,
      signal: AbortSignal.timeout(timeoutMs),
    };
    const silence = `The daemon (process ${address.pid}) does not answer; resume it if it is suspended, or else end it and start it again.`;
    request(options, (response) => resolve(json(response).catch(() => undefined)))
      .on("error", () => (options.signal.aborted ? reject(new UserError(silence, 1)) : resolve(undefined)))
      .end();
  });
}

export async function askDaemon(state: string, timeoutMs?: number): Promise<DaemonStatus | undefined> {
  const status = await callDaemon(state, "GET", "/api/status", timeoutMs);
  const { pid } = object(status);
  return pid !== undefined && pid === readAddress(state)?.pid ? (status as DaemonStatus) : undefined;
}
