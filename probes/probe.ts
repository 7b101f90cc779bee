/** What a probe is. Each is one file in detectors/, and nothing else knows one by name. */

import type { Agent } from "./session/agents.ts";
import type { Evidence, Fact, Measure } from "./session/facts.ts";
import type { Session } from "./session/session.ts";
import type { ProbeSettings } from "./settings.ts";

export const SEVERITIES = ["info", "warning", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What every finding has, whatever its kind. */
export interface FindingBase {
  id: string;
  kind: string;
  severity: Severity;
  sessionId: string;
  /** Null on the main thread. */
  agentId: string | null;
  at: string | null;
  summary: string;
  evidence: Evidence[];
}

/** It becomes a finding once it has an id, a time and a summary. */
export interface Detection<Fields> extends Pick<FindingBase, "severity" | "agentId"> {
  /** Tells it from the session's other findings of its kind, whichever source saw it. */
  identity: string;
  fields: Fields;
  /** The fact that dates it. */
  when: Fact;
  evidence: Fact[];
  /** Further agents' facts that it rests on, which the daemon must go on giving the probe. */
  context?: Fact[];
}

export interface AgentCounts {
  ran: number;
  recorded: number;
}

/** More than `count` of a measure. A total may be over the agents that started within a span. */
export interface AgentLimit {
  measure: Measure;
  count: number;
  withinMs?: number;
}

/** Fields that are not public may be absent here: an alert is worded again without them before it leaves the machine. */
export type Worded<Fields> = Fields & Pick<FindingBase, "severity" | "agentId">;

export interface Probe<Kind extends string, Fields> {
  kind: Kind;
  /**
   * The facts that make the daemon run it. The daemon gives `detect` all of these, the switches and interruptions, and
   * what surrounds each. It may leave out any other fact.
   */
  triggers(fact: Fact): boolean;
  /** Further facts that the daemon gives `detect` with their thread, without what surrounds them. */
  needs?(fact: Fact): boolean;
  /**
   * For a probe that counts agents, and would otherwise trigger on each: it runs when one of these is passed.
   * `found` are its findings from before the agents that changed.
   */
  agentLimits?(settings: ProbeSettings, found: Fields[]): AgentLimit[];
  /**
   * A new agent is evaluated without the main thread. This says when it may still change a finding there, going by
   * the main thread's stored findings.
   */
  concernsMainThread?(
    agent: Agent,
    session: Session,
    readFindings: () => (FindingBase & Partial<Fields> & { cause?: string; to?: string })[],
  ): boolean;
  detect(session: Session): Detection<Fields>[];
  /** One sentence, without its full stop. */
  summary(finding: Worded<Fields>): string;
  /** What the operator can do about it. */
  advice?(finding: Worded<Fields>): string;
  /** The fields that may leave the machine. Any other leaves only when the user asks for details. */
  publicFields: (keyof Fields)[];
  /** Further sentences that go wherever the summary does. */
  notes?(finding: Worded<Fields>): string[];
  /** The part of `show` that lists it, if not the general one. `agent-rows` is told by the agents' own rows. */
  section?: "models" | "agents" | "agent-rows" | "calls";
  /** The page marks it on its thread's timeline. */
  onTimeline?: boolean;
  /** How a notice tells several findings, if not by their summaries and notes. */
  notice?(findings: (Fields & FindingBase)[], agents: AgentCounts): string[];
  /** Those that have passed by themselves, and need no acknowledgement. `others` leaves out what earlier probes call so. */
  healed?(findings: (Fields & FindingBase)[], others: FindingBase[]): FindingBase[];
  /** Those of `info` severity that the status line shows too, while the session is on a model that nobody chose. */
  besideModel?(findings: (Fields & FindingBase)[]): (Fields & FindingBase)[];
  /** A few words for the status line. `others` are the session's findings of other kinds. */
  status?(findings: (Fields & FindingBase)[], agents: AgentCounts, others: object[]): string | undefined;
}
