/** What the guard would have asked in a past session, had every question been answered with yes. */

import type { Evidence } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
import { isoTime } from "../util/text.ts";
import { addWork, type EarlierWork } from "./earlier-work.ts";
import { checkCall } from "./list.ts";
import { pastMachine } from "./machine.ts";
import type { CallContext, GuardSettings } from "./rule.ts";
import { listHolds } from "./switch.ts";

export interface ReplayedQuestion {
  sessionId: string;
  project: string | null;
  agentId: string | null;
  at: string | null;
  rule: string;
  callId: string;
  tool: string;
  label: string;
  reason: string;
  evidence: Evidence | null;
}

/** These are about no call. */
function replaySwitches(session: Session): ReplayedQuestion[] {
  return listHolds(session).map(({ anchor: { thread, at, evidence }, reason }) => {
    const where = { sessionId: session.id, project: session.project, agentId: thread, at: isoTime(at) };
    return { ...where, rule: "switch", callId: "", tool: "", label: "", reason, evidence: evidence[0] ?? null };
  });
}

/** A shell call as its transcript row tells it. */
export interface PastCommand {
  command: string;
  cwd?: string;
  branch?: string;
}

export interface ReplayOptions {
  guards: readonly string[];
  settings: GuardSettings;
  home: string;
  /** By the call's id. A destructive call that is not here is asked about. */
  commands: ReadonlyMap<string, PastCommand>;
}

export async function replayGuard(session: Session, options: ReplayOptions): Promise<ReplayedQuestion[]> {
  const { guards, settings, home, commands } = options;
  const { id: sessionId, project } = session;
  const earlier: EarlierWork = { made: [], moved: [] };
  const environment = { HOME: home, TMPDIR: "/tmp" };
  const questions: ReplayedQuestion[] = [];
  for (const { fact, outcome } of [...session.calls.values()].sort((a, b) => a.fact.order - b.fact.order)) {
    const { id: callId, thread: agentId, tool, label, at, evidence } = fact;
    const { command, cwd, branch } = commands.get(callId) ?? {};
    const place = { machine: pastMachine(branch), cwd, project: project ?? undefined, environment };
    const context: CallContext = {
      settings,
      command,
      isHeadless: async () => false,
      session: () => session,
      sessionAround: () => session,
      sessionOfAgents: () => session,
      otherSessions: async () => undefined,
      place: async () => place,
      earlierWork: () => earlier,
      noteWork: (work) => addWork(earlier, work, outcome === "ran"),
    };
    for (const { rule, decision, reason } of await checkCall(fact, context, guards)) {
      if (fact.inherited || decision !== "ask") continue;
      const where = { sessionId, project, agentId, at: isoTime(at) };
      questions.push({ ...where, rule, callId, tool, label, reason, evidence: evidence[0] ?? null });
    }
  }
  return guards.includes("switch") ? [...questions, ...replaySwitches(session)] : questions;
}
