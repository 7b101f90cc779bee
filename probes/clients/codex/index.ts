import { type Json, name, object, parseJson, text } from "../../util/json.ts";
import type { Client } from "../client.ts";
import { ResponsesReply } from "./api-reply.ts";
import { ChatReply } from "./chat-reply.ts";
import { execOutput } from "./exec-output.ts";
import { log } from "./log.ts";
import { openAi } from "./models.ts";
import { codexRoles } from "./roles.ts";
import { rollout } from "./rollout.ts";

const usesChatGptLogin = (headers: Json): boolean => headers["chatgpt-account-id"] !== undefined;

export const codex: Client = {
  id: "codex",
  name: "Codex",
  program: "codex",
  newestTested: "0.177.3",
  folderVariable: "CODEX_HOME",
  folders: (home) => [`${home}/.codex`],
  transcriptFolders: ["sessions", "archived_sessions"],
  holdsOpen: /\/rollout-[^/]*\.jsonl$/,
  formats: [rollout, execOutput],
  vendor: openAi,
  log,
  guards: ["repeats", "destructive", "agents"],
  agentDefinitions: codexRoles,
  picksLeaveNoTrace: true,
  unverifiedAdvice:
    'Only the terminal interface of Codex logs who answered, and not for long. "swapwatch install --proxy codex" sees every response, and "swapwatch run -- codex ..." those of one run.',
  api: {
    // Codex also lists models and more, and its key must not go astray.
    claims: (url, headers) =>
      /^(\/v1)?\/(responses|chat\/completions)\b/.test(url) ||
      headers.originator !== undefined ||
      usesChatGptLogin(headers) ||
      /^(codex|openai)/i.test(text(headers["user-agent"]) ?? ""),
    defaultBaseUrl: (headers) =>
      usesChatGptLogin(headers) ? "https://chatgpt.com/backend-api/codex" : "https://api.openai.com/v1",
    baseUrlHasVersion: true,
    modelCall: /^[^?]*\/(responses|chat\/completions)\/?(\?|$)/,
    readHeaders(headers) {
      const metadata = object(parseJson(headers["x-codex-turn-metadata"]));
      // Codex writes a title as a turn of a throwaway session, which is no run of the operator's.
      if (metadata.thread_source === "thread_title") return { class: "title" };
      const thread = name(headers["thread-id"]);
      const session = name(headers["session-id"] ?? headers.session_id) ?? thread;
      const agent = thread === session ? undefined : thread;
      const parent = name(headers["x-codex-parent-thread-id"]);
      const parentAgent = agent && parent !== session ? parent : undefined;
      return { session, agent, parentAgent, class: name(metadata.request_kind) };
    },
    replyBuilder: (rules, headers, url) =>
      /^[^?]*\/chat\/completions/.test(url) ? new ChatReply(rules) : new ResponsesReply(rules, headers),
  },
};
