/**
 * Agents whose task was launched again after a refusal or a fallback.
 * Tasks are matched by their words, so one retold in wholly new words is missed, and a rewording is only "likely".
 */

import type { Probe } from "../probe.ts";
import { recordsInterruption } from "../session/interruptions.ts";
import { flag } from "../util/json.ts";
import { plural } from "../util/text.ts";
import { adviceOnDuplicate, latestSummaries, listAgentNames, quoted } from "../wording.ts";

export interface AgentDuplicateFields {
  label?: string;
  /** The agent that was launched again for the same task. */
  twinId: string;
  twinLabel?: string;
  /** The two tasks are worded differently. */
  likely?: boolean;
}

export const agentDuplicate: Probe<"agent-duplicate", AgentDuplicateFields> = {
  kind: "agent-duplicate",
  section: "agent-rows",
  publicFields: ["twinId", "likely"],
  triggers: recordsInterruption,
  detect: ({ duplicates }) =>
    duplicates.pairs.map(({ first, again, similarity }) => ({
      identity: first.id,
      severity: "warning",
      agentId: first.id,
      when: again.fact,
      evidence: [first.fact, again.fact],
      fields: { label: first.label, twinId: again.id, twinLabel: again.label, likely: flag(similarity < 1) },
    })),
  summary: ({ label, twinLabel, likely }) =>
    likely
      ? `Agent${quoted(label)} was likely launched again in other words${twinLabel ? `, as${quoted(twinLabel)}` : ""}`
      : `Agent${quoted(label)} was launched again after a refusal or a fallback, so its task ran twice`,
  advice: adviceOnDuplicate,
  notice(findings) {
    const exact = findings.filter(({ likely }) => !likely);
    const reworded = findings.filter(({ likely }) => likely);
    return [...(exact.length > 0 ? [`Launched twice: ${listAgentNames(exact)}`] : []), ...latestSummaries(reworded)];
  },
  status: (findings, { ran, recorded }) =>
    ran > recorded ? undefined : `${plural(findings.length, "agent")} launched twice`,
};
