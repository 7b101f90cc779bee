import { name } from "../../util/json.ts";
import type { Client } from "../client.ts";
import { compareVersions } from "../versions.ts";
import { claudeDefinitions } from "./agent-definition.ts";
import { MessagesReply } from "./api-reply.ts";
import { COWORK_EXTRAS, coworkFolders } from "./cowork.ts";
import { anthropic } from "./models.ts";
import { output, recordsCallStarts } from "./output.ts";
import { agentMeta, transcript } from "./transcript.ts";

/** The oldest client in which `opus` was seen to mean Opus 5 or later. */
const OPUS_5_SINCE = "2.1.251";
const XCODE_FOLDER = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig/projects";
const TURN_CLASSES = ["main", "subagent", "workflow"];

export const claudeCode = {
  id: "claude-code",
  name: "Claude Code",
  program: "claude",
  programFolders: [".claude/local"],
  newestTested: "2.1.358",
  folderVariable: "CLAUDE_CONFIG_DIR",
  folders: (home, xdgConfig) => [`${home}/.claude`, `${home}/.config/claude`, `${xdgConfig}/claude`],
  transcriptFolders: ["projects"],
  appTranscriptFolders: (home, xdgConfig) => [...coworkFolders(home, xdgConfig), `${home}/${XCODE_FOLDER}`],
  unwatched: COWORK_EXTRAS,
  formats: [agentMeta, transcript, output],
  vendor: anthropic,
  agentDefinitions: claudeDefinitions,
  guards: ["repeats", "destructive", "switch", "agents"],
  canReplay: true,
  recordsCallStarts,
  resolveAlias: (alias, version) =>
    alias === "opus" && compareVersions(version ?? "0", OPUS_5_SINCE) >= 0 ? "claude-opus-5" : undefined,
  api: {
    claims: (_url, headers) => headers["anthropic-version"] !== undefined,
    defaultBaseUrl: () => "https://api.anthropic.com",
    modelCall: /^[^?]*\/v1\/messages\/?(\?|$)/,
    readHeaders(headers) {
      const given = name(headers["x-claude-code-request-class"]);
      return {
        session: name(headers["x-claude-code-session-id"]),
        agent: name(headers["x-claude-code-agent-id"]),
        parentAgent: name(headers["x-claude-code-parent-agent-id"]),
        class: given && TURN_CLASSES.includes(given) ? "turn" : given,
      };
    },
    replyBuilder: (rules) => new MessagesReply(rules),
  },
} satisfies Client;
