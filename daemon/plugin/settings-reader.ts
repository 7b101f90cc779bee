/** The settings, as last read. No event tells of a change, so the plugin asks for another look now and then. */

import { isObject, parseJson } from "../../probes/util/json.ts";
import { refuseBrokenLink } from "../config/broken-link.ts";
import { type GuardSettings, readGuardSettings } from "../config/guard-settings.ts";
import { readSessionSettings, type SessionSettings } from "../config/session-settings.ts";
import type { Faults } from "./faults.ts";
import type { Host } from "./host.ts";
import type { Setup } from "./start.ts";

export class SettingsReader {
  /** From the last file that could be used. */
  session: SessionSettings;
  /** From the file as it is, with its fault. */
  guard: GuardSettings;
  private source: string | undefined = "";

  constructor(
    private readonly setup: Setup,
    private readonly faults: Faults,
  ) {
    this.session = readSessionSettings({}, setup.home);
    this.guard = readGuardSettings("", setup.settings, setup.home);
  }

  /** Never rejects. */
  async refresh(host: Host): Promise<void> {
    const { settings: file, home, deadlines } = this.setup;
    const read = async (): Promise<string> => {
      if (await host.exists(file)) return host.read(file);
      await refuseBrokenLink(file, host);
      return "";
    };
    const task = `read ${file}, and keeps the settings that it had`;
    const source = await this.faults.attempt(host, task, () => deadlines.forDisk(read()));
    if (source === this.source) return;
    this.source = source;
    this.guard = readGuardSettings(source, file, home);
    if (source === undefined) return;
    const given = source.trim() === "" ? {} : parseJson(source.trim());
    if (isObject(given)) this.session = readSessionSettings(given, home);
    else this.faults.say(host, task, new Error("it is not a JSON object in UTF-8"));
  }
}
