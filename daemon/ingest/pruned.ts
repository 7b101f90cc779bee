/** Keeps a pruned session out of the store when its files are read again, and lets in what it has done since. */

import { type Fact, isActivity } from "../../probes/session/facts.ts";
import { isFileInUse } from "../../store/sql/files.ts";
import { prunedUpTo } from "../../store/sql/prune.ts";
import { findSessionId } from "../../store/sql/session-updates.ts";
import type { Store } from "../../store/sql/store.ts";
import type { FilePiece } from "./read-appended.ts";

export function withoutPruned(store: Store, session: string, facts: Fact[]): Fact[] {
  const end = prunedUpTo(store, session);
  if (end === undefined) return facts;
  // A record stamped before the one above it has the later `order`.
  const isLater = ({ order }: Fact): boolean => order > end;
  // An agent's meta file has no time.
  const isNewAgent = ({ at, thread }: Fact): boolean =>
    at === null && thread !== null && prunedUpTo(store, session, thread) === undefined;
  const kept = facts.filter((fact) => isLater(fact) || isNewAgent(fact));
  if (kept.length === 0 || (!kept.some(isActivity) && findSessionId(store, session) === undefined)) return [];
  // It has resumed, and only its start says which client and project it has.
  const starts = facts.filter((fact) => fact.kind === "session" && !isLater(fact));
  return [...starts.map((fact) => ({ ...fact, at: null })), ...kept];
}

/** Whether the file, up to the end of this piece, has given nothing but what was pruned. */
export function isAllPruned(store: Store, path: string, { session, facts }: FilePiece): boolean {
  if (session === undefined || prunedUpTo(store, session) === undefined || isFileInUse(store, path)) return false;
  return facts.every((fact) => fact.session === session) && withoutPruned(store, session, facts).length === 0;
}
