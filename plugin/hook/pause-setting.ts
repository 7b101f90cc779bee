/** The client records a switch that the operator picked at the pause as it does its own. Only its settings tell them apart. */

import { dirname, join } from "node:path";
import type { HookInput } from "../../probes/clients/claude-code/hooks.ts";
import { object, parseJson } from "../../probes/util/json.ts";
import { readOrEmpty } from "../../store/files/text.ts";

/** The strongest first. The user's own is two folders above the transcript's. */
function settingsFiles({ transcript, cwd }: HookInput): string[] {
  const project = process.env.CLAUDE_PROJECT_DIR ?? cwd;
  return [
    ...(project ? ["settings.local.json", "settings.json"].map((name) => join(project, ".claude", name)) : []),
    ...(transcript ? [join(dirname(transcript), "../../settings.json")] : []),
  ];
}

export function pausesOnFlag(input: HookInput): boolean {
  const values = settingsFiles(input).map((file) => object(parseJson(readOrEmpty(file))).switchModelsOnFlag);
  return values.find((value) => typeof value === "boolean") === false;
}
