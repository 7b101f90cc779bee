/** The members of a transcript's rows that `scan` does not parse. One that is not listed here is always parsed. */

import { type Json, name, object, objects, text } from "../../util/json.ts";
import type { UnreadMembers } from "../client.ts";
import { isOutlined } from "./tools.ts";
import { hasOnlyToolResults } from "./user-rows.ts";

const BY_PARENT = {
  "": `userType entrypoint gitBranch slug promptId parentUuid
    toolUseID parentToolUseID sourceToolAssistantUUID snapshot todos`,
  "message.": "role type stop_sequence",
  "message.usage.": "service_tier cache_creation.ephemeral_5m_input_tokens",
  "message.content.": "thinking signature source content",
  "message.content.input.": "description file_path content old_string new_string",
  "toolUseResult.": `content stdout stderr interrupted isImage file filenames filePath
    oldString newString originalFile structuredPatch oldTodos newTodos`,
  "data.": "type hookEvent command prompt message normalizedMessages output fullOutput",
  "attachment.": "content snippet",
};

/** An error's text says why its call failed, and a call that is not outlined is described by all its input. */
function readsMore(block: Json, outlinesCalls: boolean): boolean {
  if (block.is_error === true) return true;
  return block.input !== undefined && !(outlinesCalls && isOutlined(text(block.name) ?? "", object(block.input)));
}

/** `parentUuid` tells an agent's brief from its later prompts, and links the rows of an agent that has no id. */
function readsParent(record: Json): boolean {
  if (record.isSidechain === false) return false;
  return (
    (record.isSidechain === true && !name(record.agentId)) || (record.type === "user" && !hasOnlyToolResults(record))
  );
}

export const unreadMembers: UnreadMembers = {
  paths: Object.entries(BY_PARENT).flatMap(([parent, names]) => names.split(/\s+/).map((it) => parent + it)),
  restSuffices: (record, outlinesCalls) =>
    !readsParent(record) && !objects(object(record.message).content).some((block) => readsMore(block, outlinesCalls)),
};
