import type { CallDescription } from "../session/facts.ts";
import { withoutTags } from "../util/text.ts";

/** What a rule makes of a call. It has no way to approve one. */
export interface Verdict {
  decision: "ask" | "deny" | "skipped";
  /** The question for the operator, or the reason that was given for skipping it. */
  reason: string;
}

export interface Ruling extends Verdict {
  rule: string;
}

/** As in `agent "Review tables"`. The label is quoted as JSON, so that it cannot pass for our own words. */
export function nameCall({ task, tool, label }: CallDescription): string {
  return `${task ? "agent" : `${tool} call`}${label && ` ${JSON.stringify(label)}`}`;
}

/** The decoders know a hook's denial by this opening. */
export function wordQuestion(rulings: readonly Ruling[]): string | undefined {
  const reasons = rulings.filter(({ decision }) => decision === "ask").map(({ reason }) => reason);
  // The answers' numbers differ from tool to tool: 2 is "No" for a command, and "Yes, and don't ask again" for an agent.
  const prevents = rulings.some(({ rule }) => rule === "repeats") ? "the repeat" : "it";
  return reasons.length > 0
    ? `swapwatch: ${withoutTags(reasons.join(" "))} Answering "No" prevents ${prevents}.`
    : undefined;
}
