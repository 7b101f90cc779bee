/**
 * A session that the switch guard holds, and any guard's question in a background session, where nobody sees it until
 * they attach. It is withdrawn once the question is answered. It needs the plugin or the hooks.
 */

import type { Probe } from "../probe.ts";
import { type FactOf, factsOfKind } from "../session/facts.ts";
import type { Session, Thread } from "../session/session.ts";

function isWaiting(question: FactOf<"guard">, { facts }: Thread, { calls, main }: Session): boolean {
  const call = calls.get(question.callId)?.fact;
  if (call?.started || call?.result) return false;
  // The switch guard journals its answer. No question outlives its process.
  const isAnswer = (fact: FactOf<"guard">): boolean =>
    !call && fact.rule === question.rule && fact.order > question.order;
  const isOver = main.facts.some(({ kind, order }) => kind === "restart" && order > question.order);
  return !isOver && !factsOfKind(facts, "guard").some(isAnswer);
}

export const guardWaiting: Probe<"guard-waiting", { rule: string; question?: string; background?: boolean }> = {
  kind: "guard-waiting",
  version: 2,
  about: "guards",
  publicFields: ["rule", "background"],
  detect: (session) =>
    [...session.threads.values()].flatMap((thread) =>
      factsOfKind(thread.facts, "guard")
        .filter((fact) => fact.decision === "ask" && (fact.background || fact.rule === "switch"))
        .filter((fact) => isWaiting(fact, thread, session))
        .map((fact) => ({
          identity: fact.key,
          severity: "warning",
          agentId: thread.id,
          when: fact,
          evidence: [fact],
          fields: { rule: fact.rule, question: fact.reason, background: fact.background },
        })),
    ),
  describe: ({ rule, question, background }) => ({
    // The switch has a finding of its own, which says all that the question does.
    summary: `${background ? "A background" : "The"} session is waiting for your answer to the ${rule} guard${question && background ? `: ${question.replace(/\.$/, "")}` : ""}`,
    advice: background ? "Attach to it, and answer." : "Nothing goes on there until you answer.",
  }),
  summarise: () => ({ short: "waiting for your answer" }),
};
