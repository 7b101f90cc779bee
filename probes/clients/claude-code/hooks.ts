/** What Claude Code hands to a hook, and what it takes as an answer. */

import type { ExtraRule } from "../../commands/rule-table.ts";
import type { HookEvent } from "../../journals/hook-journal.ts";
import type { PromptInfo } from "../../session/facts.ts";
import { callIdIn } from "../../session/ids.ts";
import { own } from "../../util/collections.ts";
import { amount, flag, type Json, name, object, objects, path, text } from "../../util/json.ts";
import { sanitize } from "../../util/text.ts";
import { canonicalModel } from "../models.ts";
import { compareVersions } from "../versions.ts";
import { agentTypeOf } from "./agent-definition.ts";
import { agentInResult, agentsEndedIn, agentsStoppedIn, type TaskEnd } from "./agent-rows.ts";
import { describeClaudeCall, shellCommandOf } from "./tools.ts";
import { promptAuthor } from "./user-rows.ts";

/** Each event with the oldest client that is known to take it. An older one may reject the whole settings file. */
const KNOWN_SINCE = {
  SessionStart: "0",
  UserPromptSubmit: "0",
  PreToolUse: "0",
  PostToolUse: "0",
  PostToolUseFailure: "2.0.76",
  PostToolBatch: "2.1.170",
  PostModelSwitch: "2.1.251",
  Notification: "0",
  SubagentStart: "2.1.170",
  SubagentStop: "0",
  Stop: "0",
  InstructionsLoaded: "2.1.170",
  SessionEnd: "0",
};

/** Without these, which the first release did not install, there are only fewer notices. */
export const OPTIONAL_EVENTS = ["SubagentStart", "Stop"];

export function hookEventsFor(clientVersion: string | undefined): string[] {
  return Object.entries(KNOWN_SINCE)
    .filter(([, since]) => clientVersion === undefined || compareVersions(clientVersion, since) >= 0)
    .map(([event]) => event);
}

export interface HookInput {
  /** The client's name for the event. */
  name: string;
  session: string;
  agent?: string;
  /** The main thread's, also in an agent's hook. */
  transcript?: string;
  cwd?: string;
  /** Absent when there is nothing to journal. */
  event?: HookEvent;
  /** A shell call's own text, which is never journalled. */
  command?: string;
  /** The same, where the shell is a POSIX one. */
  shellCommand?: string;
  /** The type of agent that a launch names. */
  agentType?: string;
  window?: WindowEvent;
  bypassesPermissions: boolean;
  /** Context given in answer reaches the thread's next request. `afresh`: what it was told before may be gone. */
  takesContext?: "more" | "afresh";
}

const SWITCH_CAUSES = { command: "manual", picker: "manual", sdk: "manual", resume: "resume" } as const;

function authorOf(payload: Json): PromptInfo["by"] {
  const injected = payload.source === "system" || payload.source === "poll_event";
  return injected ? "client" : promptAuthor(text(payload.prompt) ?? "");
}

function startEvent(payload: Json): HookEvent | undefined {
  if (payload.source === "compact") return { event: "compaction" };
  const resumed = payload.source === "resume" || payload.source === "fork";
  const cleared = flag(payload.source === "clear");
  return { event: "start", resumed, cleared, model: canonicalModel(payload.model), project: path(payload.cwd) };
}

function switchEvent(payload: Json): HookEvent | undefined {
  const [from, to] = [canonicalModel(payload.from_model), canonicalModel(payload.to_model)];
  // `auto` is a fallback or opusplan, and does not say which.
  const cause = own(SWITCH_CAUSES, text(payload.source)) ?? "unknown";
  return from && to
    ? { event: "switch", from, to, cause, cacheWriteUsd: amount(payload.estimated_cache_write_usd) || undefined }
    : undefined;
}

export type WindowEvent = Extract<HookEvent, { event: "window" }>;

export function windowEvent(size: unknown, model: unknown): WindowEvent | undefined {
  return amount(size) ? { event: "window", tokens: amount(size), model: canonicalModel(model) } : undefined;
}

function windowIn(payload: Json, model: unknown): WindowEvent | undefined {
  return windowEvent(object(payload.context_window).context_window_size, model);
}

function idsOf(ends: readonly TaskEnd[]): string[] | undefined {
  return ends.length > 0 ? ends.map(({ id }) => id) : undefined;
}

