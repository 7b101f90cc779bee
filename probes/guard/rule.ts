/** What a guard rule is. The hook, the plugin and `guard replay` each give it the same view of a call. */

import type { CallDescription } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
import type { ProbeSettings } from "../settings.ts";
import type { EarlierWork } from "./earlier-work.ts";
import type { Place } from "./machine.ts";
import type { OtherSessions } from "./machine-usage.ts";
import type { Verdict } from "./question.ts";
import type { Scope } from "./scope.ts";

export interface GuardedCall extends CallDescription {
  id: string;
}

export interface GuardSettings extends ProbeSettings {
  guard: Scope;
  /** Why a rule of the user's may be missing. */
  guardFault?: string;
}

/** The call waits while these run, so a rule asks only for what it needs. */
export interface CallContext {
  settings: GuardSettings;
  /** For a call that runs a POSIX shell. */
  command?: string;
  bypassesPermissions?: boolean;
  /** Nobody can answer a question, so the client denies the call. */
  isHeadless(): Promise<boolean>;
  /** All of it, this call included. */
  session(): Session;
  /** Quicker: with the incidents, and the calls that this one is like. Undefined when it can repeat none. */
  sessionAround(): Session | undefined;
  /** Quicker: with the launches and the agents. */
  sessionOfAgents(): Session;
  /** Undefined in a replay. */
  otherSessions(): Promise<OtherSessions | undefined>;
  place(): Promise<Place>;
  earlierWork(): EarlierWork;
  /** Keeps what this call makes and moves, for judging later ones. */
  noteWork(work: EarlierWork): void;
}

export interface GuardRule {
  name: string;
  /** As the client's settings show it. */
  description: string;
  /** Absent for a rule that holds requests, not calls. If it throws, the operator is asked. */
  check?(call: GuardedCall, context: CallContext): Promise<Verdict | undefined>;
}
