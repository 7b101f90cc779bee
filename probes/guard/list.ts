import { reasonOf } from "../util/errors.ts";
import { agentsRule } from "./agents.ts";
import { destructiveRule } from "./destructive.ts";
import { nameCall, type Ruling, type Verdict } from "./question.ts";
import { repeatsRule } from "./repeats.ts";
import type { CallContext, GuardedCall, GuardRule } from "./rule.ts";
import { switchRule } from "./switch.ts";

/** A question gives its reasons in this order. */
export const GUARD_RULES: readonly GuardRule[] = [repeatsRule, destructiveRule, switchRule, agentsRule];

export const GUARD_NAMES = GUARD_RULES.map(({ name }) => name);

export const DEFAULT_GUARDS = [repeatsRule.name];

export function asksAboutCalls({ guards }: { guards: readonly string[] }): boolean {
  return GUARD_RULES.some(({ name, check }) => check && guards.includes(name));
}

/** Puts a call to the rules that are named in `guards`. */
export async function checkCall(call: GuardedCall, context: CallContext, guards: readonly string[]): Promise<Ruling[]> {
  const rulings: Ruling[] = [];
  for (const { name, check } of GUARD_RULES.filter((rule) => guards.includes(rule.name))) {
    const verdict = await check?.(call, context).catch(
      (error: unknown): Verdict => ({
        decision: "ask",
        reason: `The ${name} guard cannot check the ${nameCall(call)}: ${reasonOf(error)}.`,
      }),
    );
    if (verdict) rulings.push({ rule: name, ...verdict });
  }
  return rulings;
}
