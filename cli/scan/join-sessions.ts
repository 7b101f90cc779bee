/** Joins the facts of all files into sessions, and gives each copied fact one owner. */

import type { SessionFacts } from "../../probes/reports/runs.ts";
import type { Part } from "../../probes/reports/split-runs.ts";
import { type Fact, isActivity, seenBy } from "../../probes/session/facts.ts";
import { canNameSession, isLeadOf, modelAtFork, moveFacts } from "../../probes/session/lineage.ts";
import { mergeInto } from "../../probes/session/merge.ts";
import { assignOwners, canBeCopied } from "../../probes/session/ownership.ts";
import { groupBy } from "../../probes/util/collections.ts";
import type { Reading } from "./read-input.ts";

export interface JoinedSession {
  id: string;
  facts: Map<string, Fact>;
  readings: Set<Reading>;
  parts?: SessionFacts["parts"];
}

function adoptAgentSessions(sessions: Map<string, JoinedSession>): void {
  const isOwn = (fact: Fact): boolean => fact.kind === "agent" && fact.ownSession !== undefined;
  const teammates = groupBy(
    [...sessions.values()].flatMap(({ facts }) => [...facts.values()].filter(isOwn)),
    ({ key }) => key,
  );
  for (const session of sessions.values()) {
    // The loop also reaches the facts that it adds, and so their agents too.
    for (const agent of session.facts.values()) {
      if (agent.kind !== "agent" || agent.thread === null) continue;
      const teammate = teammates.get(agent.key)?.find((own) => isLeadOf(agent, own));
      const other = sessions.get(canNameSession(agent.thread) ? agent.thread : (teammate?.session ?? ""));
      if (!other || other === session) continue;
      sessions.delete(other.id);
      for (const fact of moveFacts(other.facts.values(), session.id, agent.thread)) mergeInto(session.facts, fact);
      for (const reading of other.readings) session.readings.add(reading);
    }
  }
}

function linkForks(sessions: ReadonlyMap<string, JoinedSession>): void {
  for (const session of sessions.values()) {
    for (const fact of session.facts.values()) {
      if (fact.kind === "fork" && fact.parent)
        fact.model = modelAtFork(fact, sessions.get(fact.parent)?.facts.values() ?? []);
    }
  }
}

function markInherited(sessions: Iterable<JoinedSession>): void {
  const firstHolders = new Map<string, Fact>();
  const shared = new Map<string, Fact[]>();
  for (const session of sessions) {
    for (const fact of session.facts.values()) {
      const first = firstHolders.get(fact.key);
      if (!first) firstHolders.set(fact.key, fact);
      else if (canBeCopied(fact) && !shared.get(fact.key)?.push(fact)) shared.set(fact.key, [first, fact]);
    }
  }
  for (const holders of shared.values()) {
    for (const [fact, marks] of assignOwners(holders)) Object.assign(fact, marks);
  }
}

/** Output that stops before its result has no answer in its last turn, unless a transcript shows one. */
function markCutOff(session: JoinedSession): void {
  const cut = [...session.readings].filter((reading) => reading.cutOff.has(session.id));
  if (cut.length === 0 || [...session.facts.values()].some((fact) => seenBy(fact, "transcript"))) return;
  for (const { input, lines, facts } of cut) {
    const key = `error:cut:${input.path}`;
    const evidence = [{ source: "output" as const, file: input.path, line: lines + 1 }];
    const fact: Fact = {
      kind: "error",
      fatal: true,
      key,
      session: session.id,
      thread: null,
      at: null,
      order: 0,
      evidence,
    };
    session.facts.set(key, fact);
    facts.get(session.id)?.set(key, fact);
  }
}

function isOutput(facts: Map<string, Fact>): boolean {
  const [first] = facts.values();
  return first !== undefined && seenBy(first, "output");
}

/** Only a session with several files of output can be several runs. */
function partsOf({ id, facts, readings }: JoinedSession): JoinedSession["parts"] {
  const all = [...readings].map((it): Part => ({ files: [it.input.path], facts: it.facts.get(id) ?? new Map() }));
  const outputs = all.filter((part) => isOutput(part.facts));
  if (outputs.length < 2) return undefined;
  const rest: Part = { files: [], facts: new Map() };
  for (const part of all.filter((it) => !isOutput(it.facts))) {
    rest.files.push(...part.files);
    for (const fact of part.facts.values())
      mergeInto(rest.facts, { ...fact, inherited: facts.get(fact.key)?.inherited });
  }
  return { outputs, rest };
}

export function joinSessions(readings: readonly Reading[]): JoinedSession[] {
  const sessions = new Map<string, JoinedSession>();
  for (const reading of readings) {
    for (const [id, facts] of reading.facts) {
      const session = sessions.get(id);
      if (!session) sessions.set(id, { id, facts, readings: new Set([reading]) });
      else {
        // The first file's own facts are needed again, if the session is several runs.
        if (session.readings.size === 1) session.facts = new Map(session.facts);
        for (const fact of facts.values()) mergeInto(session.facts, fact);
        session.readings.add(reading);
      }
    }
  }
  if (sessions.size > 1) {
    adoptAgentSessions(sessions);
    linkForks(sessions);
    markInherited(sessions.values());
  }
  for (const session of sessions.values()) {
    markCutOff(session);
    if (session.readings.size > 1) session.parts = partsOf(session);
  }
  // An agent's meta file names its session only by its folder, and is no run by itself. Nor is an acknowledgement.
  return [...sessions.values()].filter((session) =>
    [...session.facts.values()].some((fact) => fact.kind !== "agent" && isActivity(fact)),
  );
}
