/** Why a thread switched to another model, going by what was recorded just before. */

import { familyOf, mayServe, sameModel } from "../clients/models.ts";
import { type Cause, type Fact, type FactOf, seenBy } from "./facts.ts";
import type { WayBack } from "./way-back.ts";

/** What has been recorded since the last response, and so may explain the next. */
export interface SwitchContext {
  choice?: { fact: FactOf<"choice">; turn: number };
  plans: FactOf<"plan">[];
  restart?: Fact;
  /** The client has started again, and takes up the last model unless it is given another. */
  keepsModel?: boolean;
  /** These last no longer than the turn. */
  modelOverride?: FactOf<"model-override">;
  refusal?: { facts: Fact[]; requested?: string };
  notice?: FactOf<"fallback">;
  error?: FactOf<"error">;
}

/** What the thread remembers from further back. */
export interface Past {
  wayBack: WayBack;
  announced?: FactOf<"request">;
  previous?: FactOf<"response">;
}

export function fits(choice: FactOf<"choice">, model: string): boolean {
  return choice.models.length === 0 || choice.models.some((chosen) => mayServe(chosen, model));
}

export function leadsTo({ mentioned }: FactOf<"fallback">, model: string): boolean {
  return mentioned !== undefined && sameModel(mentioned.to, model);
}

/** opusplan plans on Opus and works on Sonnet. */
function isPlanSwitch(plan: FactOf<"plan">, from: string, to: string): boolean {
  if (plan.model) return mayServe(plan.model, to);
  const [planning, working] = plan.entered ? [familyOf(to), familyOf(from)] : [familyOf(from), familyOf(to)];
  return (planning === "opus" && working === "sonnet") || (planning === "sonnet" && working === "haiku");
}

export function mayBePlanSwitch({ from, to }: { from: string; to: string }): boolean {
  return /^(opus sonnet|haiku sonnet)$/.test([familyOf(from), familyOf(to)].sort().join(" "));
}

/** A resume goes by the session's own last answer, from a model that the client knows. */
function isResumable({ ended, refused, inherited, model, requested }: FactOf<"response">): boolean {
  return ended === true && !refused && !inherited && familyOf(model ?? requested ?? "") !== undefined;
}

/** The first cause that fits, and the facts that show it. */
export function explainSwitch(from: string, to: string, context: SwitchContext, past: Past): [Cause, ...Fact[]] {
  const { choice, modelOverride, plans, restart, refusal, notice, error } = context;
  const picked = choice && fits(choice.fact, to);
  const returned = past.wayBack.hasLeft(to);
  const wasAskedFor = refusal?.requested !== undefined && sameModel(refusal.requested, to);
  const plan = plans.findLast((it) => isPlanSwitch(it, from, to));
  if (refusal && !picked && !returned && !wasAskedFor) return ["refusal", ...refusal.facts];
  if (notice && (!returned || leadsTo(notice, to))) return [notice.cause, notice];
  if (picked) return ["manual", choice.fact];
  if (modelOverride && mayServe(modelOverride.model, to)) return ["manual", modelOverride];
  if (past.wayBack.endsOverride(to)) return ["manual"];
  if (plan) return ["plan-mode", plan];
  if (returned) return ["restored"];
  if (error?.cause) return [error.cause, error];
  const { announced } = past;
  if (announced && seenBy(announced, "output") && !mayServe(announced.model, to)) return ["upstream", announced];
  if (!restart || !past.previous) return ["unknown"];
  return [context.keepsModel && isResumable(past.previous) ? "manual" : "resume", restart];
}
