/** Where a client cannot ask, a question is a denial, and the operator answers it in their next prompt. */

import type { CallDescription } from "../session/facts.ts";
import { amount, type Json } from "../util/json.ts";
import { digest, withoutTags } from "../util/text.ts";
import type { Ruling } from "./question.ts";

const LASTS_MS = 3_600_000;
const CODE_LENGTH = 8;

/** Only at the start of a prompt, so that a pasted denial allows nothing. */
const ANSWER = new RegExp(`^\\s*["'\`]?allow\\s+([0-9a-f]{${CODE_LENGTH}})\\b`, "i");

/** It names one call in one folder. */
export function codeOfCall({ fingerprint }: CallDescription, folder: string | undefined): string {
  return digest(`${folder} ${fingerprint}`, CODE_LENGTH);
}

export function codeInPrompt(prompt: string): string | undefined {
  return ANSWER.exec(prompt)?.[1]?.toLowerCase();
}

/** An answer lets one call through. `entries` are the journal's. */
export function isAllowed(code: string, entries: readonly Json[], now: number): boolean {
  const last = entries.findLast((entry) => entry.event === "allow" && entry.code === code);
  return last !== undefined && last.usedBy === undefined && now - amount(last.at) < LASTS_MS;
}

/** The model reads it, and passes it on. */
export function wordDenial(rulings: readonly Ruling[], code: string): string | undefined {
  const reasons = rulings.filter(({ decision }) => decision === "deny").map(({ reason }) => reason);
  if (reasons.length === 0) return undefined;
  const way = `Do not reach the same end another way. Tell the operator, who can let this call run once by replying "allow ${code}".`;
  return `swapwatch: ${withoutTags(reasons.join(" "))} ${way}`;
}
