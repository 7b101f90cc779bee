import { type CallDescription, type FactOf, factsOfKind } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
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

/** The switch guard's questions, and what became of them, in every thread. */
export function switchAnswers({ threads }: Session): FactOf<"guard">[] {
  return [...threads.values()]
    .flatMap(({ facts }) => factsOfKind(facts, "guard"))
    .filter(({ rule }) => rule === "switch");
}

/** What the client is told of a call that must wait or must not run. The decoders know it by its opening. */
export function objectionIn(rulings: readonly Ruling[]): Verdict | undefined {
  const denial = rulings.find(({ decision }) => decision === "deny");
  if (denial) return { decision: "deny", reason: `swapwatch: ${withoutTags(denial.reason)}` };
  const questions = rulings.filter(({ decision }) => decision === "ask");
  if (questions.length === 0) return undefined;
  const reasons = withoutTags(questions.map(({ reason }) => reason).join(" "));
  // The answers' numbers differ from tool to tool: 2 is "No" for a command, and "Yes, and don't ask again" for an agent.
  const prevents = questions.some(({ rule }) => rule === "repeats") ? "the repeat" : "it";
  return { decision: "ask", reason: `swapwatch: ${reasons} Answering "No" prevents ${prevents}.` };
}
