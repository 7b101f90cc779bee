/** How other commands find the daemon. */

import { join } from "node:path";
import { object, parseJson } from "../probes/util/json.ts";
import { readOrEmpty } from "./files/text.ts";
import { isRunning } from "./is-running.ts";
import { isUnlocked } from "./sql/lock.ts";

export interface DaemonAddress {
  pid: number;
  port: number;
  token: string;
}

export function addressPath(state: string): string {
  return join(state, "daemon.json");
}

/** Undefined when no daemon is running. */
export function readAddress(state: string): DaemonAddress | undefined {
  const { pid, port, token } = object(parseJson(readOrEmpty(addressPath(state))));
  const valid = typeof pid === "number" && pid > 0 && typeof port === "number" && typeof token === "string";
  return valid && isRunning(pid) && !isUnlocked(state) ? { pid, port, token } : undefined;
}
