/**
 * The calls in a rollout. A call that a script makes has up to two records, which share no id: its place in the
 * script's text, and the client's record of its end. Both get the id that the text gives it, as on the wire.
 */

import type { Row } from "../../jsonl/row.ts";
import { OPENING_CHARS } from "../../jsonl/skim.ts";
import type { CallDescription } from "../../session/facts.ts";
import { contentText, type Json, name, object, parseJson } from "../../util/json.ts";
import { describePatch } from "../call-description.ts";
import { canonicalModel, sameModel } from "../models.ts";
import type { SettingValues } from "../setting-tracker.ts";
import {
  COMMAND_TOOL,
  codexItemResult,
  type DescribedScriptCall,
  describeCodexCall,
  describeCodexCommand,
  describeCodexMcpCall,
  describeScript,
  isScript,
  LAUNCH_TOOL,
  PATCH_TOOL,
  speedOf,
} from "./tools.ts";

interface Script {
  /** The call whose output says how it ended: its own, or a `wait` for its cell. Absent once it has ended. */
  awaits?: string;
  cell?: string;
  /** Those with no record of their end yet. */
  calls: DescribedScriptCall[];
}

export interface CallState {
  /** The rollout has a record of each command's end. Those of patches and MCP calls are in every rollout. */
  recordsCommands?: boolean;
  scripts?: Script[];
  /** The ids of the latest calls made outside any script. */
  direct?: string[];
  /** Launches with no output yet. */
  launches?: { id: string; asked?: string; speed?: string }[];
  /** What the present turn asks for. */
  turnSettings?: SettingValues;
}

const NOT_RUN = /^(exec command |patch )?rejected|^approval policy is|^unsupported call|^aborted by user/i;
const BLOCKED = /^[\w ]{1,20} blocked by PreToolUse hook/;
const REMEMBERED_SCRIPTS = 20;
const REMEMBERED_LAUNCHES = 200;
const REMEMBERED_IDS = 40;

function hasEndRecord({ description: { tool } }: DescribedScriptCall, state: CallState): boolean {
  return tool === COMMAND_TOOL ? state.recordsCommands === true : tool === PATCH_TOOL || tool.startsWith("mcp__");
}

function addScriptCall({ id, description }: DescribedScriptCall, row: Row, more: { started?: true } = {}): void {
  row.add(id, { kind: "call", id, rows: [id], ...description, ...more });
}

function addScript(id: string, item: Json, row: Row, state: CallState): void {
  const calls = describeScript(id, item, row.rules);
  for (const call of calls) {
    // The record of its end will say more than the text can.
    const waits = hasEndRecord(call, state) && (call.conditional || call.repeatable || !call.literal);
    if (!waits) addScriptCall(call, row);
  }
  if (calls.length > 0) state.scripts = [...(state.scripts ?? []).slice(1 - REMEMBERED_SCRIPTS), { awaits: id, calls }];
}

/** A script that failed or was stopped leaves open which of its calls ran. */
function endScript(script: Script, opening: string, row: Row, state: CallState): void {
  script.cell = /^Script running with cell ID (\S+)/.exec(opening)?.[1];
  script.awaits = undefined;
  if (script.cell) return;
  const completed = opening.startsWith("Script completed");
  const neverStarted = NOT_RUN.test(opening) && !/^aborted/i.test(opening);
  for (const call of script.calls) {
    const { id, conditional, repeatable, parsed } = call;
    const isRecorded = hasEndRecord(call, state);
    if (isRecorded && (conditional || repeatable)) {
      // A rollout that records every end shows that it did not run, or is still running.
      if (!state.recordsCommands) addScriptCall(call, row);
      continue;
    }
    if (neverStarted || (!parsed && opening.includes("SyntaxError")))
      row.add(id, { kind: "call", id, result: "cancelled" });
    else if (completed && !conditional) addScriptCall(call, row, { started: true });
    if (repeatable && !isRecorded && (parsed || completed)) row.add("script", { kind: "uncounted" }, null);
  }
  // A command can outlive its script.
  script.calls = script.calls.filter((call) => call.description.tool === COMMAND_TOOL && state.recordsCommands);
  state.scripts = state.scripts?.filter(({ awaits, cell, calls }) => awaits || cell || calls.length > 0);
}

/** The id of the script's call that a record of an end belongs to, or else the record's own. */
function claimId(id: string, { tool, label }: Pick<CallDescription, "tool" | "label">, state: CallState): string {
  if (!state.scripts?.length || state.direct?.includes(id)) return id;
  const isSame = (call: DescribedScriptCall): boolean => call.description.label === label;
  const mayBeSame = (call: DescribedScriptCall): boolean => tool !== COMMAND_TOOL || !call.literal;
  // A script spells an MCP tool's name as an identifier.
  const [spelled, latestFirst] = [tool.replace(/\W/g, "_"), state.scripts.toReversed()];
  for (const fits of [isSame, mayBeSame]) {
    for (const { calls } of latestFirst) {
      const index = calls.findIndex((call) => call.description.tool.replace(/\W/g, "_") === spelled && fits(call));
      if (index !== -1) return calls.splice(index, 1)[0]?.id ?? id;
    }
  }
  return id;
}

