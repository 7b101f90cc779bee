/** Ties sessions to their parents in the store, whichever is read first. probes/session/lineage.ts has the rules. */

import type { Fact } from "../../probes/session/facts.ts";
import { canNameSession, modelAtFork, moveFacts } from "../../probes/session/lineage.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { unique } from "../../probes/util/collections.ts";
import type { StoredFacts } from "../../store/sql/facts.ts";
import { deleteSession } from "../../store/sql/prune.ts";
import {
  copySessionFiles,
  findSessionId,
  markStale,
  Staleness,
  touchSession,
} from "../../store/sql/session-updates.ts";
import { FactWriter, ownWeight } from "./fact-writer.ts";

/** The facts of one session, moved to the session that has it as an agent, if one does. */
export function inRootSession(stored: StoredFacts, name: string, facts: Fact[]): [name: string, facts: Fact[]] {
  const [agent] = canNameSession(name) ? stored.withKey(`agent:${name}`) : [];
  const root = agent ? stored.sessionName(agent.session) : name;
  return [root, root === name ? facts : moveFacts(facts, root)];
}

/** Takes in the sessions that were filed under the ids of these facts' agents. */
function adoptAgentSessions(
  stored: StoredFacts,
  session: number,
  facts: readonly Fact[],
  settings: ProbeSettings,
): void {
  const { store } = stored;
  const agents = unique(facts.filter((fact) => fact.kind === "agent").map((fact) => fact.thread));
  for (const agent of agents.filter(canNameSession)) {
    const other = findSessionId(store, agent);
    if (other === undefined || other === session) continue;
    const name = stored.sessionName(session);
    const moved = moveFacts(
      [...stored.ofSession(other)].map((row) => stored.decode(row)),
      name,
    );
    copySessionFiles(store, other, session);
    deleteSession(store, other);
    stored.forgetSession(other);
    touchSession(store, name, moved);
    new FactWriter(stored, Staleness.quiet, settings).addAll(session, moved);
    adoptAgentSessions(stored, session, moved, settings);
  }
}

function updateForks(stored: StoredFacts, parent: string, stale: Staleness): void {
  const forks = stored.withKey(`fork:${parent}`);
  const parentId = forks.length > 0 ? findSessionId(stored.store, parent) : undefined;
  if (parentId === undefined) return;
  const parentFacts = stored.weighty(parentId, "").map((row) => stored.decode(row));
  for (const row of forks) {
    const fork = stored.decode(row);
    if (fork.kind !== "fork") continue;
    const model = modelAtFork(fork, parentFacts);
    if (model === undefined || (model === fork.model && !fork.ranks)) continue;
    stored.save(row.session, { ...fork, model, ranks: undefined }, ownWeight(fork));
    markStale(stored.store, { id: row.session, stale, from: row.position });
  }
}

/** `facts` have just been written to the session. */
export function linkSessions(
  stored: StoredFacts,
  session: number,
  facts: readonly Fact[],
  stale: Staleness,
  settings: ProbeSettings,
): void {
  adoptAgentSessions(stored, session, facts, settings);
  const parents = facts.flatMap((fact) => {
    if (fact.kind === "fork") return fact.parent ?? [];
    return fact.kind === "request" ? fact.session : [];
  });
  for (const parent of unique(parents)) updateForks(stored, parent, stale);
}
