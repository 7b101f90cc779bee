import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { UserError } from "../../probes/util/errors.ts";
import type { Paths } from "../paths.ts";
import { SettingsReader } from "./last-good.ts";
import type { Settings } from "./parse-settings.ts";
import { NODE_DISK } from "./settings-disk.ts";

/** Never rejects: a fault is part of the result. */
export async function readSettings(paths: Paths, reader = new SettingsReader(paths)): Promise<Settings> {
  return { ...(await reader.read(NODE_DISK)), clientFolder: paths.folders(claudeCode)[0] };
}

/** Rejects when the file is faulty, and no good one has been seen. */
export async function usableSettings(paths: Paths, reader?: SettingsReader): Promise<Settings> {
  const settings = await readSettings(paths, reader);
  if (settings.fault && !settings.isLastGood) throw new UserError(settings.fault);
  return settings;
}
