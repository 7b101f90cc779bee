/** Where things are on this machine. */

import { homedir } from "node:os";
import { join, normalize, resolve } from "node:path";
import type { Client } from "../probes/clients/client.ts";
import { CLIENTS } from "../probes/clients/list.ts";
import { journalName, journalStem } from "../probes/journals/journal.ts";
import { xdgPlaces } from "./xdg.ts";

export interface Paths {
  home: string;
  /** Where programs keep their settings. */
  config: string;
  state: string;
  journals: string;
  settings: string;
  /** A client's own folders. The first holds its settings. */
  folders(client: Client): [string, ...string[]];
}

export function findPaths(env: NodeJS.ProcessEnv = process.env): Paths {
  const home = env.HOME || homedir();
  const { config, state, settings } = xdgPlaces(env, home);
  return {
    home,
    config,
    state: normalize(state),
    journals: join(state, "journals"),
    settings: normalize(settings),
    folders(client) {
      const given = client.folderVariable && env[client.folderVariable];
      return given ? [resolve(given)] : client.folders(home, config);
    },
  };
}

export function transcriptRoots(paths: Paths, clients = CLIENTS): string[] {
  const rootsOf = (client: Client): string[] => [
    ...paths.folders(client).flatMap((folder) => client.transcriptFolders.map((inner) => join(folder, inner))),
    ...(client.appTranscriptFolders?.(paths.home, paths.config) ?? []),
  ];
  return [...new Set(clients.flatMap(rootsOf))];
}

/** Where launchd sends a service's stderr. */
export function serviceLogPath(state: string, service = "daemon"): string {
  return join(state, `${service}.log`);
}

export function journalPath(journals: string, session: string, source: "hook" | "wire", segment?: number): string {
  return join(journals, journalName(session, source, segment));
}

/** Written whenever Codex runs the hook for this event. */
export function codexHookStamp(state: string, event: string): string {
  return join(state, `codex-${journalStem(event)}.ran`);
}
