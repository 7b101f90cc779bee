/** Claude Code's tools, and how it reports what became of a call. */

import type { ExtraRule } from "../../commands/rule-table.ts";
import type { CallDescription, CallResult, Effect } from "../../session/facts.ts";
import { own } from "../../util/collections.ts";
import { flag, type Json, name, path, text } from "../../util/json.ts";
import { describeCommand, describeLaunch, describePowerShell, describeTool } from "../call-description.ts";
import { agentTypeOf } from "./agent-definition.ts";

/** The session's own notes and modes count as reads: they change nothing outside it. */
const TOOLS: [Effect, string][] = [
  ["read", "Read NotebookRead Glob Grep LS LSP WebFetch WebSearch ToolSearch ListMcpResourcesTool ReadMcpResourceTool"],
  ["read", "BashOutput TaskOutput TodoRead TodoWrite TaskCreate TaskGet TaskList TaskUpdate CronList"],
  ["read", "AskUserQuestion SendUserMessage EnterPlanMode ExitPlanMode exit_plan_mode StructuredOutput"],
  ["write", "Write Edit MultiEdit NotebookEdit KillShell KillBash TaskStop SendMessage"],
  ["write", "CronCreate CronDelete EnterWorktree ExitWorktree"],
  ["read", "ListAgents ReportFindings"],
  ["outward", "Artifact RemoteTrigger PushNotification"],
];
const TOOL_EFFECTS = new Map(
  TOOLS.flatMap(([effect, tools]) => tools.split(" ").map((tool) => [tool, effect] as const)),
);

function toolEffect(tool: string, input: Json): Effect | undefined {
  if (tool === "ExitWorktree" && input.discard_changes === true && input.action !== "keep") return "destructive";
  const looksOnly = /^(list|get|read)(_|$)/.test(text(input.action) ?? "");
  if (looksOnly && (tool === "Artifact" || tool === "RemoteTrigger")) return "read";
  return TOOL_EFFECTS.get(tool);
}

/** The text of a call that runs a POSIX shell. */
export function shellCommandOf(tool: string, input: Json): string | undefined {
  return tool === "Bash" || tool === "Monitor" ? text(input.command) : undefined;
}

function workflowName(tool: string, { name: saved, script, scriptPath }: Json): string | undefined {
  if (tool !== "Workflow") return undefined;
  return /\bname:\s*["'`]([^"'`\n]+)/.exec(text(script) ?? "")?.[1] ?? text(saved) ?? text(scriptPath);
}

export function describeClaudeCall(tool: string, input: Json, rules: readonly ExtraRule[]): CallDescription {
  if (tool === "Agent" || tool === "Task") {
    const inheritsModel = flag(agentTypeOf(input.subagent_type) === undefined);
    return {
      ...describeLaunch(tool, text(input.description) ?? "", text(input.prompt) ?? "", input.model),
      inheritsModel,
    };
  }
  const script = shellCommandOf(tool, input);
  if (script !== undefined) return describeCommand(tool, script, rules);
  const command = text(input.command);
  if (command !== undefined && tool === "PowerShell") return describePowerShell(tool, command, rules);
  const label = command ?? text(input.url) ?? text(input.pattern) ?? text(input.skill) ?? workflowName(tool, input);
  const file = path(input.file_path) ?? path(input.notebook_path);
  const description = describeTool(tool, input, { effect: toolEffect(tool, input), label, path: file }, rules);
  if (tool === "SendMessage") description.messagesAgent = true;
  if (tool === "Workflow") Object.assign(description, { isWorkflow: true, resumesRun: name(input.resumeFromRunId) });
  // A skill is `unknown`: it can run commands as it loads, or run as an agent.
  if (tool === "Skill" || tool === "SlashCommand") description.skill = name(/^\/?(\S+)/.exec(label ?? "")?.[1]);
  return description;
}

const BY_DENIAL_KIND: Record<string, CallResult> = {
  "automode-blocked": "classifier",
  "automode-unavailable": "classifier-unavailable",
  "automode-parsing-error": "classifier-unavailable",
  "permission-rule": "rule",
  "user-rejected": "user",
  cancelled: "cancelled",
  interrupted: "failed",
};

/** Older clients, and headless output, have only the error's opening words. */
const BY_OPENING: [RegExp, CallResult][] = [
  [/^The user doesn't want to (proceed|take this action)/, "user"],
  [/^Permission for this action (was|has been) denied/, "classifier"],
  [
    /^(The .{0,20}auto mode classifier gave no verdict|Auto mode could not|\S.{0,60} unavailable.{0,20}, so auto mode)/,
    "classifier-unavailable",
  ],
  [/^(PreToolUse:\S+ hook|Hook PreToolUse:|\S+ operation blocked by hook)/, "hook"],
  [/^(Permission to \w+ |Claude requested permissions to |<tool_use_error>.{0,60} denied by your permission)/, "rule"],
  // With nobody to ask, the reason for the question comes back as the error.
  [/^([\w-]+ (in|targeting)|Output redirection to) '[^']*(' (was blocked|needs approval)|$)/, "rule"],
  [/^(This Bash command contains multiple operations|Contains [a-z_]+$|Command contains )/, "rule"],
  [/^(?!Exit code)[\w ]{0,80}\b(command|flags|paths|arguments) requires (manual )?approval/, "rule"],
  [
    /^(Not run: |<tool_use_error>(Cancelled|Error: Streaming fallback|InputValidationError|Error: No such tool))/,
    "cancelled",
  ],
  // Queued behind a call that failed: the first wording is that of clients up to 2.1.63.
  [/^(<tool_use_error>)?(Sibling tool call errored|Cancelled: parallel tool call)/, "cancelled"],
];

/** Why a call that ended in an error did so. */
export function claudeErrorResult(opening: string, denialKind: string | undefined, decision: Json): CallResult {
  const result = own(BY_DENIAL_KIND, denialKind) ?? BY_OPENING.find(([pattern]) => pattern.test(opening))?.[1];
  const rejected = decision.decision === "reject";
  // With nobody to ask, the client reports the guard's question as the user's rejection.
  if ((rejected && decision.source === "hook") || /^(<tool_use_error>)?swapwatch: /.test(opening)) return "hook";
  return result ?? (rejected ? "rule" : "failed");
}

/** The client killed the command as it went down itself. */
export function wasCutOff(opening: string): boolean {
  return /^Exit code \d+\s+This command was cut off/.test(opening);
}
