import { describeClaudeCall } from "../clients/claude-code/tools.ts";
import type { Row } from "../jsonl/row.ts";
import { type Json, name, object } from "../util/json.ts";

/** Calls as Inspect, ATIF and pi list them. A tool that Claude Code does not have may do anything, unless it is a shell. */
export function addToolCalls(calls: Json[], responseId: string, model: string | undefined, row: Row): void {
  for (const [index, call] of calls.entries()) {
    const [id, tool, input] = [
      `${responseId}.${index}`,
      name(call.function ?? call.function_name ?? call.name),
      object(call.arguments),
    ];
    const description =
      tool === "bash"
        ? describeClaudeCall("Bash", { command: input.cmd ?? input.command }, row.rules)
        : describeClaudeCall(tool ?? "unknown", input, row.rules);
    row.add(id, { kind: "call", id, responseId, model, ...description });
  }
}
