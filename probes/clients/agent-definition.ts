/** The files that define types of agent. No transcript says which model one names. */

export type AgentDefinition = { name: string; model?: string };

export interface DefinitionFormat {
  ending: string;
  /** The name of the client's folder in a project. */
  projectFolder: string;
  /** A string says why the text is no definition. `stem` is the file's name without its ending. */
  parse(source: string, stem: string): AgentDefinition | string;
}

export interface DefinedLaunch {
  format: DefinitionFormat;
  type: string;
  project: string | undefined;
  /** The client's own folder, where the transcript's path tells it. */
  clientFolder?: string;
}

/** The model that the definition of a type of agent named at a time. `file` is the transcript that tells of the launch. */
export type DefinedModel = (launch: DefinedLaunch, at: number, file?: string) => string | undefined;

/** The folders whose definitions hold in `project`, the one that wins first. */
export function definitionFolders({ format, project, clientFolder }: Omit<DefinedLaunch, "type">): string[] {
  const parts = project?.split(/[\\/]/) ?? [];
  const above = parts.map((_, index) => `${parts.slice(0, parts.length - index).join("/")}/${format.projectFolder}`);
  return [...new Set([...above, ...(clientFolder ? [clientFolder] : [])])].map((folder) => `${folder}/agents`);
}
