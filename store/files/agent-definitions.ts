/** Reads agent definitions from the disk. */

import { basename } from "node:path";
import {
  type AgentDefinition,
  type DefinedModel,
  type DefinitionFormat,
  definitionFolders,
} from "../../probes/clients/agent-definition.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { readText } from "./text.ts";
import { statIfPresent, walkTree } from "./walk.ts";

export interface DefinitionFile {
  path: string;
  modifiedAt: number;
  /** Or why it does not parse. */
  definition: AgentDefinition | string;
}

/** History names the same few folders thousands of times. */
const FRESH_MS = 1000;

const COPIED_WITHIN_MS = 2000;

function readDefinition(path: string, { parse, ending }: DefinitionFormat): DefinitionFile["definition"] {
  try {
    return parse(readText(path), basename(path, ending));
  } catch (error) {
    return reasonOf(error);
  }
}

export function readDefinitions(folder: string, format: DefinitionFormat): DefinitionFile[] {
  return [...walkTree(folder, { skip: (path, entry) => entry.isFile() && !path.endsWith(format.ending) })]
    .filter(([path, stats]) => stats.isFile() && !/\breadme\.md$/i.test(path))
    .map(([path, { mtimeMs }]) => ({ path, modifiedAt: mtimeMs, definition: readDefinition(path, format) }));
}

/** A copy of a client's whole folder gives its files one new time, and keeps what they said. */
function wasCopiedWith(transcript: string | undefined, modifiedAt: number): boolean {
  const stats = transcript === undefined ? undefined : statIfPresent(transcript);
  return stats !== undefined && Math.abs(stats.mtimeMs - modifiedAt) < COPIED_WITHIN_MS;
}

/** `usualFolder` is the client's own, for a launch that names none. */
export function definitionReader(usualFolder: string | undefined): DefinedModel {
  const folders = new Map<string, DefinitionFile[]>();
  let readAt = 0;
  return (launch, at, transcript) => {
    if (performance.now() - readAt > FRESH_MS) {
      folders.clear();
      readAt = performance.now();
    }
    const { format, type, clientFolder } = launch;
    for (const folder of definitionFolders({ ...launch, clientFolder: clientFolder ?? usualFolder })) {
      const files = folders.get(folder + format.ending) ?? readDefinitions(folder, format);
      folders.set(folder + format.ending, files);
      for (const { definition, modifiedAt } of files) {
        if (typeof definition === "string" || definition.name !== type) continue;
        // A file that was saved after the launch may have said something else then.
        const held = modifiedAt <= at || (clientFolder !== undefined && wasCopiedWith(transcript, modifiedAt));
        return held ? definition.model : undefined;
      }
    }
    return undefined;
  };
}
