/** What the destructive guard makes of one command, with no session. */

import { describeCommand } from "../clients/call-description.ts";
import type { Effect } from "../session/facts.ts";
import { type Circumstances, describeVerdict, destructiveRule, judgeDestructive } from "./destructive.ts";
import { objectionIn } from "./question.ts";
import type { StepVerdict } from "./review.ts";

export interface Explanation {
  decision: "ask" | "skipped" | "pass";
  class: Effect;
  label: string;
  question: string | null;
  steps: { outcome: StepVerdict["outcome"]; explanation: string }[];
}

export async function explainCommand(command: string, circumstances: Circumstances): Promise<Explanation> {
  const call = describeCommand("Bash", command, circumstances.rules ?? []);
  const { ruling, verdicts } = await judgeDestructive(call, { ...circumstances, command });
  return {
    decision: !ruling ? "pass" : ruling.decision === "skipped" ? "skipped" : "ask",
    class: call.effect,
    label: call.label,
    question: (ruling && objectionIn([{ rule: destructiveRule.name, ...ruling }]))?.reason ?? null,
    steps: verdicts.map((verdict) => ({ outcome: verdict.outcome, explanation: describeVerdict(verdict) })),
  };
}
