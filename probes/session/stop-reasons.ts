/** The vendors', the harnesses' and the clients' words for a response that is whole. Any other word is no proof. */
const FINISHED = new Set([
  "end_turn",
  "stop_sequence",
  "stop",
  "completed",
  "tool_use",
  "tool_calls",
  "function_call",
  "toolUse",
]);

export function meansFinished(stop: string): boolean {
  return FINISHED.has(stop);
}
