/** Is this session well? It is answered here, and every surface only shows the answer. */

import { ALL_PROBES, probeOf, wordsOf } from "../detectors/list.ts";
import { type Evaluation, gapOf } from "../evaluate.ts";
import type { Finding } from "../finding.ts";
import type { AgentCounts } from "../probe.ts";
import { type AgentRow, listAgents } from "../reports/agent-list.ts";
import { type FactOf, factsOfKind } from "../session/facts.ts";
import { type ModelState, readModelState } from "../session/model-state.ts";

export type Acknowledgement = Pick<FactOf<"ack">, "at" | "findings" | "undone">;

/** What is on record about a session: in the store, or fresh from its facts. */
export interface Standing extends ModelState {
  gap: string | null;
  agents: AgentCounts;
  /** Oldest first. */
  findings: readonly Finding[];
  /** Oldest first. */
  acknowledgements: readonly Acknowledgement[];
  /** The agents that the operator has stopped, or chosen to keep. */
  handledAgents: readonly Pick<AgentRow, "id" | "recorded">[];
}

export type FindingState = "open" | "acknowledged" | "healed";

export interface SessionState extends ModelState {
  /** The main thread is on a model that nobody chose, and the operator has not acknowledged that. */
  isDisplaced: boolean;
  /** Without the extra agents that the operator has dealt with. */
  agents: AgentCounts;
  /** Of every kind: neither acknowledged nor over. Oldest first. */
  open: Finding[];
  /** The latest of them that says that a guard holds the session, or has stopped it. */
  hold?: Finding;
  /** What the session has lost by being displaced. */
  losses: Finding[];
  /** What is not being checked. No acknowledgement closes these. */
  gaps: string[];
}

export function standingOf(evaluation: Evaluation): Standing {
  const { session, findings } = evaluation;
  const agents = listAgents(session);
  return {
    ...readModelState(session),
    agents: { ran: agents.length, recorded: agents.filter(({ recorded }) => recorded).length },
    findings,
    gap: gapOf(evaluation),
    acknowledgements: factsOfKind(session.main.facts, "ack").sort((a, b) => (a.at ?? 0) - (b.at ?? 0)),
    handledAgents: agents.filter(({ handled }) => handled),
  };
}

function findHealed(findings: readonly Finding[]): Set<string> {
  const healed = new Set<string>();
  for (const probe of ALL_PROBES) {
    const own = findings.filter(({ kind }) => kind === probe.kind);
    const unhealed = findings.filter(({ kind, id }) => kind !== probe.kind && !healed.has(id));
    for (const { id } of probe.findOver?.(own, unhealed) ?? []) healed.add(id);
  }
  return healed;
}

/** By a finding's id, the acknowledgement that closes it. */
function findAcknowledged({ findings, acknowledgements }: Standing): Map<string, Acknowledgement> {
  const closed = new Map<string, Acknowledgement>();
  for (const acknowledgement of acknowledgements) {
    const isEarlier = ({ at }: Finding): boolean => at === null || Date.parse(at) <= (acknowledgement.at ?? 0);
    for (const id of acknowledgement.findings ?? findings.filter(isEarlier).map((it) => it.id)) {
      if (acknowledgement.undone) closed.delete(id);
      else if (!closed.has(id)) closed.set(id, acknowledgement);
    }
  }
  return closed;
}

/** What an undo opens again: the findings of the latest acknowledgement that still stands. */
export function lastAcknowledged(standing: Standing): Finding[] {
  const closed = findAcknowledged(standing);
  const inForce = new Set(standing.findings.map(({ id }) => closed.get(id)));
  const last = standing.acknowledgements.findLast((it) => inForce.has(it));
  return standing.findings.filter(({ id, severity }) => last && closed.get(id) === last && severity !== "info");
}

/** Without the findings of `info` severity, which ask for nothing. */
export function findingStates(standing: Standing): Map<Finding, FindingState> {
  const { findings } = standing;
  const [closed, healed] = [findAcknowledged(standing), findHealed(findings)];
  const handled = new Set<string | null>(standing.handledAgents.map(({ id }) => id));
  const isAcknowledged = ({ id, kind, agentId, twinId = "" }: Finding): boolean =>
    closed.has(id) || (probeOf(kind)?.about === "extra-agents" && (handled.has(agentId) || handled.has(twinId)));
  const stateOf = (finding: Finding): FindingState =>
    healed.has(finding.id) ? "healed" : isAcknowledged(finding) ? "acknowledged" : "open";
  return new Map(findings.filter(({ severity }) => severity !== "info").map((it) => [it, stateOf(it)]));
}

export function findingsInState(standing: Standing, wanted: FindingState): Finding[] {
  return [...findingStates(standing)].flatMap(([finding, state]) => (state === wanted ? [finding] : []));
}

/** `troubles` are the gaps that only the caller can know of, such as a daemon that has died. */
export function sessionState(standing: Standing, troubles: readonly string[] = []): SessionState {
  const { model, chosen, displacedBy, agents, findings, acknowledgements, handledAgents, gap } = standing;
  const open = findingsInState(standing, "open");
  // A fork can be on its parent's fallback model, with no finding of its own.
  const wasNeverAcknowledged = acknowledgements.length === 0 || acknowledgements.at(-1)?.undone === true;
  const hasOpenCause = open.some(({ agentId, cause }) => agentId === null && cause === displacedBy);
  const isDisplaced = displacedBy !== null && (wasNeverAcknowledged || hasOpenCause);
  const healed = findHealed(findings);
  const isLoss = (it: Finding): boolean =>
    it.severity === "info" && it.agentId === null && !healed.has(it.id) && wordsOf(it).isLoss === true;
  return {
    model,
    chosen,
    displacedBy,
    isDisplaced,
    agents: { ...agents, ran: agents.ran - handledAgents.filter(({ recorded }) => !recorded).length },
    open,
    hold: open.findLast(({ kind }) => probeOf(kind)?.about === "guards"),
    losses: isDisplaced ? findings.filter(isLoss) : [],
    gaps: [...(gap ? [gap] : []), ...troubles],
  };
}
