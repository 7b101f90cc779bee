/** Copilot CLI's tools, and what became of each call. */

import type { ExtraRule } from "../../commands/rule-table.ts";
import type { Row } from "../../jsonl/row.ts";
import type { CallDescription, CallResult, Effect } from "../../session/facts.ts";
import { type Json, name, object, parseJson, path, text } from "../../util/json.ts";
import {
  describeCommand,
  describeLaunch,
  describePatch,
  describePowerShell,
  describeTool,
} from "../call-description.ts";

export interface CallState {
  /** Calls with no result yet, and launches, each with the id of its fact. */
  open?: { given: string; id: string; isLaunch?: boolean }[];
}

const REMEMBERED_CALLS = 200;

/** The session's own notes and questions count as reads: they change nothing outside it. */
const READ_TOOLS =
  /^(view|grep|rg|glob|web_(fetch|search)|(read|list)_(bash|powershell|agents?)|sql|session_store_sql|ask_user|report_intent|update_todo|task_complete|exit_plan_mode|fetch_copilot_cli_documentation)$/;
const WRITE_TOOLS = /^(create|edit|str_replace|insert|stop_(bash|powershell)|write_agent|store_memory)$/;

function effectOf(tool: string): Effect | undefined {
  return READ_TOOLS.test(tool) ? "read" : WRITE_TOOLS.test(tool) ? "write" : undefined;
}

function toolOf(request: Json, input: Json): string {
  const [server, tool] = [name(request.mcpServerName), name(request.mcpToolName)];
  if (server && tool) return `mcp__${server}__${tool}`;
  const given = name(request.name ?? request.toolName) ?? "unknown";
  // Old clients have one tool for viewing and for editing.
  return given === "str_replace_editor" ? (name(input.command) ?? given) : given;
}

function describeCall(request: Json, rules: readonly ExtraRule[]): CallDescription {
  const input = object(parseJson(request.arguments) ?? request.arguments);
  const [tool, command] = [toolOf(request, input), text(input.command)];
  if (tool === "bash" && command !== undefined) return describeCommand(tool, command, rules);
  if (tool === "powershell" && command !== undefined) return describePowerShell(tool, command, rules);
  if (tool === "task")
    return describeLaunch(tool, text(input.description) ?? "", text(input.prompt) ?? "", input.model);
  if (tool === "apply_patch") return describePatch(tool, text(request.arguments) ?? input.input ?? input.patch, rules);
  const effect = effectOf(tool);
  const label = tool.startsWith("mcp__") ? undefined : text(input.pattern ?? input.url ?? input.skill);
  return describeTool(tool, input, { effect, label, path: effect && !label ? path(input.path) : undefined }, rules);
}

function findOpen(data: Json, state: CallState): NonNullable<CallState["open"]>[number] | undefined {
  return state.open?.findLast(({ given }) => given === name(data.toolCallId));
}

/** A local model numbers its calls afresh in each response, so the event's id is part of the call's. */
export function addCall(request: Json, origin: { event: string; model?: string }, row: Row, state: CallState): void {
  const given = name(request.toolCallId);
  if (!given) return;
  const [id, description] = [`${given}#${origin.event.slice(0, 8)}`, describeCall(request, row.rules)];
  row.add(id, { kind: "call", id, rows: [id], model: origin.model, ...description });
  state.open = [...(state.open ?? []).slice(-REMEMBERED_CALLS), { given, id, isLaunch: description.task && true }];
}

/** It comes before the question for permission, so it proves nothing. A call that no message holds is known by it. */
export function addCallStart(data: Json, event: string, row: Row, state: CallState): void {
  if (!findOpen(data, state)) addCall(data, { event }, row, state);
}

function resultOf({ success, error, shellExecution }: Json): CallResult {
  const { code } = object(error);
  if (code === "denied") return "rule";
  if (code === "rejected") return "user";
  return success === true && !object(shellExecution).exitCode ? "ok" : "failed";
}

export function addCallEnd(data: Json, row: Row, state: CallState): void {
  const call = findOpen(data, state);
  if (!call) return;
  row.add(call.id, { kind: "call", id: call.id, result: resultOf(data) });
  // A background agent starts after its launch has returned.
  if (!call.isLaunch) state.open = state.open?.filter((it) => it !== call);
}

export function launchIdOf(data: Json, state: CallState): string | undefined {
  return findOpen(data, state)?.id;
}
