/**
 * The settings in force. A failed save or a slip must lift no rule and drop no sink, so whichever process reads a good
 * file keeps a copy in the state folder, and all of them go on with that while the file is faulty. It needs no Node.
 */

import { isObject, object, parseJson } from "../../probes/util/json.ts";
import { ancestorsOf } from "../../probes/util/paths.ts";
import {
  type CheckedSettings,
  checkSettings,
  completeSettings,
  DEFAULT_SETTINGS,
  type Settings,
  withoutSettings,
} from "./parse-settings.ts";
import type { SettingsFile } from "./settings-schema.ts";

export interface SettingsDisk {
  /** False for a broken link. */
  exists(path: string): Promise<boolean>;
  isLink(path: string): Promise<boolean>;
  /** Undefined when there is no such file. */
  readIfPresent(path: string): Promise<string | undefined>;
  /** In one step, and for the user alone to read. */
  replace(path: string, content: string): Promise<void>;
}

export interface SettingsPlaces {
  settings: string;
  state: string;
  home: string;
}

interface Copy {
  file: string;
  source: string;
  given: SettingsFile;
}

export function wordSettingsFault({ fault, isLastGood }: Settings): string | undefined {
  return (
    fault &&
    `${fault} ${isLastGood ? "The last good settings stay in force." : "Until then your own rules may be off."}`
  );
}

export class SettingsReader {
  private readonly copyPath: string;
  /** For a process that lives on, and cannot write the state folder. */
  private kept?: Copy;

  constructor(private readonly places: SettingsPlaces) {
    this.copyPath = `${places.state}/last-good-settings.json`;
  }

  /** Never rejects. `trustsCopy`: a file that was checked before is not checked again, as a hook has no time for it. */
  async read(disk: SettingsDisk, trustsCopy = false): Promise<Settings> {
    const { settings: file, home } = this.places;
    const stored = await this.readCopy(disk);
    const copy = stored ?? this.kept;
    const settings = await this.readFile(disk, stored, trustsCopy).catch(withoutSettings);
    if (!settings.fault || !copy) return settings;
    return { ...completeSettings(copy.given, file, home), fault: settings.fault, isLastGood: true };
  }

  private async readFile(disk: SettingsDisk, stored: Copy | undefined, trustsCopy: boolean): Promise<Settings> {
    const { settings: file, home } = this.places;
    const source = await disk.readIfPresent(file);
    if (source === undefined) {
      await refuseBrokenLink(file, disk);
      await this.keep(disk, stored, undefined);
      return DEFAULT_SETTINGS;
    }
    if (source.trim() === "") {
      if (!(stored ?? this.kept)) return DEFAULT_SETTINGS;
      throw new Error(`${file} is empty; restore it, or delete it to use the defaults.`);
    }
    const checked = trustsCopy ? stored : this.kept;
    const { given, ...faults }: CheckedSettings =
      source === checked?.source ? { given: checked.given } : await checkSettings(source, file);
    if (!faults.fault) await this.keep(disk, stored, { file, source, given });
    return { ...completeSettings(given, file, home), ...faults };
  }

  private async readCopy(disk: SettingsDisk): Promise<Copy | undefined> {
    const { file, source, given } = object(parseJson(await disk.readIfPresent(this.copyPath).catch(() => "")));
    return file === this.places.settings && typeof source === "string" && isObject(given)
      ? { file, source, given }
      : undefined;
  }

  private async keep(disk: SettingsDisk, stored: Copy | undefined, copy: Copy | undefined): Promise<void> {
    this.kept = copy;
    const content = JSON.stringify(copy ?? {});
    // A state folder that cannot be written shows where the journals or the store are.
    if (content !== JSON.stringify(stored ?? {})) await disk.replace(this.copyPath, content).catch(() => {});
  }
}

/** A file behind a broken link only seems to have been deleted. */
async function refuseBrokenLink(file: string, disk: SettingsDisk): Promise<void> {
  for (const path of ancestorsOf(file)) {
    if (await disk.exists(path)) return;
    if (await disk.isLink(path)) throw new Error(`${path} is a broken link; restore its target, or delete it.`);
  }
}
