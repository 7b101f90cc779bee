/** Codex's tools and error codes, as found in rollouts, in output and on the wire. */

import { shellCommand } from "../../commands/quote.ts";
import type { ExtraRule } from "../../commands/rule-table.ts";
import type { CallDescription, CallResult, UsagePart } from "../../session/facts.ts";
import { own } from "../../util/collections.ts";
import { amount, isObject, type Json, name, object, parseJson, text } from "../../util/json.ts";
import { digest } from "../../util/text.ts";
import { describeCommand, describeLaunch, describePatch, describeTool } from "../call-description.ts";
import { findScriptCalls, isLiteral, type ScriptCall } from "./script.ts";

export const COMMAND_TOOL = "exec_command";
export const PATCH_TOOL = "apply_patch";
export const LAUNCH_TOOL = "spawn_agent";

const SHELL_TOOLS = /^(exec_command|shell|shell_command|local_shell|container\.exec)$/;
const READ_TOOLS =
  /^(update_plan|view_image|read_(file|mcp_resource)|list_\w+|grep_files|wait\w*|sleep|curr_time|request_user_input\w*|web_search|web__run|(create|get|update)_goal)$/;
const AGENT_TOOLS = /^(send_\w+|followup_task|(interrupt|close|resume)_agent)$/;
/** The client's own. In any other namespace, a familiar name says nothing of what the tool does. */
const OWN_NAMESPACE = /^(functions|collaboration|multi_agent\w*?|agents|clock|goals|message_user)__/;

/** One call in the text of a script. */
export interface DescribedScriptCall extends Pick<ScriptCall, "conditional" | "repeatable"> {
  id: string;
  description: CallDescription;
  /** The text says all that the description needs. */
  literal: boolean;
  /** False for the one call that stands for a script which does not parse. */
  parsed: boolean;
}

function commandText(command: unknown): string {
  if (!Array.isArray(command)) return text(command) ?? "";
  const argv = command.map((word) => text(word) ?? "");
  if (argv.length === 3 && /sh$/.test(argv[0] ?? "") && /^-l?c$/.test(argv[1] ?? "")) return argv[2] ?? "";
  if (/(pwsh|powershell)(\.exe)?$/i.test(argv[0] ?? "") && argv.at(-2) === "-Command") return argv.at(-1) ?? "";
  return shellCommand(argv);
}

export function describeCodexCommand(command: unknown, rules: readonly ExtraRule[]): CallDescription {
  return describeCommand(COMMAND_TOOL, commandText(command), rules);
}

export function describeCodexMcpCall(item: Json, rules: readonly ExtraRule[]): CallDescription {
  const tool = `mcp__${name(item.server) ?? ""}__${name(item.tool) ?? ""}`;
  return describeTool(tool, object(item.arguments), { effect: undefined }, rules);
}

/** `argument` is the tool's fields, or the text that a free-form tool takes. */
export function describeNamedCall(tool: string, argument: unknown, rules: readonly ExtraRule[]): CallDescription {
  const input = typeof argument === "string" ? { input: argument } : object(argument);
  if (SHELL_TOOLS.test(tool)) return describeCodexCommand(input.cmd ?? input.command, rules);
  if (tool === LAUNCH_TOOL)
    return describeLaunch(tool, text(input.task_name) ?? "", text(input.message) ?? "", input.model);
  if (tool === PATCH_TOOL) return describePatch(tool, text(input.input) ?? "", rules);
  // With nothing to type, it only fetches more of a command's output.
  const isPoll = tool === "write_stdin" && isObject(argument) && (input.chars ?? input["..."] ?? "") === "";
  const effect = isPoll || READ_TOOLS.test(tool) ? "read" : AGENT_TOOLS.test(tool) ? "write" : undefined;
  return describeTool(tool, input, { effect }, rules);
}

/** With its namespace, as in `mcp__mail__send`, unless that is one of the client's own. */
function toolOf(item: Json): string | undefined {
  const tool = item.type === "function_call" || item.type === "custom_tool_call" ? name(item.name) : undefined;
  const namespace = name(item.namespace)?.replace(/__$/, "");
  return tool && (namespace ? `${namespace}__${tool.replace(/^__?/, "")}` : tool).replace(OWN_NAMESPACE, "");
}

/** In code mode the model calls this one tool, and its script calls the others. */
export function isScript(item: Json): boolean {
  return toolOf(item) === "exec" && item.type === "custom_tool_call";
}

/** For an item of the Responses API. Undefined when it is no call. */
export function describeCodexCall(item: Json, rules: readonly ExtraRule[]): CallDescription | undefined {
  if (item.type === "local_shell_call") return describeCodexCommand(object(item.action).command, rules);
  const tool = toolOf(item);
  return tool ? describeNamedCall(tool, item.input ?? parseJson(item.arguments), rules) : undefined;
}

export function describeScript(id: string, item: Json, rules: readonly ExtraRule[]): DescribedScriptCall[] {
  const script = text(item.input) ?? "";
  return findScriptCalls(script).map(({ tool: spelled, input, source, conditional, repeatable }, index) => {
    const tool = name(spelled)?.replace(OWN_NAMESPACE, "") ?? COMMAND_TOOL;
    const isCommand = SHELL_TOOLS.test(tool);
    const command = object(input).cmd ?? object(input).command;
    const literal = isCommand ? command !== undefined && isLiteral(command) : isLiteral(input);
    const description =
      isCommand && !literal
        ? describeTool(COMMAND_TOOL, { source }, { effect: "unknown", label: source }, rules)
        : describeNamedCall(tool, input, rules);
    // Equal text with other values in its variables does something else.
    if (!literal && description.fingerprint) description.fingerprint = digest(`${id}#${index}`);
    const parsed = spelled !== undefined || source !== script;
    return {
      id: `${id}#${index}`,
      description,
      literal,
      parsed,
      conditional,
      repeatable,
    };
  });
}

export function codexItemResult(item: Json): CallResult {
  if (item.status === "declined") return "user";
  const hasFailed = item.status === "failed" || item.success === false || object(item.result).Err !== undefined;
  return hasFailed || (typeof item.exit_code === "number" && item.exit_code !== 0) ? "failed" : "ok";
}

/** "cyber" for `cyber_policy`. Undefined for an error that is no refusal. */
export function codexRefusalCategory(code: unknown): string | undefined {
  return /^(\w+?)_policy(?:_violation)?$/.exec(name(code) ?? "")?.[1];
}

/** Codex counts cached tokens as input too. */
export function codexUsage(usage: Json): UsagePart[] {
  const details = object(usage.input_tokens_details ?? usage.prompt_tokens_details);
  const cacheRead = amount(usage.cached_input_tokens ?? details.cached_tokens);
  const cacheWrite = amount(usage.cache_write_input_tokens ?? details.cache_write_tokens);
  const input = Math.max(0, amount(usage.input_tokens ?? usage.prompt_tokens) - cacheRead - cacheWrite);
  const output = amount(usage.output_tokens ?? usage.completion_tokens);
  return [{ model: null, input, output, cacheRead, cacheWrite, cacheWriteHour: 0 }];
}

const SPEEDS = { default: "standard", priority: "fast" };

export function speedOf(serviceTier: string | undefined): string | undefined {
  return own(SPEEDS, serviceTier) ?? serviceTier;
}
