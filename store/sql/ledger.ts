/** Keeps one row for each call that a session owns. */

import { denialOf, isDescribed, outcomeOf } from "../../probes/session/calls.ts";
import type { Fact } from "../../probes/session/facts.ts";
import type { FactRow } from "./facts.ts";
import type { Store } from "./store.ts";

const SAVE = `
INSERT INTO ledger (session, fact, at, tool, class, model, outcome, denial) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET at = excluded.at, tool = excluded.tool, class = excluded.class,
  model = coalesce(excluded.model, model), outcome = excluded.outcome, denial = excluded.denial`;

type CallPlace = Pick<FactRow, "session" | "id">;

export function deleteCall(store: Store, { session, id }: CallPlace): void {
  store.run("DELETE FROM ledger WHERE session = ? AND fact = ?", session, id);
}

export function saveCall(store: Store, row: CallPlace, fact: Fact): void {
  if (fact.kind !== "call") return;
  if (!isDescribed(fact) || fact.inherited) return deleteCall(store, row);
  const { at, tool, effect, task, model = null } = fact;
  const [when, denial] = [at === null ? null : Math.round(at), denialOf(fact) ?? null];
  store.run(SAVE, row.session, row.id, when, tool, task ? "agent" : effect, model, outcomeOf(fact), denial);
}

/** What only the probes can tell about a call. */
export interface CallMark {
  id: string;
  withdrawn: boolean;
  /** The earlier call that it repeats. */
  repeats: string | null;
  model: string | null;
}

export function saveCallMarks(store: Store, session: number, marks: readonly CallMark[]): void {
  const marked = `SELECT substr(key, 6) AS id FROM ledger INDEXED BY marked_calls CROSS JOIN facts ON facts.id = fact
    WHERE ledger.session = ? AND (withdrawn OR repeats IS NOT NULL)`;
  const fact = `SELECT id FROM facts INDEXED BY facts_by_key
    WHERE hash = key_hash('call:' || @id) AND key = 'call:' || @id AND session = @session`;
  const current = new Set(marks.map((mark) => mark.id));
  const lapsed = store.all<{ id: string }>(marked, session).filter(({ id }) => !current.has(id));
  const save = `UPDATE ledger SET withdrawn = @withdrawn, repeats = @repeats, model = coalesce(model, @model)
    WHERE session = @session AND fact = (${fact}) AND (withdrawn != @withdrawn OR repeats IS NOT @repeats OR model IS NULL)`;
  for (const mark of [...marks, ...lapsed.map(({ id }) => ({ id, withdrawn: false, repeats: null, model: null }))]) {
    store.run(save, { ...mark, session, withdrawn: Number(mark.withdrawn) });
  }
}
