/** Where sessions are: from the file that Claude Code keeps for each of its processes, and from git's own files. */

import { existsSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { NO_LOCATION, type SessionLocation } from "../../probes/session/location.ts";
import { amount, name, object, parseJson, path, text } from "../../probes/util/json.ts";
import { toLabel } from "../../probes/util/text.ts";
import { isRunning } from "../is-running.ts";
import type { Paths } from "../paths.ts";
import { readOrEmpty } from "./text.ts";
import { statIfPresent, walkTree } from "./walk.ts";

/** Many sessions are evaluated in a row when history is read. */
const FRESH_MS = 1000;
const PID_NAMESPACE = "/proc/self/ns/pid";

/** `isUrgent`: an alert is about to name it. */
export type Locate = (session: string, project: string | null, isUrgent: boolean) => SessionLocation;

interface ClientProcess {
  session: string;
  pid: number;
  startedAt: number;
  location: SessionLocation;
  wasKilled: boolean;
}

/** The id of a process in a container, or on another machine, means nothing here. */
function isOwnDomain(domain: string | undefined): boolean {
  if (!domain || !existsSync(PID_NAMESPACE)) return domain?.startsWith(process.platform) ?? true;
  return domain.endsWith(readlinkSync(PID_NAMESPACE)) && domain.includes(readOrEmpty("/etc/machine-id").trim());
}

/** On Linux, the time of its start tells it from a later process with its id. */
function isAlive(pid: number, procStart: string | undefined): boolean {
  const [state, ...fields] = readOrEmpty(`/proc/${pid}/stat`).split(") ").at(-1)?.split(" ") ?? [];
  if (!state) return pid > 0 && isRunning(pid);
  return state !== "Z" && (procStart === undefined || procStart === fields[18]);
}

/** A file outlives a process that was killed, and then only its name still holds. */
export function listClientProcesses(paths: Paths): ClientProcess[] {
  const files = paths
    .folders(claudeCode)
    .flatMap((folder) => [...walkTree(join(folder, "sessions"), { skip: (it) => !it.endsWith(".json") })]);
  return files.flatMap(([file, stats]) => {
    const given = object(parseJson(stats.isFile() ? readOrEmpty(file) : ""));
    const [session, pid, isOwn] = [name(given.sessionId), amount(given.pid), isOwnDomain(text(given.pidDomain))];
    const isLive = isOwn && isAlive(pid, text(given.procStart));
    const location = {
      ...NO_LOCATION,
      name: toLabel(text(given.name) ?? "") || null,
      tmuxPane: (isLive && name(given.tmux)) || null,
      attachId: (isLive && name(given.jobId)) || null,
    };
    return session ? { session, pid, startedAt: amount(given.startedAt), location, wasKilled: isOwn && !isLive } : [];
  });
}

/** By session. A live process is preferred to a killed one. */
export function readClientProcesses(paths: Paths): Map<string, ClientProcess> {
  const killedFirst = listClientProcesses(paths).sort((a, b) => Number(b.wasKilled) - Number(a.wasKilled));
  return new Map(killedFirst.map((it) => [it.session, it]));
}

/** A worktree's `.git` is a file that points into its repository. */
function repositoryOf(folder: string): string | null {
  const git = statIfPresent(join(folder, ".git"));
  if (!git) return dirname(folder) === folder ? null : repositoryOf(dirname(folder));
  const pointer = git.isFile() ? readOrEmpty(join(folder, ".git")) : "";
  const [, repository] = /^gitdir: (.+?)(?:[\\/]?\.git|[\\/]\.bare)?[\\/]worktrees[\\/][^\\/]+$/m.exec(pointer) ?? [];
  return (repository && path(resolve(folder, repository))) || null;
}

export function sessionLocator(paths: Paths): Locate {
  let [live, readAt] = [new Map<string, ClientProcess>(), -Infinity];
  return (session, project, isUrgent) => {
    if (performance.now() - readAt > (isUrgent ? FRESH_MS / 20 : FRESH_MS))
      [live, readAt] = [readClientProcesses(paths), performance.now()];
    return { ...(live.get(session)?.location ?? NO_LOCATION), repository: project ? repositoryOf(project) : null };
  };
}
