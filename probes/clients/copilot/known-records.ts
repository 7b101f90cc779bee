/** Copilot CLI's types of event that are decoded, that repeat another event, or that hold nothing to count. */

import type { Json } from "../../util/json.ts";
import { typeSet, unknownType } from "../unknown-records.ts";

const EVENTS = typeSet(`
  session.model_change session.model_deselected model.call_failure
  tool.execution_start tool.execution_progress tool.execution_partial_result tool.execution_complete
  tool.user_requested external_tool.requested external_tool.completed command.queued command.completed`);

export function unknownEvent(type: unknown, data: Json): string | undefined {
  return unknownType(type, data, EVENTS);
}
