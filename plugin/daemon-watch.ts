/** Notices a daemon that has died or hangs. One that was stopped, or never started, is no trouble. */

import { ALIVE_EVERY_MS, ALIVE_FILE } from "../store/alive-file.ts";
import type { Host } from "./host.ts";
import type { Setup } from "./start.ts";

const SILENT_AFTER_MS = 3 * ALIVE_EVERY_MS;

export class DaemonWatch {
  trouble?: string;
  private lookedAt = Date.now();
  private awakeSince = -Infinity;
  private hasLooked = false;

  constructor(private readonly setup: Setup) {}

  async look(host: Host): Promise<void> {
    const now = Date.now();
    if (this.hasLooked && now - this.lookedAt < ALIVE_EVERY_MS / 2) return;
    // When the machine has slept, the daemon has too.
    if (now - this.lookedAt > SILENT_AFTER_MS) this.awakeSince = now;
    [this.lookedAt, this.hasLooked] = [now, true];
    const { deadlines, state } = this.setup;
    const touchedAt = await deadlines.forDisk(host.modifiedAt(`${state}/${ALIVE_FILE}`)).catch(() => now);
    if (now - touchedAt < SILENT_AFTER_MS) this.trouble = undefined;
    else if (now - this.awakeSince >= SILENT_AFTER_MS) this.trouble = "the daemon has died or hangs";
  }
}
