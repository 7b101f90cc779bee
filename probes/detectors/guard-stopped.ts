/** A thread that the switch guard stopped, with its work undone. It needs the plugin, which alone can stop one. */

import type { Probe } from "../probe.ts";
import { factsOfKind } from "../session/facts.ts";
import { flag } from "../util/json.ts";
import { inAgent } from "../wording.ts";

export interface GuardStoppedFields {
  /** The operator has sent the thread another prompt since. */
  goneOn?: boolean;
}

export const guardStopped: Probe<"guard-stopped", GuardStoppedFields> = {
  kind: "guard-stopped",
  version: 1,
  about: "guards",
  publicFields: ["goneOn"],
  detect: ({ threads }) =>
    [...threads.values()].flatMap(({ id, turns }) =>
      turns.flatMap(({ facts, end }) => {
        const stop = factsOfKind(facts, "guard").find(({ rule, decision }) => rule === "switch" && decision === "deny");
        if (!stop) return [];
        const fields = { goneOn: flag(end < Infinity) };
        return { identity: stop.key, severity: "warning", agentId: id, when: stop, evidence: [stop], fields };
      }),
    ),
  describe: ({ agentId }) => ({
    summary: `${inAgent(agentId)}The switch guard stopped the ${agentId === null ? "session" : "agent"}, and its work is not done`,
    advice: "Pick a model with /model, or agree to this one at your next prompt.",
  }),
  summarise: () => ({ short: "stopped by the switch guard" }),
  findOver: (findings) => findings.filter(({ goneOn }) => goneOn),
};
