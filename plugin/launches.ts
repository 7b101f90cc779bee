/** What the plugin reads from the disk before it judges a launch. */

import { definitionFolders } from "../probes/clients/agent-definition.ts";
import { claudeDefinitions as format } from "../probes/clients/claude-code/agent-definition.ts";
import type { Host } from "./host.ts";
import type { Recorder } from "./recorder.ts";

/** Links can form a loop. */
const MOST_LEVELS = 4;

async function markdownIn(host: Host, folder: string, levels = MOST_LEVELS): Promise<string[]> {
  const entries = levels > 0 ? await host.list(folder).catch(() => []) : [];
  const found = entries.map((name) =>
    name.endsWith(".md") ? [`${folder}/${name}`] : markdownIn(host, `${folder}/${name}`, levels - 1),
  );
  return (await Promise.all(found)).flat().sort();
}

export async function readDefinedModel(
  host: Host,
  { setup }: Recorder,
  type: string | undefined,
): Promise<string | undefined> {
  for (const folder of type
    ? definitionFolders({ format, project: await host.folder(), clientFolder: setup.clientFolder })
    : []) {
    const sources = (await markdownIn(host, folder)).map((file) => host.read(file).catch(() => ""));
    for (const definition of (await Promise.all(sources)).map((source) => format.parse(source, "")))
      if (typeof definition !== "string" && definition.name === type) return definition.model;
  }
  return undefined;
}