export function addCall(id: string, item: Json, row: Row, state: CallState): void {
  if (isScript(item)) return addScript(id, item, row, state);
  const description = describeCodexCall(item, row.rules);
  if (!description) return;
  row.add(id, { kind: "call", id, rows: [id], ...description });
  if (description.task) {
    const speed = speedOf(name(object(parseJson(item.arguments)).service_tier));
    state.launches = [...(state.launches ?? []).slice(-REMEMBERED_LAUNCHES), { id, asked: description.asked, speed }];
  }
  state.direct = [...(state.direct ?? []).slice(-REMEMBERED_IDS), id];
  const cell = description.tool === "wait" ? object(parseJson(item.arguments)).cell_id : undefined;
  const script = state.scripts?.find((it) => it.cell !== undefined && it.cell === String(cell));
  if (script) script.awaits = id;
}

export function addCallOutput(id: string, item: Json, row: Row, state: CallState): void {
  const opening = contentText(item.output).slice(0, OPENING_CHARS);
  const script = state.scripts?.find(({ awaits }) => awaits === id);
  if (script) endScript(script, opening, row, state);
  const exitCode = /(?:exited with code|Exit code:) (-?\d+)/.exec(opening)?.[1] ?? "0";
  const denial = BLOCKED.test(opening) ? "hook" : NOT_RUN.test(opening) ? "rule" : undefined;
  row.add(id, { kind: "call", id, result: denial ?? (exitCode === "0" ? "ok" : "failed") });
  if (!state.launches?.some((launch) => launch.id === id)) return;
  addLaunch(id, /^\{\s*"agent_id":\s*"([^"]+)"/.exec(opening)?.[1], undefined, row, state);
  state.launches = state.launches.filter((launch) => launch.id !== id);
}

/** The client's word on the agent's model shows a switch even where the agent's own rollout is missing. */
function addLaunch(id: string, thread: unknown, model: unknown, row: Row, state: CallState): void {
  const [agent, resolved] = [name(thread), canonicalModel(model)];
  if (!agent) return;
  const own = state.turnSettings?.speed;
  const { asked, speed: value = own } = state.launches?.find((launch) => launch.id === id) ?? {};
  const from = value === own ? undefined : own;
  if (own && value)
    row.add(
      `${agent}:speed`,
      { kind: "setting", setting: "speed", from, value, since: row.origin.at, atLaunch: true },
      agent,
    );
  const used = asked && resolved && !sameModel(asked, resolved) ? [asked, resolved] : undefined;
  const launchId = claimId(id, { tool: LAUNCH_TOOL, label: "" }, state);
  row.add(agent, { kind: "agent", launchIds: [launchId], resolved, used }, agent);
}

function describeEnd(record: Json, row: Row): CallDescription | undefined {
  switch (record.type) {
    case "CommandExecution":
    case "exec_command_end":
      // Typing into a running command is a call of its own, and does not run the command again.
      return record.source === "unified_exec_interaction" ? undefined : describeCodexCommand(record.command, row.rules);
    case "FileChange":
    case "patch_apply_end":
      return describePatch(PATCH_TOOL, record.changes, row.rules);
    case "McpToolCall":
    case "mcp_tool_call_end":
      return describeCodexMcpCall(object(record.invocation ?? record), row.rules);
    default:
      return undefined;
  }
}

/** `record` is a completed item, or the event that stands for one in a rollout with `history_mode: "legacy"`. */
export function addCallEnd(record: Json, row: Row, state: CallState): void {
  const ownId = name(record.call_id ?? record.event_id ?? record.id);
  if (!ownId) return;
  const description = describeEnd(record, row);
  if (description) {
    const id = claimId(ownId, description, state);
    row.add(id, { kind: "call", id, rows: [id], result: codexItemResult(record), ...description });
  } else if (record.type === "collab_agent_spawn_end") addLaunch(ownId, record.new_thread_id, record.model, row, state);
  else if (record.type === "CollabAgentToolCall" && record.tool === LAUNCH_TOOL)
    addLaunch(ownId, [record.receiver_thread_ids].flat()[0], record.model, row, state);
  else if ((record.type === "SubAgentActivity" || record.type === "sub_agent_activity") && record.kind === "started")
    addLaunch(ownId, record.agent_thread_id, record.model, row, state);
}
