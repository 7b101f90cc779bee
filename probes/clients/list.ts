import { type Fact, factsOfKind, isActivity, seenBy } from "../session/facts.ts";
import { claudeCode } from "./claude-code/index.ts";
import type { Client } from "./client.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";

/** A record goes to the first format that recognises it. */
export const CLIENTS: readonly Client[] = [claudeCode, codex, copilot];

export const UNKNOWN_CLIENT = "unknown";

export function findClient(id: string): Client | undefined {
  return CLIENTS.find((client) => client.id === id);
}

export function clientName(id: string): string {
  return findClient(id)?.name ?? "Unknown client";
}

/** A hook journal that begins in the middle of a turn has no session fact. */
export function clientIdOf(facts: readonly Fact[]): string {
  const [start] = factsOfKind(facts, "session");
  return (
    start?.client ?? (facts.some((fact) => isActivity(fact) && seenBy(fact, "hook")) ? claudeCode.id : UNKNOWN_CLIENT)
  );
}
