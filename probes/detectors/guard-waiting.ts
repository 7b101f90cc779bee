/**
 * A guard's question in a background session, where nobody sees it until they attach. It is withdrawn once the
 * question is answered. It needs the plugin or the hooks, which alone know that a session is in the background.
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

export const guardWaiting: Probe<"guard-waiting", { rule: string; question?: string }> = {
  kind: "guard-waiting",
  version: 1,
  publicFields: ["rule"],
  detect: (session) =>
    [...session.threads.values()].flatMap((thread) =>
      factsOfKind(thread.facts, "guard")
        .filter((fact) => fact.background && fact.decision === "ask" && isWaiting(fact, thread, session))
        .map((fact) => ({
          identity: fact.key,
          severity: "warning",
          agentId: thread.id,
          when: fact,
          evidence: [fact],
          fields: { rule: fact.rule, question: fact.reason },
        })),
    ),
  describe: ({ rule, question }) => ({
    summary: `A background session is waiting for your answer to the ${rule} guard${question ? `: ${question.replace(/\.$/, "")}` : ""}`,
    advice: "Attach to it, and answer.",
  }),
  summarise: () => ({ short: "waiting for your answer" }),
};
