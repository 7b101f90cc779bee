import { isInside } from "../util/paths.ts";

/** How the operator finds a session among others. Each part is null where it is not known. */
export interface SessionLocation {
  /** As the client shows it. */
  name: string | null;
  /** Where the project is a git worktree: the folder of the repository that it belongs to. */
  repository: string | null;
  /** As `tmux select-pane -t` takes it. */
  tmuxPane: string | null;
  /** As `claude attach` takes it. */
  attachId: string | null;
}

export const NO_LOCATION: SessionLocation = { name: null, repository: null, tmuxPane: null, attachId: null };

export function locationOf({ name, repository, tmuxPane, attachId }: SessionLocation): SessionLocation {
  return { name, repository, tmuxPane, attachId };
}

/** The client's own worktrees are inside their repository, and are deleted after use. */
export function withoutWorktree(folder: string): string {
  return folder.replace(/[\\/]\.claude[\\/]worktrees[\\/].*/, "");
}

/** `wanted` is a folder, or its last name. A git worktree is part of its repository's project. */
export function isInProject(wanted: string, session: { project: string | null; repository?: string | null }): boolean {
  const { project, repository } = session;
  return [project, repository, project && withoutWorktree(project)].some(
    (folder) => folder && (isInside(wanted, folder) || folder.endsWith(`/${wanted}`)),
  );
}
