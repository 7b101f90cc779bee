import { findPaths } from "../store/paths.ts";
import { wordSettingsFault } from "../store/settings/last-good.ts";
import type { Settings } from "../store/settings/parse-settings.ts";
import { usableSettings } from "../store/settings/settings.ts";
import { note } from "./output.ts";

/** A command says so when it goes on with the last good ones. */
export async function loadSettings(): Promise<Settings> {
  const settings = await usableSettings(findPaths());
  if (settings.fault) note(`swapwatch: ${wordSettingsFault(settings)}`);
  return settings;
}
