/**
 * Calls, other than reads, that ran in a response that the client then withdrew.
 * It needs proof that the call ran, and before 2.1.358 the transcript alone holds none.
 */

import type { Probe } from "../probe.ts";
import { hadEffect } from "../session/calls.ts";
import { plural } from "../util/text.ts";
import { type CallFields, callFields, describeCall, twinIdsIn } from "../wording.ts";

export const effectUnrecorded: Probe<"effect-unrecorded", CallFields> = {
  kind: "effect-unrecorded",
  version: 1,
  about: "calls",
  publicFields: ["callId", "tool", "effect", "effectReason"],
  detect: ({ calls }) =>
    [...calls.values()].filter(hadEffect).flatMap(({ fact, withdrawnBy: when }) => {
      if (!when || fact.inherited) return [];
      const { id: identity, thread: agentId } = fact;
      return [{ identity, severity: "critical", agentId, when, evidence: [fact, when], fields: callFields(fact) }];
    }),
  describe: (finding) => ({
    summary: `${describeCall(finding)} ran in a withdrawn response, and the session does not know of it`,
    advice: "Tell the session that it already ran.",
  }),
  summarise(findings, { others }) {
    // One that was repeated is counted as that.
    const repeated = twinIdsIn(others);
    const count = findings.filter(({ callId }) => !repeated.has(callId)).length;
    return { short: count > 0 ? `${plural(count, "withdrawn call")} ran` : "" };
  },
};
