/**
 * What an excerpt must hold for each probe to find what it would in the whole session. A test proves that for the
 * versions listed here. While any probe is not listed, the daemon evaluates whole sessions, which is only slower.
 */

import { resolutionOf } from "../../probes/detectors/agent-alias.ts";
import { agentBudget } from "../../probes/detectors/agent-budget.ts";
import { agentBurst, burstLimits } from "../../probes/detectors/agent-burst.ts";
import { ALL_PROBES } from "../../probes/detectors/list.ts";
import type { Finding, Kind } from "../../probes/finding.ts";
import { sessionBudget } from "../../probes/session/agent-usage.ts";
import type { Agent } from "../../probes/session/agents.ts";
import { spansSession, Tag } from "../../probes/session/excerpt.ts";
import { type Fact, MEASURES } from "../../probes/session/facts.ts";
import { isRefusal, recordsInterruption } from "../../probes/session/interruptions.ts";
import { mayShowSwitch } from "../../probes/session/model-history.ts";
import type { Session } from "../../probes/session/session.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { isoTime } from "../../probes/util/text.ts";
import type { Store } from "../../store/sql/store.ts";
import { isTagInUse } from "../../store/sql/tags.ts";
import type { AgentLimit } from "./agent-limits.ts";

const COVERED_VERSIONS: Partial<Record<Kind, number>> = {
  "model-switch": 2,
  "setting-change": 2,
  refusal: 1,
  flapping: 1,
  "child-switch": 1,
  "agent-alias": 1,
  "agent-model": 1,
  "agent-burst": 1,
  "agent-budget": 1,
  "agent-unrecorded": 2,
  "agent-duplicate": 2,
  "effect-unrecorded": 2,
  "effect-repeated": 2,
  "guard-stopped": 1,
  "guard-waiting": 2,
};

export function excerptsSuffice(store: Store, session: number): boolean {
  const areCovered = ALL_PROBES.every(({ kind, version }) => COVERED_VERSIONS[kind as Kind] === version);
  return areCovered && !isTagInUse(store, session, Tag.whole, 0);
}

/** It is needed with all that surrounds it. */
export function isTrigger(fact: Fact): boolean {
  if (fact.kind === "setting") return fact.from !== undefined;
  if (fact.kind === "guard") return fact.background === true || fact.rule === "switch";
  if (fact.kind === "call") return fact.cutOff === true || fact.isResent === true || fact.resumesRun !== undefined;
  if (fact.kind === "branch") return spansSession(fact);
  return fact.kind === "compaction" || mayShowSwitch(fact) || isRefusal(fact) || recordsInterruption(fact);
}

/** The probes that count agents, and would otherwise have to run for each. */
export const COUNTING_KINDS: Kind[] = [agentBurst.kind, agentBudget.kind];

/** The limits that have yet to be passed. `found` are the findings from before the agents that changed. */
export function openAgentLimits(settings: ProbeSettings, found: readonly Finding[]): AgentLimit[] {
  const budget = sessionBudget(settings);
  const hadBurst = found.some((it) => it.kind === agentBurst.kind);
  const open = MEASURES.filter((measure) => !found.some((it) => it.measure === measure && it.scope === "session"));
  return [
    ...(hadBurst ? [] : burstLimits(settings).map((limit): AgentLimit => ({ measure: "total", ...limit }))),
    ...open.flatMap((measure) => (budget[measure] === undefined ? [] : { measure, count: budget[measure] })),
  ];
}

/** A new agent is evaluated without the main thread, unless it may be the first to show that an alias has changed. */
export function concernsMainThread(agent: Agent, session: Session, readFindings: () => Finding[]): boolean {
  const model = resolutionOf(agent, session)?.model;
  const found = model ? readFindings() : [];
  const startedAt = isoTime(agent.startedAt) ?? "";
  const isSaid = found.some((it) => it.alias && it.model === model && (it.at ?? "") < startedAt);
  return !isSaid && found.some((it) => it.cause === "refusal" && it.to === model);
}
