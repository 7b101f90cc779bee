/**
 * A flagged turn that led to no switch, or that nobody answered.
 * It waits for the turn's next record, because a retry or a fallback usually follows: without hooks, a session that
 * is paused at a refusal stays unreported until the operator acts.
 */

import { displayName } from "../clients/models.ts";
import type { Detection, Probe } from "../probe.ts";
import type { Fact } from "../session/facts.ts";
import { categoryOf, isRefusal, isTurnResponse } from "../session/interruptions.ts";
import { servedBy } from "../session/model-history.ts";
import type { Thread } from "../session/session.ts";
import { plural } from "../util/text.ts";
import { inAgent, withCategory } from "../wording.ts";

export interface RefusalFields {
  category: string | null;
  /** The refusing model. */
  model?: string;
  requestId?: string;
  outcome: "answered" | "unanswered" | "paused";
}

const OUTCOMES: Record<RefusalFields["outcome"], string> = {
  answered: "; a retry on the same model answered",
  paused: "; the session is paused",
  unanswered: ", and nobody answered",
};

function modelOf(fact: Fact): string | undefined {
  return fact.kind === "response" ? servedBy(fact) : fact.kind === "refusal" ? fact.model : undefined;
}

function detectIn({ id, turns, history }: Thread, finished: boolean): Detection<RefusalFields>[] {
  const fallbacks = new Set(history.switches.filter(({ cause }) => cause === "refusal").map(({ anchor }) => anchor));
  const isFallback = (fact: Fact): boolean => fallbacks.has(fact);
  const flagged = turns.filter(({ facts }) => facts.some(isRefusal));
  return flagged.flatMap(({ facts, end }, index) => {
    const refusals = facts.filter(isRefusal);
    const [first, last] = [refusals[0], refusals.at(-1)];
    if (!first || !last || first.inherited) return [];
    const after = facts.slice(facts.indexOf(last) + 1);
    const answer = after.find(isTurnResponse);
    const isOver = finished || end < Infinity;
    const isFinal = last.kind === "refusal" && last.final === true && !after.some(isFallback);
    if (answer ? facts.some(isFallback) : !(isOver || isFinal || after.some(({ kind }) => kind === "restart")))
      return [];
    const paused = last.kind === "refusal" && last.paused === true && !isOver;
    return {
      identity: `${id} ${index}`,
      severity: "warning",
      agentId: id,
      when: first,
      evidence: answer ? [...refusals, answer] : refusals,
      fields: {
        category: categoryOf(refusals),
        model: refusals.map(modelOf).findLast(Boolean) ?? (answer && servedBy(answer)),
        requestId: refusals.map((fact) => ("requestId" in fact ? fact.requestId : undefined)).findLast(Boolean),
        outcome: answer ? "answered" : paused ? "paused" : "unanswered",
      },
    };
  });
}

export const refusal: Probe<"refusal", RefusalFields> = {
  kind: "refusal",
  version: 1,
  about: "models",
  publicFields: ["category", "model", "requestId", "outcome"],
  detect: ({ threads, finished }) =>
    [...threads.values()].flatMap((thread) => (thread.interruptions.length > 0 ? detectIn(thread, finished) : [])),
  describe({ agentId, model, category, outcome }) {
    const request = `${inAgent(agentId)}A request${model ? ` to ${displayName(model)}` : ""}`;
    return {
      summary: withCategory(`${request} was flagged`, category) + OUTCOMES[outcome],
      advice: "If the flag is wrong, report it with /feedback.",
    };
  },
  summarise: (findings) => ({ short: `${plural(findings.length, "request")} refused` }),
  findOver: (findings) => findings.filter(({ outcome }) => outcome === "answered"),
};
