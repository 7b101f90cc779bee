/** The settings, as last read. No event tells of a change, so the plugin looks again now and then. */

import { type SettingsDisk, SettingsReader, wordSettingsFault } from "../store/settings/last-good.ts";
import { DEFAULT_SETTINGS, type Settings } from "../store/settings/parse-settings.ts";
import { replaceFile } from "./atomic-files.ts";
import type { Host } from "./host.ts";
import type { Setup } from "./start.ts";

export class LiveSettings {
  current: Settings = DEFAULT_SETTINGS;
  private readonly reader: SettingsReader;

  constructor(private readonly setup: Setup) {
    this.reader = new SettingsReader(setup);
  }

  /** Never rejects. */
  async refresh(host: Host): Promise<void> {
    const { deadlines } = this.setup;
    const disk: SettingsDisk = {
      exists: (path) => deadlines.forDisk(host.exists(path)),
      isLink: (path) => deadlines.forDisk(host.isLink(path)),
      readIfPresent: async (path) => ((await disk.exists(path)) ? deadlines.forDisk(host.read(path)) : undefined),
      replace: (path, content) => deadlines.forDisk(replaceFile(host, path, content)),
    };
    const settings = await this.reader.read(disk);
    if (JSON.stringify(settings) === JSON.stringify(this.current)) return;
    const fault = wordSettingsFault(settings);
    if (fault && fault !== wordSettingsFault(this.current)) host.log(fault);
    this.current = settings;
  }
}
