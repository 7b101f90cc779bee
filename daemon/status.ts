/** What only the running daemon knows about itself, and how other commands ask for it. */

import { get } from "node:http";
import { json } from "node:stream/consumers";
import { object } from "../probes/decode/json.ts";
import type { SinkRecord } from "../store/alerts.ts";
import { readAddress } from "./state-files.ts";
import type { TailerStatus } from "./tail/tailer.ts";

export interface DaemonStatus extends TailerStatus {
  pid: number;
  port: number;
  version: string;
  startedAt: string;
  store: string;
  lastSeq: number;
  roots: string[];
  sinks: SinkRecord[];
  websocketClients: number;
}

const TIMEOUT_MS = 3000;

/** Undefined when no daemon answers. */
export function askDaemon(state: string): Promise<DaemonStatus | undefined> {
  const address = readAddress(state);
  return new Promise((resolve) => {
    if (!address) return resolve(undefined);
    const headers = { authorization: `Bearer ${address.token}` };
    const options = {
      host: "127.0.0.1",
      port: address.port,
      path: "/api/status",
      headers,
      agent: false,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    get(options, async (response) => {
      const status = await json(response).catch(() => undefined);
      resolve(object(status).pid === address.pid ? (status as DaemonStatus) : undefined);
    }).on("error", () => resolve(undefined));
  });
}
