/** Keeps one row for each agent, and the session's counts of them. */

import type { AgentCounts } from "../../probes/probe.ts";
import type { AgentRow } from "../../probes/reports/agent-list.ts";
import type { Store } from "./store.ts";

export function agentIds(store: Store, session: number): string[] {
  return store.column("SELECT id FROM agent_rows WHERE session = ?", session);
}

/** With no agent, the row goes. Returns the row as it was. */
export function saveAgent(store: Store, session: number, id: string, agent?: AgentRow): AgentRow | undefined {
  const [stored] = store.column<string>("SELECT body FROM agent_rows WHERE session = ? AND id = ?", session, id);
  const [before, body]: [AgentRow?, string?] = [stored && JSON.parse(stored), JSON.stringify(agent)];
  if (body === stored) return before;
  if (agent) store.run("INSERT OR REPLACE INTO agent_rows VALUES (?, ?, ?)", session, id, body);
  else store.run("DELETE FROM agent_rows WHERE session = ? AND id = ?", session, id);
  store.run(
    "UPDATE session_rows SET agents_ran = agents_ran + ?, agents_recorded = agents_recorded + ? WHERE id = ?",
    Number(agent !== undefined) - Number(before !== undefined),
    Number(agent?.recorded ?? 0) - Number(before?.recorded ?? 0),
    session,
  );
  return before;
}

export function countAgents(store: Store, session: number): AgentCounts {
  const sql = "SELECT agents_ran AS ran, agents_recorded AS recorded FROM session_rows WHERE id = ?";
  return store.get(sql, session) ?? { ran: 0, recorded: 0 };
}

export function handledAgents(store: Store, session: number): AgentRow[] {
  const sql = "SELECT body FROM agent_rows WHERE session = ? AND body ->> 'handled' IS NOT NULL";
  return store.column<string>(sql, session).map((body) => JSON.parse(body));
}

export function agentLabel(store: Store, session: number, id: string): string | undefined {
  return store.column<string>("SELECT body ->> 'label' FROM agent_rows WHERE session = ? AND id = ?", session, id)[0];
}

/** Kept only while a budget limits it. */
export function agentSpendOf(store: Store, session: number): number {
  return store.column<number>("SELECT agents_usd FROM session_rows WHERE id = ?", session)[0] ?? 0;
}

export function setAgentSpend(store: Store, session: number, usd: number): void {
  store.run("UPDATE session_rows SET agents_usd = ? WHERE id = ?", usd, session);
}

/** It looks no deeper than `most`, as parents can form a loop. */
export function deepestAgent(store: Store, session: number, most: number): number {
  const sql = `WITH RECURSIVE line (parent, depth) AS (
      SELECT body ->> 'parent', 1 FROM agent_rows WHERE session = @session
      UNION SELECT a.body ->> 'parent', depth + 1 FROM line
        LEFT JOIN agent_rows a ON a.session = @session AND a.id = line.parent WHERE line.parent NOT NULL AND depth < @most
    ) SELECT coalesce(max(depth), 0) FROM line`;
  return store.column<number>(sql, { session, most })[0] ?? 0;
}

/** Also one that goes on after `/clear`, and a session that is itself another's agent. */
export function mayHaveAgents(store: Store, session: number): boolean {
  const sql = `SELECT 1 FROM facts WHERE session = @session AND thread > ''
    UNION ALL SELECT 1 FROM facts WHERE key = 'session:' AND session = @session AND body ->> 'startedBy' NOT NULL`;
  return store.get(sql, { session }) !== undefined;
}
