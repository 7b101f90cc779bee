/** Claude Code's types of row and content block that are decoded, or that hold nothing to count. */

import type { Row } from "../../jsonl/row.ts";
import { type Json, name, object, objects } from "../../util/json.ts";
import { addUnknownRecord, typeSet, unknownType } from "../unknown-records.ts";

const ROWS = typeSet(`
  assistant user system attachment result call-started declined-call cost-state progress queue-operation tools-used
  api-request api-request-blob api-request-route api-request-shape
  stream_event tool_progress tool_use_summary command_lifecycle control_request control_response`);

const SYSTEM_ROWS = typeSet(`
  init informational turn_duration api_error api_retry local_command local_command_output commands_changed
  model_refusal_fallback model_refusal_no_fallback model_fallback model_consent_fallback model_restriction
  permission_denied permission_retry hook_started hook_progress hook_response stop_hook_summary
  task_started task_progress task_updated task_notification`);

/** The server runs `server_tool_use` on its own machines. */
const BLOCKS = typeSet("text thinking redacted_thinking tool_use fallback server_tool_use");

export function unknownBlock(block: Json): string | undefined {
  return name(block.type)?.endsWith("_result") ? undefined : unknownType(block.type, block, BLOCKS);
}

export function addUnknownRecords(record: Json, row: Row): void {
  if (record.type === "system") addUnknownRecord(unknownType(record.subtype, record, SYSTEM_ROWS), row);
  else if (record.type !== "assistant") addUnknownRecord(unknownType(record.type, record, ROWS), row);
  else for (const block of objects(object(record.message).content)) addUnknownRecord(unknownBlock(block), row);
}
