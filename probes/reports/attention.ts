/** Which findings still ask something of the operator. The status line, `status` and the page all go by this. */

import { ALL_PROBES, probeOf } from "../detectors/list.ts";
import type { Evaluation } from "../evaluate.ts";
import type { Finding } from "../finding.ts";
import type { AgentCounts } from "../probe.ts";
import { type FactOf, factsOfKind } from "../session/facts.ts";
import { type ModelState, readModelState } from "../session/model-state.ts";
import { type AgentRow, listAgents } from "./agent-list.ts";

export type Acknowledgement = Pick<FactOf<"ack">, "at" | "findings" | "undone">;

export interface Standing extends ModelState {
  agents: AgentCounts;
  /** Oldest first. */
  findings: readonly Finding[];
  /** Oldest first. */
  acknowledgements: readonly Acknowledgement[];
  /** The agents that the operator has stopped, or chosen to keep. */
  handledAgents: readonly Pick<AgentRow, "id" | "recorded">[];
}

export type FindingState = "open" | "acknowledged" | "healed";

export function standingOf({ session, findings }: Pick<Evaluation, "session" | "findings">): Standing {
  const agents = listAgents(session);
  return {
    ...readModelState(session),
    agents: { ran: agents.length, recorded: agents.filter(({ recorded }) => recorded).length },
    findings,
    acknowledgements: factsOfKind(session.main.facts, "ack").sort((a, b) => (a.at ?? 0) - (b.at ?? 0)),
    handledAgents: agents.filter(({ handled }) => handled),
  };
}

function findHealed(findings: readonly Finding[]): Set<string> {
  const healed = new Set<string>();
  for (const probe of ALL_PROBES) {
    const own = findings.filter(({ kind }) => kind === probe.kind);
    const unhealed = findings.filter(({ kind, id }) => kind !== probe.kind && !healed.has(id));
    for (const { id } of probe.healed?.(own, unhealed) ?? []) healed.add(id);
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
    closed.has(id) || (probeOf(kind)?.section === "agent-rows" && (handled.has(agentId) || handled.has(twinId)));
  const stateOf = (finding: Finding): FindingState =>
    healed.has(finding.id) ? "healed" : isAcknowledged(finding) ? "acknowledged" : "open";
  return new Map(findings.filter(({ severity }) => severity !== "info").map((it) => [it, stateOf(it)]));
}

export function findingsInState(standing: Standing, wanted: FindingState): Finding[] {
  return [...findingStates(standing)].flatMap(([finding, state]) => (state === wanted ? [finding] : []));
}

export function openFindings(standing: Standing): Finding[] {
  return findingsInState(standing, "open");
}
