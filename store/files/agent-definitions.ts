/** Reads agent definitions from the disk. */

import {
  type AgentDefinition,
  definitionFolders,
  parseAgentDefinition,
} from "../../probes/clients/claude-code/agent-definition.ts";
import type { DefinedModel } from "../../probes/jsonl/row.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { readText } from "./text.ts";
import { walkTree } from "./walk.ts";

export interface DefinitionFile {
  path: string;
  modifiedAt: number;
  /** Or why it does not parse. */
  definition: AgentDefinition | string;
}

/** History names the same few folders thousands of times. */
const FRESH_MS = 1000;

function readDefinition(path: string): DefinitionFile["definition"] {
  try {
    return parseAgentDefinition(readText(path));
  } catch (error) {
    return reasonOf(error);
  }
}

export function readDefinitions(folder: string): DefinitionFile[] {
  return [...walkTree(folder, { skip: (path, entry) => entry.isFile() && !path.endsWith(".md") })]
    .filter(([path, stats]) => stats.isFile() && !/\breadme\.md$/i.test(path))
    .map(([path, { mtimeMs }]) => ({ path, modifiedAt: mtimeMs, definition: readDefinition(path) }));
}

export function definitionReader(clientFolder: string | undefined): DefinedModel {
  const folders = new Map<string, DefinitionFile[]>();
  let readAt = 0;
  return (type, project, at) => {
    if (performance.now() - readAt > FRESH_MS) {
      folders.clear();
      readAt = performance.now();
    }
    for (const folder of definitionFolders(project, clientFolder)) {
      const files = folders.get(folder) ?? readDefinitions(folder);
      folders.set(folder, files);
      for (const { definition, modifiedAt } of files) {
        // A file that was saved after the launch may have said something else then.
        if (typeof definition !== "string" && definition.name === type)
          return modifiedAt <= at ? definition.model : undefined;
      }
    }
    return undefined;
  };
}
