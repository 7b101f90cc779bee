/** Cowork, in the desktop app, runs Claude Code with a folder of its own for each task. */

/** `Claude-3p` is the app on another provider's account. */
export function coworkFolders(home: string, xdgConfig: string): string[] {
  return [`${home}/Library/Application Support`, xdgConfig].flatMap((folder) =>
    ["Claude", "Claude-3p"].map((app) => `${folder}/${app}/local-agent-mode-sessions`),
  );
}

/** Beside a task's transcripts lie the user's own files, and a log that repeats the conversation. */
export const COWORK_EXTRAS =
  /\/local-agent-mode-sessions\/(skills-plugin|(.*\/)?local_[^/]+\/(outputs|uploads|audit\.jsonl))$/;
