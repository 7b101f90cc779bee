/** Ties sessions to their parents in the store, whichever is read first. probes/session/lineage.ts has the rules. */

import type { Fact } from "../../probes/session/facts.ts";
import { canNameSession, isLeadOf, isTeammateId, modelAtFork, moveFacts } from "../../probes/session/lineage.ts";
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
  const [agent] = canNameSession(name) ? [...stored.withKey(`agent:${name}`), ...stored.withKey(`member:${name}`)] : [];
  const root = agent ? stored.sessionName(agent.session) : name;
  return agent && root !== name ? [root, moveFacts(facts, root, agent.thread)] : [name, facts];
}

/** Moves a session into the one that has it as the agent `thread`. */
function adopt(
  stored: StoredFacts,
  root: number,
  other: number,
  thread: string,
  stale: Staleness,
  settings: ProbeSettings,
): void {
  const { store } = stored;
  const [name, otherName] = [stored.sessionName(root), stored.sessionName(other)];
  const facts = [...stored.ofSession(other)].map((row) => stored.decode(row));
  const moved = moveFacts(facts, name, thread);
  // A teammate's id does not name its session, whose later facts must find their way here.
  const own = thread === otherName ? undefined : moved.find(({ key }) => key === `agent:${thread}`);
  if (own) moved.push({ ...own, kind: "member", key: `member:${otherName}` });
  copySessionFiles(store, other, root);
  deleteSession(store, other);
  stored.forgetSession(other);
  touchSession(store, name, moved);
  new FactWriter(stored, stale, settings).addAll(root, moved);
  adoptAgentSessions(stored, root, moved, stale, settings);
}

/** Joins the sessions that these facts' agents turn out to be, or to belong to. */
function adoptAgentSessions(
  stored: StoredFacts,
  session: number,
  facts: readonly Fact[],
  stale: Staleness,
  settings: ProbeSettings,
): void {
  const agents = unique(facts.flatMap((fact) => (fact.kind === "agent" ? (fact.thread ?? []) : [])));
  for (const agent of agents.filter(canNameSession)) {
    const other = findSessionId(stored.store, agent);
    if (other !== undefined && other !== session) adopt(stored, session, other, agent, Staleness.quiet, settings);
  }
  for (const agent of agents.filter(isTeammateId)) {
    const holders = stored.withKey(`agent:${agent}`).map((row) => ({ id: row.session, fact: stored.decode(row) }));
    for (const own of holders) {
      const lead = holders.find(({ fact }) => isLeadOf(fact, own.fact));
      if (lead) adopt(stored, lead.id, own.id, agent, stale, settings);
    }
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
    stored.save(row.session, { ...fork, model, ranks: undefined }, ownWeight(stored, row.session, fork), row.id);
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
  adoptAgentSessions(stored, session, facts, stale, settings);
  const parents = facts.flatMap((fact) => {
    if (fact.kind === "fork") return fact.parent ?? [];
    return fact.kind === "request" ? fact.session : [];
  });
  for (const parent of unique(parents)) updateForks(stored, parent, stale);
}
