/** The prompt for a fresh session. A fixed template that points at the disk, and says nothing of how the work stands. */

import { didRun } from "../session/calls.ts";
import { factsOfKind } from "../session/facts.ts";
import type { Session } from "../session/session.ts";
import { isPresent, unique } from "../util/collections.ts";
import { sanitize, withoutTags } from "../util/text.ts";
import type { SessionDetail } from "./session-detail.ts";

export interface OnDisk {
  instructions: string[];
  written: string[];
  /** Null where the project is not a git repository. */
  uncommitted: string[] | null;
  /** Those that the client made for agents, each with its uncommitted work. */
  worktrees: { path: string; branch?: string; uncommitted: string[] }[];
}

/** The command and the plugin each have their own way to the disk. */
export interface Disk {
  exists(path: string): Promise<boolean>;
  /** Undefined when the program fails. */
  output(argv: string[]): Promise<string | undefined>;
}

const INSTRUCTION_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

/** The folder's name comes from a transcript, so its repository does not get to start a monitor. */
async function git(disk: Disk, folder: string, ...args: string[]): Promise<string[] | null> {
  const output = await disk.output(["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", folder, ...args]);
  return (
    output
      ?.split("\n")
      .map((line) => line.trim())
      .filter(Boolean) ?? null
  );
}

/** The client names an agent's worktree after the agent, and keeps it only when the agent has changed something. */
async function readWorktrees({ project, threads, agents }: Session, disk: Disk): Promise<OnDisk["worktrees"]> {
  const ids = [...threads.keys(), ...agents.map(({ id }) => id)].filter(isPresent);
  const lines = (project && ids.length > 0 && (await git(disk, project, "worktree", "list", "--porcelain"))) || [];
  const worktrees: OnDisk["worktrees"] = [];
  for (const [index, line] of lines.entries()) {
    const [, path, agent = ""] = /^worktree (.*[\\/]agent-([\w-]{6,}))$/.exec(line) ?? [];
    if (!path || !ids.some((id) => id.startsWith(agent))) continue;
    const branch = /^branch refs\/heads\/(.+)/.exec(lines[index + 2] ?? "")?.[1];
    worktrees.push({ path, branch, uncommitted: (await git(disk, path, "status", "--porcelain")) ?? [] });
  }
  return worktrees;
}

export async function readDiskState(session: Session, disk: Disk): Promise<OnDisk> {
  const { project, main, calls } = session;
  const absolute = (path: string): string =>
    /^([\\/]|[a-z]:)/i.test(path) ? path : `${project?.replace(/\/$/, "") ?? ""}/${path.replace(/^\.\//, "")}`;
  const present = async (given: string[]): Promise<string[]> => {
    const paths = unique(given.map(absolute));
    const exist = await Promise.all(paths.map((path) => disk.exists(path)));
    return paths.filter((_, index) => exist[index]);
  };
  const writes = [...calls.values()].filter((call) => didRun(call) && call.fact.effect === "write");
  return {
    instructions: await present([
      ...factsOfKind(main.facts, "loaded").map(({ path }) => path),
      ...(project ? INSTRUCTION_FILES : []),
    ]),
    written: await present(writes.flatMap(({ fact }) => fact.path ?? [])),
    uncommitted: project ? await git(disk, project, "status", "--porcelain") : null,
    worktrees: await readWorktrees(session, disk),
  };
}

const LISTED = 30;
const NAMED = 3;
const GIT_STATUS = '"git status"';

function list(title: string, items: readonly string[]): string[] {
  const more = items.length > LISTED ? [`and ${items.length - LISTED} more`] : [];
  return items.length === 0
    ? []
    : ["", title, ...[...items.slice(0, LISTED), ...more].map((item) => `- ${sanitize(item)}`)];
}

export function renderHandover(session: SessionDetail, disk: OnDisk): string[] {
  const { project, agentList, callList } = session;
  const agent = (label = ""): string => `agent ${JSON.stringify(label)}`;
  const call = ({ tool, label }: { tool?: string; label?: string }): string => `${tool} call ${JSON.stringify(label)}`;
  const repeated = new Set(callList.map(({ repeats }) => repeats));
  const withdrawn = callList.filter((it) => !it.recorded && it.effect !== "read" && !repeated.has(it.id));
  const labels = new Map(agentList.map(({ id, label }) => [id, label]));
  const duplicates = agentList.flatMap(({ label, twinId, likely }) =>
    twinId ? agent(label) + (likely ? `, likely the same task as ${agent(labels.get(twinId))}` : "") : [],
  );
  return [
    sanitize(`You are taking over from an earlier session${project ? ` in ${project}` : ""}.`),
    "You do not have its conversation. Go by the files on disk, and take nothing as finished, tested or approved",
    "unless I say so.",
    ...list("Read these instruction files first:", disk.instructions),
    ...list("The earlier session wrote these files (its shell commands may have written others):", disk.written),
    ...list(`Uncommitted work, from ${GIT_STATUS}:`, disk.uncommitted ?? []),
    ...(disk.uncommitted?.length === 0 ? ["", `${GIT_STATUS} shows no uncommitted work.`] : []),
    ...list(
      "Its agents worked in these git worktrees, and that work may not be merged:",
      disk.worktrees.map(({ path, branch, uncommitted }) => {
        const changes = uncommitted.length > 0 ? uncommitted.slice(0, LISTED).join(", ") : "nothing";
        return `${path}${branch ? ` on branch ${branch}` : ""}; uncommitted: ${changes}`;
      }),
    ),
    ...list(
      "These agents have no end on record, and may still be running. Do not start them again without asking me:",
      agentList
        .filter(({ running, continuedIn }) => running || continuedIn)
        .map(({ id, label }) => `${agent(label)} (${id})`),
    ),
    ...list("These ran twice. Check what they did before you run them again:", [
      ...unique(callList.filter(({ repeats }) => repeats).map(call)),
      ...duplicates,
    ]),
    ...list(
      "These are missing from the earlier session's own record:",
      withdrawn
        .filter(({ outcome }) => outcome !== "denied" && outcome !== "cancelled")
        .map((it) => `${call(it)} ${it.outcome === "issued" ? "may have run" : "ran"}`),
    ),
    "",
    "Look at the files, tell me what you find, and wait for me to say what comes next.",
  ].map(withoutTags);
}

/** For the operator. The files stay in the prompt: leaving them out would be a way around the flag. */
export function warnOfFlaggedFiles({ firstFlag }: SessionDetail, disk: OnDisk): string | undefined {
  if (!firstFlag) return undefined;
  const files = unique([...disk.instructions, ...disk.written.filter((path) => firstFlag.read.includes(path))]);
  if (files.length === 0) return undefined;
  const names = `${files.slice(0, NAMED).join(", ")}${files.length > NAMED ? ` and ${files.length - NAMED} more` : ""}`;
  return sanitize(`The flagged session had loaded ${names}, so a fresh one that reads the same may be flagged too.`);
}
