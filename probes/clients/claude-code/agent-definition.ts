/** The Markdown files that define types of agent. */

import type { Row } from "../../jsonl/row.ts";
import { type Json, name, text } from "../../util/json.ts";
import type { AgentDefinition, DefinitionFormat } from "../agent-definition.ts";
import { canonicalModel } from "../models.ts";

const FRONTMATTER = /^\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$/ms;
const SCALAR = /^(?:"([^"]*)"|'([^']*)'|([^\s"'[{|>#][^#]*?)?)\s*(?:#.*)?$/;

/** The type that a launch names. Undefined for the default one, which has no definition. */
export function agentTypeOf(type: unknown): string | undefined {
  return type === "general-purpose" ? undefined : name(type);
}

/** Only two lines are read, because the client accepts descriptions that are not valid YAML. */
function parse(source: string): AgentDefinition | string {
  const frontmatter = source.trimStart().startsWith("---") ? FRONTMATTER.exec(source)?.[1] : undefined;
  if (frontmatter === undefined) return "it does not open with frontmatter between two --- lines";
  const [type, model] = ["name", "model"].map((key) => {
    const written = new RegExp(`^${key}:(.{0,200})`, "m").exec(frontmatter)?.[1] ?? "";
    return SCALAR.exec(written.trim())?.slice(1).join("");
  });
  if (!type) return 'it has no valid "name"';
  return model === undefined ? 'its "model" is not a plain name' : { name: type, model: canonicalModel(model) };
}

export const claudeDefinitions: DefinitionFormat = { ending: ".md", projectFolder: ".claude", parse };

export function definedModelOf(type: string | undefined, record: Json, row: Row): string | undefined {
  return row.definedModel({ format: claudeDefinitions, type, project: text(record.cwd) });
}
