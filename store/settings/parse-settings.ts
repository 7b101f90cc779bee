/** The text of a settings file as settings. Every process comes here, so it needs no Node. */

import { canonicalModel } from "../../probes/clients/models.ts";
import type { GuardSettings } from "../../probes/guard/rule.ts";
import { NO_SCOPE } from "../../probes/guard/scope.ts";
import { DEFAULT_PROBE_SETTINGS } from "../../probes/settings.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { object } from "../../probes/util/json.ts";
import { parentOf, resolvePath } from "../../probes/util/paths.ts";
import type { SettingsFile } from "./settings-schema.ts";

export interface Settings extends Omit<SettingsFile, keyof GuardSettings>, GuardSettings {
  /** The file that they came from, if there is one. */
  file: string | null;
  /** What is wrong with the file, and the fix, in one sentence. */
  fault?: string;
  /** They are those from before the fault. */
  isLastGood?: boolean;
}

/** With the keys that the guard reads, as they may be misspelt or misplaced. */
const GUARD_KEY = /^(guards?|ef+ect.?rules?|protect.*|exempt.*|agent.?budgets?|allowed.*)$/i;

export const DEFAULT_SETTINGS: Settings = { ...DEFAULT_PROBE_SETTINGS, guard: NO_SCOPE, file: null };

export function withoutSettings(error: unknown): Settings {
  return { ...DEFAULT_SETTINGS, fault: reasonOf(error), guardFault: reasonOf(error) };
}

function withKeys<Value>(table: Record<string, Value> = {}, rename: (key: string) => string): Record<string, Value> {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [rename(key), value]));
}

export function completeSettings(given: SettingsFile, file: string, home: string): Settings {
  const absolute = (path: string): string =>
    resolvePath(
      parentOf(file),
      path.replace(/^~(?=\/|$)/, () => home),
    );
  const { protectedPaths = [], exempt = [] } = given.guard ?? {};
  return {
    ...DEFAULT_SETTINGS,
    ...given,
    file,
    watch: given.watch?.map(absolute),
    projects: withKeys(given.projects, absolute),
    prices: withKeys(given.prices, (model) => canonicalModel(model) ?? model),
    agentBurst: { ...DEFAULT_SETTINGS.agentBurst, ...given.agentBurst },
    guard: {
      ...NO_SCOPE,
      ...given.guard,
      protectedPaths: protectedPaths.map(absolute),
      exempt: exempt.map(({ command, path }) => ({ command, path: path && absolute(path) })),
    },
  };
}

export interface CheckedSettings extends Pick<Settings, "fault" | "guardFault"> {
  /** Without the keys that are faulty. */
  given: SettingsFile;
}

/** Throws for text that is no JSON. */
export async function checkSettings(source: string, file: string): Promise<CheckedSettings> {
  // Most users have no settings, and should not wait for the validator to load.
  const [{ parseEditedJson }, { settingsSchema }] = await Promise.all([
    import("./json-file.ts"),
    import("./settings-schema.ts"),
  ]);
  const value = parseEditedJson(source, file);
  const { data, error } = settingsSchema.safeParse(value);
  if (data) return { given: data };
  const faults = error.issues.map((issue) => {
    const where = issue.path.length > 0 ? `"${issue.path.join(".")}" in ${file}` : file;
    const keys = issue.code === "unrecognized_keys" && issue.path.length === 0 ? issue.keys : issue.path.slice(0, 1);
    return { keys: keys.map(String), words: `${where} is not valid (${issue.message}); fix it or take it out.` };
  });
  const faulty = new Set(faults.flatMap(({ keys }) => keys));
  const sound = Object.entries(object(value)).filter(([key]) => !faulty.has(key));
  return {
    given: settingsSchema.parse(Object.fromEntries(sound)),
    fault: faults[0]?.words,
    guardFault: faults.find(({ keys }) => keys.length === 0 || keys.some((key) => GUARD_KEY.test(key)))?.words,
  };
}