function eventOf(payload: Json, rules: readonly ExtraRule[]): HookEvent | undefined {
  // The first clients name no call.
  const idOf = ({ tool_use_id }: Json): string =>
    name(tool_use_id) ? callIdIn(name(payload.agent_id), `${name(tool_use_id)}`) : "";
  const [id, tool = "unknown"] = [idOf(payload), name(payload.tool_name)];
  switch (payload.hook_event_name) {
    case "SessionStart":
      return startEvent(payload);
    case "UserPromptSubmit":
      return { event: "prompt", by: authorOf(payload), ended: idsOf(agentsEndedIn(text(payload.prompt) ?? "")) };
    case "PreToolUse": {
      const description = describeClaudeCall(tool, object(payload.tool_input), rules);
      return { event: "call", id, model: canonicalModel(payload.model), ...description };
    }
    case "PostToolUse":
    case "PostToolUseFailure": {
      const result = object(payload.tool_response);
      const launched = /^(Agent|Task|Skill)$/.test(tool) ? agentInResult(result) : undefined;
      return {
        event: "ran",
        id,
        failed: flag(payload.hook_event_name !== "PostToolUse"),
        interrupted: flag(payload.is_interrupt === true),
        launched,
        ended: idsOf(agentsStoppedIn(result)),
      };
    }
    case "PostToolBatch":
      return { event: "batch", ids: objects(payload.tool_calls).map(idOf).filter(Boolean) };
    case "PostModelSwitch":
      return switchEvent(payload);
    case "Notification":
      return text(payload.message)?.startsWith("Session paused") ? { event: "paused" } : undefined;
    // It fires for side requests too, which have no type.
    case "SubagentStop":
      return payload.agent_type === "" || !name(payload.agent_id) ? undefined : { event: "agent-stop" };
    case "InstructionsLoaded": {
      const file = path(payload.file_path);
      return file ? { event: "loaded", path: file } : undefined;
    }
    case "SessionEnd":
      return { event: "end" };
  }
  return undefined;
}

function contextTakenBy(event: string): HookInput["takesContext"] {
  if (event === "SessionStart" || event === "SubagentStart") return "afresh";
  return event === "UserPromptSubmit" || event === "PostToolBatch" ? "more" : undefined;
}

/** Undefined for what is no hook's payload. */
export function readHookInput(payload: Json, rules: readonly ExtraRule[]): HookInput | undefined {
  const [event, session, agent] = [name(payload.hook_event_name), name(payload.session_id), name(payload.agent_id)];
  if (!event || !session) return undefined;
  return {
    name: event,
    session,
    agent,
    transcript: text(payload.transcript_path),
    cwd: text(payload.cwd),
    event: eventOf(payload, rules),
    command: text(object(payload.tool_input).command),
    shellCommand: shellCommandOf(name(payload.tool_name) ?? "", object(payload.tool_input)),
    agentType: agentTypeOf(object(payload.tool_input).subagent_type),
    window: windowIn(payload, payload.model),
    bypassesPermissions: payload.permission_mode === "bypassPermissions",
    takesContext: contextTakenBy(event),
  };
}

/** The session that a payload names at its start, for when the rest cannot be read. */
export function sessionInOpening(opening: string): string | undefined {
  return /"session_id"\s*:\s*"([\w-]{1,120})"/.exec(opening)?.[1];
}

export function opensCall(opening: string): boolean {
  return /"hook_event_name"\s*:\s*"PreToolUse"/.test(opening);
}

/** There is no answer that approves: swapwatch never does. */
export function askAnswer(reason: string): Json {
  const decision = { permissionDecision: "ask", permissionDecisionReason: reason };
  return { hookSpecificOutput: { hookEventName: "PreToolUse", ...decision } };
}

export function contextAnswer(input: HookInput, note: string): Json {
  return { hookSpecificOutput: { hookEventName: input.name, additionalContext: note } };
}

/** Printed in the session, and not shown to the model. `alerts`: also as the terminal's notification (OSC 9) and bell. */
export function noticeAnswer(notice: string, alerts: boolean): Json {
  const words = sanitize(`swapwatch: ${notice}`);
  return { systemMessage: words, ...(alerts && { terminalSequence: `\x1b]9;${words}\x07\x07` }) };
}

/** The session that the status line is drawn for. */
export function readStatusLineInput(payload: Json): { session?: string; transcript?: string; window?: WindowEvent } {
  return {
    session: name(payload.session_id),
    transcript: text(payload.transcript_path),
    window: windowIn(payload, object(payload.model).id),
  };
}

/** Bytes that a transcript line must hold to tell of a fallback or a refusal. Inside a string, the quote is escaped. */
export const FALLBACK_MARKS = ['fallback"', 'fallback_message"'];
export const CALL_ID = /"type":"tool_use","id":"([^"]+)"/;
export const REFUSAL_MARKS = ['refusal"', 'refusedMessageId"'];

/** Going by the environment that the client gives its hooks and plugins. */
export function isBackground(environment: Json): true | undefined {
  return flag(environment.CLAUDE_CODE_SESSION_KIND === "bg");
}

export function isHeadless(environment: Json): boolean {
  return text(environment.CLAUDE_CODE_ENTRYPOINT)?.startsWith("sdk") === true;
}
