import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { childrenFolder } from "../probes/journals/child-report.ts";
import { journalPath } from "../store/paths.ts";
import { findInputs, type Input } from "./scan/find-inputs.ts";

/** After `/clear`, an agent has a file of the same name in a second session of the project. */
function filesOfSameAgents(transcript: string): string[] {
  const agentsOf = (session: string): string[] => {
    const folder = join(dirname(transcript), session, "subagents");
    return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  };
  const own = new Set(agentsOf(basename(transcript, ".jsonl")).map((file) => basename(file)));
  const sessions = own.size > 0 ? readdirSync(dirname(transcript)).filter((name) => !name.includes(".")) : [];
  return sessions.flatMap(agentsOf).filter((file) => file.endsWith(".jsonl") && own.has(basename(file)));
}

/** A transcript, its agents' files and the session's journals, as far as they exist. */
export function sessionFiles(session: string, transcript: string | undefined, journals: string): Input[] {
  const paths = [transcript ?? "", journalPath(journals, session, "hook"), journalPath(journals, session, "wire")];
  paths.push(childrenFolder(journals, session));
  for (let segment = 1; existsSync(journalPath(journals, session, "hook", segment)); segment++)
    paths.push(journalPath(journals, session, "hook", segment));
  return findInputs([...paths.filter((path) => existsSync(path)), ...(transcript ? filesOfSameAgents(transcript) : [])])
    .files;
}
