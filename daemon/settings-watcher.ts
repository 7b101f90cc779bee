import { existsSync } from "node:fs";
import type { Logger } from "pino";
import { reasonOf } from "../probes/util/errors.ts";
import { isStoreError } from "../store/sql/store.ts";
import { watchSettled } from "./watch-settled.ts";

const CHECK_MS = 500;

/** Applies the settings file again whenever it changes. */
export class SettingsWatcher {
  /** Why the file is not in force, when it is not. */
  trouble: string | null = null;
  readonly stop: () => Promise<void>;

  constructor(
    file: string,
    apply: () => Promise<void>,
    private readonly log: Logger,
  ) {
    const reload = async (): Promise<boolean> => {
      try {
        await apply();
        this.report(null);
        return true;
      } catch (error) {
        this.report(reasonOf(error));
        // Deleting a broken link changes no signature, so a missing file is tried again.
        return existsSync(file) && !isStoreError(error);
      }
    };
    // With no signature to compare, it reloads once: the file may have changed while the daemon started.
    this.stop = watchSettled(file, undefined, CHECK_MS, reload);
  }

  report(trouble: string | null): void {
    if (trouble === this.trouble) return;
    this.trouble = trouble;
    if (trouble) this.log.warn(`${trouble} The last good settings stay in force.`);
    else this.log.info("The settings are valid again.");
  }
}
