/** The file in which the daemon tells the guard what each session's agents use. The guard cannot open the store. */

import type { AgentUsage } from "../session/agent-usage.ts";
import { sumOf } from "../util/collections.ts";
import { amount, object, parseJson } from "../util/json.ts";

/** What the machine's other sessions use. `unknown` where that cannot be had. */
export type OtherSessions = Omit<AgentUsage, "depth"> | "unknown";

export const MACHINE_USAGE_FILE = "agent-usage.json";

/** The daemon writes it at least three times as often. */
export const MACHINE_USAGE_FRESH_MS = 60_000;

export function readOtherSessions(source: string, session: string, now: number): OtherSessions {
  const { at, sessions } = object(parseJson(source));
  if (now - amount(at) > MACHINE_USAGE_FRESH_MS) return "unknown";
  const others = Object.entries(object(sessions)).filter(([id]) => id !== session);
  const sum = (measure: string): number => sumOf(others, ([, usage]) => amount(object(usage)[measure]));
  return { running: sum("running"), total: sum("total"), usd: sum("usd") };
}
