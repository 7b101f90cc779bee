import { definitionFolders } from "../../probes/clients/agent-definition.ts";
import { CLIENTS } from "../../probes/clients/list.ts";
import { plural } from "../../probes/util/text.ts";
import { readDefinitions } from "../../store/files/agent-definitions.ts";
import type { Paths } from "../../store/paths.ts";
import { type CheckResult, ok, warn } from "./check.ts";

export function checkAgentDefinitions(project: string, paths: Paths): CheckResult {
  const files = CLIENTS.flatMap((client) => {
    const [format, [clientFolder]] = [client.agentDefinitions, paths.folders(client)];
    return format
      ? definitionFolders({ format, project, clientFolder }).flatMap((it) => readDefinitions(it, format))
      : [];
  });
  const faulty = files.flatMap(({ path, definition }) =>
    typeof definition === "string" ? `${path} (${definition})` : [],
  );
  return faulty.length === 0
    ? ok(plural(files.length, "definition"))
    : warn(`skipped ${faulty.join(", ")}`, "Mend the file. Until then, no agent is compared with it.");
}
