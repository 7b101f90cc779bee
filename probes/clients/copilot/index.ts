import type { Client } from "../client.ts";
import { events } from "./events.ts";

export const copilot: Client = {
  id: "copilot",
  name: "Copilot CLI",
  program: "copilot",
  newestTested: "1.0.102",
  folderVariable: "COPILOT_HOME",
  folders: (home) => [`${home}/.copilot`],
  transcriptFolders: ["session-state"],
  // A session's folder also holds the files that the model works on.
  unwatched: /\/session-state\/[^/]+\/(?!events\.jsonl$)[^/]+$/,
  holdsOpen: /\/session-state\/[^/]+\/events\.jsonl$/,
  formats: [events],
  unverifiedAdvice: "Copilot CLI records only the model that it asked for, so a swap by the server cannot be seen.",
};
