import type { Evidence, Fact } from "./session/facts.ts";
import type { Session } from "./session/session.ts";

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
  /** Further facts that it rests on, too many to list as evidence. */
  context?: Fact[];
}

export interface AgentCounts {
  ran: number;
  recorded: number;
}

/** Fields that are not public may be absent here: an alert is worded again without them before it leaves the machine. */
export type Worded<Fields> = Fields & Pick<FindingBase, "severity" | "agentId">;

export interface Words {
  /** One sentence, without its full stop. */
  summary: string;
  /** What the operator can do about it. */
  advice?: string;
  /** Further sentences that go wherever the summary does. */
  notes?: string[];
  /** It is only `info`, but something was lost with a switch. It counts for as long as that switch does. */
  isLoss?: boolean;
}

/** What else is said together with some findings. */
export interface Company {
  agents: AgentCounts;
  /** The findings of other kinds. */
  others: readonly object[];
  /** The model that the main thread is on. */
  model?: string | null;
}

export interface Overview {
  /** A few words. Empty only where the main thread's model, or one of the other findings, says it already. */
  short: string;
  /** Sentences, where the findings' own summaries would be too many. */
  lines?: string[];
}

export interface Probe<Kind extends string, Fields> {
  kind: Kind;
  /** Raise it with each change to `detect` or to a summary. Stored sessions are then evaluated again. */
  version: number;
  /** A finding about `extra-agents` is dealt with by stopping or keeping its agent. A session shows its own `guards`. */
  about?: "models" | "agents" | "extra-agents" | "calls" | "guards";
  /** The guard that asks before it goes on. */
  preventedBy?: string;
  /** The fields that may leave the machine. Any other leaves only when the user asks for details. */
  publicFields: (keyof Fields)[];
  detect(session: Session): Detection<Fields>[];
  describe(finding: Worded<Fields>): Words;
  /** Words for one or more findings together. */
  summarise(findings: (Fields & FindingBase)[], company: Company): Overview;
  /** Those that have passed by themselves. `others` leaves out what earlier probes call so. */
  findOver?(findings: (Fields & FindingBase)[], others: FindingBase[]): FindingBase[];
}
