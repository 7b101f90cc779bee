import type { Acknowledgement } from "../../probes/state/session-state.ts";
import type { Store } from "./store.ts";

/** Saving one twice changes nothing, as it is saved when it is made and again when its journal is read. */
export function saveAcknowledgement(store: Store, session: number, { at, findings, undone }: Acknowledgement): void {
  const sql = "INSERT OR REPLACE INTO acknowledgements VALUES (?, ?, ?, ?)";
  store.run(sql, session, at ?? 0, Number(undone ?? false), findings ? JSON.stringify(findings) : null);
}

/** Oldest first. */
export function acknowledgementsOf(store: Store, session: number): Acknowledgement[] {
  const sql = "SELECT at, undone, findings FROM acknowledgements WHERE session = ? ORDER BY at, undone";
  return store
    .all<{ at: number; undone: number; findings: string | null }>(sql, session)
    .map(({ at, undone, findings }) => ({
      at,
      undone: undone === 1,
      findings: findings ? JSON.parse(findings) : undefined,
    }));
}
