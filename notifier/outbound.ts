/** The form in which an alert may leave the machine. Fields are let through by name, so a new one stays here. */

import type { Alert, Finding } from "../probes/finding.ts";
import { summarise } from "../probes/summary.ts";

const SHARED = [
  "id",
  "kind",
  "severity",
  "sessionId",
  "agentId",
  "at",
  "cause",
  "category",
  "retracted",
  "accepted",
  "atStart",
  "untraced",
  "mayHaveRun",
  "cacheRewriteUsd",
  "requestId",
  "outcome",
  "count",
  "withinSeconds",
  "callId",
  "tool",
  "effect",
  "twinId",
  "likely",
] as const satisfies (keyof Finding)[];
const MODELS = ["from", "to", "model"] as const;
const TEST_STORE = "test";

/** A local server may name a model by its file. */
export function withoutFolder(model: string): string {
  return model.replace(/^(?:[/\\~.]|[a-z]:[/\\]).*[/\\]|^\//i, "");
}

export function isTest(alert: Alert): boolean {
  return alert.store === TEST_STORE;
}

/** The same whenever the alert is sent again. */
export function alertId({ store, seq }: Alert): string {
  return `${store}-${seq}`;
}

/** Without `details` it holds no path, command or description. */
export function outbound(alert: Alert, details = false): Alert {
  if (details || isTest(alert)) return alert;
  const { store, seq, change, finding, session } = alert;
  const fields = Object.fromEntries([
    ...SHARED.filter((key) => key in finding).map((key) => [key, finding[key]]),
    ...MODELS.flatMap((key) => (finding[key] === undefined ? [] : [[key, withoutFolder(finding[key])]])),
  ]) as Omit<Finding, "summary" | "evidence">;
  return {
    store,
    seq,
    change,
    finding: { ...fields, summary: summarise(fields), evidence: [] },
    session: { project: null, agents: session.agents },
  };
}

export function testAlert(now: Date): Alert {
  return {
    store: TEST_STORE,
    seq: now.getTime(),
    change: "raised",
    finding: {
      id: "test",
      kind: "model-switch",
      severity: "info",
      sessionId: "test",
      agentId: null,
      at: now.toISOString(),
      summary: 'This is a test from "swapwatch notify --test". No model was switched.',
      evidence: [],
    },
    session: { project: null, agents: { ran: 0, recorded: 0 } },
  };
}
