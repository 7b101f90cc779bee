/** What rows other than its responses say of an agent: its brief, the messages that it gets, and its end. */

import type { Row } from "../../jsonl/row.ts";
import { describeTask } from "../../session/task.ts";
import { isPresent } from "../../util/collections.ts";
import { amount, flag, type Json, name, names, object, text } from "../../util/json.ts";
import { toLabel } from "../../util/text.ts";
import { canonicalModel } from "../models.ts";

const ENDED = /^(completed|failed|killed|stopped|cancelled)$/;
const NOTIFICATION = /<task-notification>\s*<task-id>([\w-]{1,120})<\/task-id>.{0,2000}?<status>(\w+)<\/status>/gs;
const SKILL_BRIEF = /^Base directory for this skill: .{0,1000}?([^\\/\n]+)\n/;

export interface LaunchedAgent {
  id: string;
  resolved?: string;
  finished: boolean;
}

/** What the result of an Agent call, or of a skill that runs as an agent, says about that agent. */
export function agentInResult(result: Json): LaunchedAgent | undefined {
  const id = name(result.agentId ?? result.agent_id);
  const finished = result.status === "completed" || (result.status === "forked" && result.background !== true);
  return id ? { id, resolved: canonicalModel(result.resolvedModel), finished } : undefined;
}

export interface TaskEnd {
  id: string;
  /** It ended with its work undone. */
  failed?: boolean;
}

function taskEnd(taskId: unknown, status: unknown): TaskEnd[] {
  const id = name(taskId);
  return id && ENDED.test(text(status) ?? "") ? [{ id, failed: flag(status !== "completed") }] : [];
}

/** Background commands are tasks too, and only an agent's id starts with an "a". */
function isAgents({ id }: TaskEnd): boolean {
  return id.startsWith("a");
}

export function endedAgent(taskId: unknown, status: unknown): TaskEnd[] {
  return taskEnd(taskId, status).filter(isAgents);
}

/** In a prompt that the client writes when background tasks end. */
export function tasksEndedIn(words: string): TaskEnd[] {
  return [...words.matchAll(NOTIFICATION)].flatMap(([, id, status]) => taskEnd(id, status));
}

export function agentsEndedIn(prompt: string): TaskEnd[] {
  return prompt.startsWith("<task-notification>") ? tasksEndedIn(prompt).filter(isAgents) : [];
}

/** In the result of TaskStop. */
export function agentsStoppedIn(result: Json): TaskEnd[] {
  return result.task_type === "local_agent" && result.message ? endedAgent(result.task_id, "stopped") : [];
}

export function addReportedEnds(agents: readonly TaskEnd[], row: Row): void {
  const reportedEndAt = row.origin.at;
  for (const { id, failed } of agents)
    row.add(id, { kind: "agent", reportedEndAt, failed, finished: flag(reportedEndAt === undefined) }, id);
}

export function addAgentsInResult(callId: string, result: Json, row: Row): void {
  addReportedEnds(agentsStoppedIn(result), row);
  // Other tools name agents too, but only a launch's result repeats its prompt.
  const agent = typeof result.prompt === "string" || result.status === "forked" ? agentInResult(result) : undefined;
  if (!agent) return;
  const models = names(result.modelsUsed).map(canonicalModel).filter(isPresent);
  const info = {
    launchIds: [callId],
    resolved: agent.resolved,
    used: models.length > 1 ? models : undefined,
    endedAt: agent.finished ? row.origin.at : undefined,
    reportedCalls: amount(result.totalToolUseCount) || undefined,
  };
  row.add(agent.id, { kind: "agent", ...info }, agent.id);
}

/** A row of the agent's own that the client wrote in the user's place. */
export function addAgentNote(record: Json, words: string, row: Row): void {
  const { thread, at } = row.origin;
  if (thread === null) return;
  const skill = record.parentUuid === null ? SKILL_BRIEF.exec(words)?.[1] : undefined;
  if (skill) row.add(thread, { kind: "agent", task: describeTask("", words), label: toLabel(skill), isSkill: true });
  else if (words.startsWith("[Request interrupted")) row.add(thread, { kind: "agent", endedAt: at, stopped: true });
  else if (object(record.origin).kind === "coordinator" && at) row.add(thread, { kind: "agent", messagedAt: [at] });
}
