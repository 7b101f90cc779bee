import { dirname, resolve } from "node:path";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { canonicalModel } from "../../probes/clients/models.ts";
import { DEFAULT_PROBE_SETTINGS, type ProbeSettings } from "../../probes/settings.ts";
import { UserError } from "../../probes/util/errors.ts";
import type { Paths } from "./paths.ts";
import type { SettingsFile } from "./settings-schema.ts";
import { readSettingsText } from "./settings-text.ts";

export type Settings = Omit<SettingsFile, keyof ProbeSettings> &
  ProbeSettings & {
    /** The file that they came from, if there is one. */
    file: string | null;
  };

async function check(source: string, file: string): Promise<SettingsFile> {
  // Most users have no settings, and should not wait for the validator to load.
  const [{ parseEditedJson }, { settingsSchema }] = await Promise.all([
    import("./json-file.ts"),
    import("./settings-schema.ts"),
  ]);
  const { data, error } = settingsSchema.safeParse(parseEditedJson(source, file));
  if (data) return data;
  const [issue] = error.issues;
  const where = issue?.path.length ? `"${issue.path.join(".")}" in ${file}` : file;
  throw new UserError(`${where} is not valid (${issue?.message}); fix it or take it out.`);
}

function withKeys<Value>(table: Record<string, Value> = {}, rename: (key: string) => string): Record<string, Value> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [rename(key), value]));
}

export async function loadSettings(paths: Paths): Promise<Settings> {
  const source = await readSettingsText(paths.settings);
  const defaults = { ...DEFAULT_PROBE_SETTINGS, clientFolder: paths.folders(claudeCode)[0] };
  if (source.trim() === "") return { ...defaults, file: null };
  const given = await check(source, paths.settings);
  const folder = (path: string): string =>
    resolve(
      dirname(paths.settings),
      path.replace(/^~(?=\/|$)/, () => paths.home),
    );
  return {
    ...defaults,
    ...given,
    file: paths.settings,
    watch: given.watch?.map(folder),
    projects: withKeys(given.projects, folder),
    prices: withKeys(given.prices, (model) => canonicalModel(model) ?? model),
    agentBurst: { ...DEFAULT_PROBE_SETTINGS.agentBurst, ...given.agentBurst },
  };
}
