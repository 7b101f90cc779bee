import { definitionFolders } from "../../probes/clients/claude-code/agent-definition.ts";
import { plural } from "../../probes/util/text.ts";
import { readDefinitions } from "../../store/files/agent-definitions.ts";
import { type CheckResult, ok, warn } from "./check.ts";

export function checkAgentDefinitions(project: string, clientFolder: string): CheckResult {
  const files = definitionFolders(project, clientFolder).flatMap(readDefinitions);
  const faulty = files.flatMap(({ path, definition }) =>
    typeof definition === "string" ? `${path} (${definition})` : [],
  );
  return faulty.length === 0
    ? ok(plural(files.length, "definition"))
    : warn(`skipped ${faulty.join(", ")}`, "Mend the frontmatter. Until then, no agent is compared with it.");
}
