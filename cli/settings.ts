import { wordSettingsFault } from "../daemon/config/last-good.ts";
import type { Settings } from "../daemon/config/parse-settings.ts";
import { findPaths } from "../daemon/config/paths.ts";
import { usableSettings } from "../daemon/config/settings.ts";
import { note } from "./output.ts";

/** A command says so when it goes on with the last good ones. */
export async function loadSettings(): Promise<Settings> {
  const settings = await usableSettings(findPaths());
  if (settings.fault) note(`swapwatch: ${wordSettingsFault(settings)}`);
  return settings;
}
