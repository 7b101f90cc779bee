/**
 * Calls, other than reads, that a conversation made without being able to see that they had been made.
 * Calls are matched by program and operands, or by tool and target: the same effect by another program is missed.
 */

import type { Probe } from "../probe.ts";
import type { Repeat } from "../session/repeats.ts";
import { flag } from "../util/json.ts";
import { plural } from "../util/text.ts";
import { type CallFields, callFields, describeCall } from "../wording.ts";

export interface EffectRepeatedFields extends CallFields {
  /** The call that it repeats. */
  twinId: string;
  reason: Repeat["reason"];
  /** The two are not identical. */
  likely?: boolean;
}

const REASONS: Record<Repeat["reason"], string> = {
  retry: "the retry made it again",
  "duplicate-agent": "two agents on one task each made it",
  compaction: "it was made again straight after a compaction",
  crash: "it was made again after the client was cut off",
  "other-branch": "two processes worked on one conversation, and each made it",
  "same-response": "one response held it twice",
};

export const effectRepeated: Probe<"effect-repeated", EffectRepeatedFields> = {
  kind: "effect-repeated",
  version: 2,
  about: "calls",
  preventedBy: "repeats",
  publicFields: ["callId", "tool", "effect", "effectReason", "twinId", "reason", "likely"],
  detect: ({ repeats }) =>
    [...repeats.values()].map(({ first, again, reason, similarity }) => ({
      identity: again.fact.id,
      severity: reason === "compaction" ? "warning" : "critical",
      agentId: again.fact.thread,
      when: again.fact,
      evidence: [first.fact, again.fact],
      fields: { ...callFields(again.fact), twinId: first.fact.id, reason, likely: flag(similarity < 1) },
    })),
  describe: (finding) => ({
    summary: `${describeCall(finding)} ${finding.likely ? "likely " : ""}ran twice: ${REASONS[finding.reason] ?? REASONS.retry}`,
    advice: "Check whether the second run needs undoing.",
  }),
  summarise: (findings) => ({ short: `${plural(findings.length, "call")} ran twice` }),
};
