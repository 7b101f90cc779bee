/**
 * Calls, other than reads, that ran in a response that the client then withdrew.
 * It needs proof that the call ran, and before 2.1.358 the transcript alone holds none.
 */

import type { Probe } from "../probe.ts";
import { hadEffect } from "../session/calls.ts";
import { isModelTold } from "../session/session.ts";
import { flag } from "../util/json.ts";
import { plural } from "../util/text.ts";
import { type CallFields, callFields, describeCall, twinIdsIn } from "../wording.ts";

export const effectUnrecorded: Probe<"effect-unrecorded", CallFields & { told?: boolean }> = {
  kind: "effect-unrecorded",
  version: 2,
  about: "calls",
  publicFields: ["callId", "tool", "effect", "effectReason", "told"],
  detect: (session) =>
    [...session.calls.values()].filter(hadEffect).flatMap(({ fact, withdrawnBy: when }) => {
      if (!when || fact.inherited) return [];
      const { id: identity, thread: agentId } = fact;
      const fields = { ...callFields(fact), told: flag(isModelTold(session)) };
      return [{ identity, severity: "critical", agentId, when, evidence: [fact, when], fields }];
    }),
  describe: (finding) => ({
    summary: `${describeCall(finding)} ran in a withdrawn response, so the conversation does not show it`,
    advice: finding.told ? "swapwatch tells the model that it ran." : "Tell the session that it already ran.",
  }),
  summarise(findings, { others }) {
    // One that was repeated is counted as that.
    const repeated = twinIdsIn(others);
    const count = findings.filter(({ callId }) => !repeated.has(callId)).length;
    return { short: count > 0 ? `${plural(count, "withdrawn call")} ran` : "" };
  },
};
