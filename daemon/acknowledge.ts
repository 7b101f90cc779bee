import type { Finding } from "../probes/finding.ts";
import { findingsInState, lastAcknowledged } from "../probes/state/session-state.ts";
import { UserError } from "../probes/util/errors.ts";
import { Journal } from "../store/journal-file.ts";
import { saveAcknowledgement } from "../store/sql/acknowledgements.ts";
import { storedStanding } from "../store/sql/attention.ts";
import type { SessionRow } from "../store/sql/sessions.ts";
import type { Store } from "../store/sql/store.ts";

export interface AcknowledgeRequest {
  /** The findings that the operator saw. With none: all that are open, or for an undo the last that were acknowledged. */
  ids?: readonly string[];
  undo?: boolean;
}

/**
 * Marks findings as dealt with, or opens them again, and returns them. They are named one by one, because a finding that
 * comes later can be dated earlier. The journal outlasts the store, and the store shows it with no daemon running.
 */
export function acknowledge(
  store: Store,
  state: string,
  session: SessionRow,
  { ids, undo }: AcknowledgeRequest,
): Finding[] {
  return store.transact(() => {
    const standing = storedStanding(store, session);
    const candidates =
      undo && !ids ? lastAcknowledged(standing) : findingsInState(standing, undo ? "acknowledged" : "open");
    const named = ids && new Set(ids);
    const changed = candidates.filter(({ id }) => named?.has(id) ?? true);
    if (changed.length === 0) return [];
    const findings = changed.map(({ id }) => id);
    // Their order decides, even when the clock has gone back.
    const at = Math.max(Date.now(), (standing.acknowledgements.at(-1)?.at ?? 0) + 1);
    saveAcknowledgement(store, session.rowId, { at, findings, undone: undo });
    const journal = new Journal(state, { at, session: session.id });
    const failure = journal.record({ event: undo ? "unack" : "ack", findings });
    if (failure) throw new UserError(`Cannot write ${journal.path} (${failure}); nothing was changed.`, 1);
    return changed;
  });
}
