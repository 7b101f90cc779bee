/** What a command hook reads of a session's agents. It takes the whole journal, so it is only for a launch. */

import { claudeDefinitions } from "../../probes/clients/claude-code/agent-definition.ts";
import type { HookInput } from "../../probes/clients/claude-code/hooks.ts";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { agentMeta, transcript } from "../../probes/clients/claude-code/transcript.ts";
import { limitsSpend } from "../../probes/guard/agents.ts";
import type { Session } from "../../probes/session/session.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { definitionReader } from "../../store/files/agent-definitions.ts";
import { linesHolding, readTail } from "../../store/files/tail.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { walk } from "../../store/files/walk.ts";
import { type Journal, upToCall } from "../../store/journal-file.ts";
import { findPaths } from "../../store/paths.ts";
import { SessionReader } from "./session-reader.ts";

export function readDefinedModel({ agentType, cwd }: HookInput): string | undefined {
  const definedModel = definitionReader(findPaths().folders(claudeCode)[0]);
  return agentType && definedModel({ format: claudeDefinitions, type: agentType, project: cwd }, Infinity);
}

/** The launch is already in the journal. */
export function readSessionOfAgents(id: string, input: HookInput, journal: Journal, settings: ProbeSettings): Session {
  const reader = new SessionReader(input.session);
  reader.addJournal(upToCall(journal.entriesAboutAgents(), id));

  const folder = input.transcript?.replace(/\.jsonl$/, "/subagents");
  for (const { path } of folder ? walk(folder) : []) {
    if (path.endsWith(".meta.json")) reader.addLines(agentMeta, path, [readOrEmpty(path)]);
    else if (limitsSpend(settings))
      reader.addLines(transcript, path, linesHolding(readTail(path, Infinity), ['"usage":']));
  }
  return reader.build(id, settings);
}
