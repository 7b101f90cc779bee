/** A thread that is switched again and again. Only switches of warning severity count, so the operator's own never do. */

import type { Detection, Probe } from "../probe.ts";
import type { ModelSwitch } from "../session/model-history.ts";
import { isUnwanted, ownSwitches } from "../session/model-state.ts";
import { sumOf } from "../util/collections.ts";
import { inAgent } from "../wording.ts";

export interface FlappingFields {
  count: number;
  /** Refusals caused at least two of the switches. */
  byRefusals: boolean;
}

const WINDOW_MS = 30 * 60 * 1000;

/** A 1.0 resume gives every copied response one new time, and only the notices keep theirs. */
function timeOf({ anchor, facts }: ModelSwitch): number {
  return facts.find((fact) => fact.kind === "fallback" && fact.copy)?.at ?? anchor.order;
}

function areClose(a: ModelSwitch | undefined, b: ModelSwitch): boolean {
  return a !== undefined && Math.abs(timeOf(a) - timeOf(b)) <= WINDOW_MS;
}

export const flapping: Probe<"flapping", FlappingFields> = {
  kind: "flapping",
  version: 1,
  about: "models",
  publicFields: ["count", "byRefusals"],
  detect: (session) =>
    [...session.threads.values()].flatMap((thread): Detection<FlappingFields>[] => {
      const unwanted = ownSwitches(thread).filter((change) => isUnwanted(change, session));
      const close = unwanted.filter((it, i) => areClose(unwanted[i - 1], it) || areClose(unwanted[i + 1], it));
      const evidence = close.map(({ anchor }) => anchor).reverse();
      const fields = { count: close.length, byRefusals: close.filter(({ cause }) => cause === "refusal").length >= 2 };
      const [when] = evidence;
      return when
        ? [{ identity: `${thread.id}`, severity: "warning", agentId: thread.id, when, evidence, fields }]
        : [];
    }),
  findOver: (findings, others) =>
    findings.filter(({ agentId }) => !others.some((it) => it.agentId === agentId && it.severity !== "info")),
  describe: ({ agentId, count, byRefusals }) => ({
    summary: `${inAgent(agentId)}The model was switched ${count} times in quick succession`,
    notes: byRefusals ? ["The flagged text is still in the conversation, so switching back will not hold."] : [],
  }),
  summarise: (findings) => ({ short: `switched ${sumOf(findings, ({ count }) => count)} times` }),
};
