/** The form in which an alert may leave the machine. */

import { probeOf } from "../probes/detectors/list.ts";
import type { Alert, Finding } from "../probes/finding.ts";

const MODELS = ["from", "to", "model", "defined"];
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

function publicPartOf(finding: Finding): Finding {
  const { id, kind, severity, sessionId, agentId, at } = finding;
  const probe = probeOf(kind);
  const fields = Object.entries(finding)
    .filter(([field]) => probe?.publicFields.includes(field))
    .map(([field, value]) => [field, MODELS.includes(field) ? withoutFolder(String(value)) : value]);
  const shared = { id, kind, severity, sessionId, agentId, at, ...Object.fromEntries(fields) };
  return { ...shared, summary: `${probe?.describe(shared).summary ?? `A finding of kind ${kind}`}.`, evidence: [] };
}

/** Without `details` it holds no path, command or description. */
export function outbound(alert: Alert, details = false): Alert {
  if (details || isTest(alert)) return alert;
  const { store, seq, change, finding, session } = alert;
  return {
    store,
    seq,
    change,
    finding: publicPartOf(finding),
    session: { project: null, agents: { ran: session.agents.ran, recorded: session.agents.recorded } },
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
