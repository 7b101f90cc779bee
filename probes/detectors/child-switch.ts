/**
 * An automatic switch in a session that this one's shell started, as with `claude -p`, whose output does not mention it.
 * The child's plugin or hooks report it, so it is silent for a child that runs with neither.
 */

import { displayName } from "../clients/models.ts";
import type { Probe } from "../probe.ts";
import { type ChildReportInfo, factsOfKind } from "../session/facts.ts";
import { isAccepted } from "../settings.ts";
import { shortId } from "../util/text.ts";
import { listModels } from "../wording.ts";

export type ChildSwitchFields = Omit<ChildReportInfo, "kind">;

export const childSwitch: Probe<"child-switch", ChildSwitchFields> = {
  kind: "child-switch",
  version: 1,
  about: "agents",
  publicFields: ["child", "from", "to", "cause"],
  detect: ({ main, settings }) =>
    factsOfKind(main.facts, "child-report").map((fact) => {
      const { key, child, from, to, cause } = fact;
      const severity = isAccepted(settings, from, to) ? "info" : "warning";
      return {
        identity: key,
        severity,
        agentId: null,
        when: fact,
        evidence: [fact],
        fields: { child, from, to, cause },
      };
    }),
  describe: ({ child, from, to, cause }) => ({
    summary: `Session ${shortId(child)}, started from this one's shell, was switched: ${displayName(from)} → ${displayName(to)} (${cause})`,
    advice: `Weigh its output with this in mind; "swapwatch show ${shortId(child)}" has the rest.`,
  }),
  summarise: (findings) => ({ short: `child on ${listModels(findings)}` }),
};
