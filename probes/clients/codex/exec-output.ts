/** What `codex exec --json` prints. It has no times and no lasting ids, but it alone reports a reroute. */

import { type FileContext, Row } from "../../jsonl/row.ts";
import type { CallDescription, OutcomeInfo } from "../../session/facts.ts";
import { flag, type Json, name, object, text } from "../../util/json.ts";
import { digest } from "../../util/text.ts";
import { describePatch } from "../call-description.ts";
import type { Format } from "../client.ts";
import { canonicalModel } from "../models.ts";
import { addUnknownRecord } from "../unknown-records.ts";
import { unknownOutputItem } from "./known-records.ts";
import { codexItemResult, describeCodexCommand, describeCodexMcpCall, PATCH_TOOL } from "./tools.ts";

interface ExecState {
  session?: string;
  outcome?: PendingOutcome;
}

interface PendingOutcome extends Pick<OutcomeInfo, "chars" | "textHash"> {
  id: string;
}

/** The reason in brackets after it, and the model in the warning that follows, are fixed text. */
const REROUTE = /^model rerouted: (\S+) -> (\S+)/;
const FLAGGED = /\bflagged for\b|\b(cyber|bio)_policy\b/;

function describeItem(item: Json, row: Row): CallDescription | undefined {
  if (item.type === "command_execution") return describeCodexCommand(item.command, row.rules);
  if (item.type === "file_change") return describePatch(PATCH_TOOL, item.changes, row.rules);
  return item.type === "mcp_tool_call" ? describeCodexMcpCall(item, row.rules) : undefined;
}

function addItem(item: Json, row: Row, outcome: PendingOutcome): void {
  const description = describeItem(item, row);
  const words = text(item.text);
  addUnknownRecord(unknownOutputItem(item), row);
  if (description)
    row.add(row.stamp, { kind: "call", id: row.stamp, rows: [], result: codexItemResult(item), ...description });
  else if (item.type === "agent_message" && words !== undefined)
    Object.assign(outcome, { chars: words.length, textHash: digest(words) });
  else if (item.type === "error") {
    const [from, to] = (REROUTE.exec(text(item.message) ?? "") ?? []).slice(1).map(canonicalModel);
    // It is added at once, so that output which is cut off later still shows it.
    if (from && to) row.add(outcome.id, { kind: "outcome", chars: 0, rerouted: { from, to } });
  }
}

function decodeExecRow(record: Json, line: number, context: FileContext, state: ExecState): void {
  if (record.type === "thread.started") state.session = name(record.thread_id);
  if (!state.session) return;
  const row = new Row(context, { source: "output", line, session: state.session, thread: null, at: undefined });
  state.outcome ??= { id: row.stamp, chars: 0 };
  context.state.turnOpen = true;
  if (record.type === "thread.started") row.add("", { kind: "session", client: "codex" });
  else if (record.type === "item.completed") addItem(object(record.item), row, state.outcome);
  else if (record.type === "turn.completed" || record.type === "turn.failed") {
    const failed = record.type === "turn.failed";
    if (FLAGGED.test(text(object(record.error).message) ?? "")) row.add(row.stamp, { kind: "refusal", final: true });
    const { id, chars, textHash } = state.outcome;
    row.add(id, { kind: "outcome", chars, textHash, failed: flag(failed) });
    state.outcome = undefined;
    context.state.turnOpen = false;
  }
}

export const execOutput: Format = {
  id: "codex-exec",
  headless: true,
  lacksIds: true,
  recognises: (record) => /^(thread|turn|item)\.\w+$/.test(text(record.type) ?? ""),
  decode: decodeExecRow,
};
