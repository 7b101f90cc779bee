/** What Codex hands to a hook, and what it takes as an answer. */

import type { ExtraRule } from "../../commands/rule-table.ts";
import type { GuardedCall } from "../../guard/rule.ts";
import { type Json, name, object, text } from "../../util/json.ts";
import { COMMAND_TOOL, describeNamedCall, PATCH_TOOL } from "./tools.ts";

export const CODEX_HOOK_EVENTS = ["UserPromptSubmit", "PreToolUse"];

export interface CodexHookInput {
  name: string;
  session: string;
  agent?: string;
  /** The calling thread's own rollout. */
  transcript?: string;
  /** Where the command runs. */
  cwd?: string;
  /** Only the operator's. */
  prompt?: string;
  call?: GuardedCall;
  command?: string;
  bypassesPermissions: boolean;
}

/** A hook gets a tool's namespace and its name with nothing between them. */
const OWN_NAMESPACE = /^(collaboration|multi_agent(_v\d+)?|agents)_*/;

function callIn(payload: Json, rules: readonly ExtraRule[]): Pick<CodexHookInput, "call" | "command"> {
  const [id = "", given = "unknown", input] = [
    name(payload.tool_use_id),
    name(payload.tool_name),
    object(payload.tool_input),
  ];
  const tool = given === "Bash" ? COMMAND_TOOL : given.replace(OWN_NAMESPACE, "");
  const call = { id, ...describeNamedCall(tool, tool === PATCH_TOOL ? input.command : input, rules) };
  return { call, command: tool === COMMAND_TOOL ? text(input.command) : undefined };
}

/** Undefined for what is no hook's payload. */
export function readCodexHookInput(payload: Json, rules: readonly ExtraRule[]): CodexHookInput | undefined {
  const [event, session, agent] = [name(payload.hook_event_name), name(payload.session_id), name(payload.agent_id)];
  if (!event || !session) return undefined;
  return {
    name: event,
    session,
    agent,
    transcript: text(payload.transcript_path),
    cwd: text(payload.cwd),
    // An agent's prompt is written by a model.
    prompt: agent ? undefined : text(payload.prompt),
    ...(event === "PreToolUse" && callIn(payload, rules)),
    bypassesPermissions: payload.permission_mode === "bypassPermissions",
  };
}

/** Codex cannot ask: it runs a call when a hook answers so. */
export function denyAnswer(reason: string): Json {
  const decision = { permissionDecision: "deny", permissionDecisionReason: reason };
  return { hookSpecificOutput: { hookEventName: "PreToolUse", ...decision } };
}
