import { CLIENTS } from "../clients/list.ts";
import { agentSdk } from "./agent-sdk.ts";
import { atif } from "./atif.ts";
import { batch } from "./batch.ts";
import { chatReply } from "./chat-reply.ts";
import { claudeCodeAction } from "./claude-code-action.ts";
import { harbor } from "./harbor.ts";
import type { HarnessFormat } from "./harness.ts";
import { inspect } from "./inspect.ts";
import { messagesReply } from "./messages-reply.ts";
import { pi } from "./pi.ts";
import { responsesReply } from "./responses-reply.ts";

/** A record goes to the first format that recognises it, and only then to the clients' formats. */
export const HARNESS_FORMATS: readonly HarnessFormat[] = [
  inspect,
  harbor,
  atif,
  batch,
  messagesReply,
  responsesReply,
  chatReply,
  pi,
  agentSdk,
  claudeCodeAction,
];

export const FORMATS_READ = `These formats are read, also inside other JSON, a zip or a tar: ${[
  ...CLIENTS.map(
    ({ name, formats }) => `${name}'s transcripts${formats.some((it) => it.headless) ? " and JSON output" : ""}`,
  ),
  "swapwatch's journals",
  ...HARNESS_FORMATS.map(({ name }) => name),
].join(", ")}.`;

export function findHarnessFormat(id: string | undefined): HarnessFormat | undefined {
  return HARNESS_FORMATS.find((format) => format.id === id);
}
