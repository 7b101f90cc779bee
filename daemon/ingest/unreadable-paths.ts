/** The watched folders and files that cannot be read, for as long as that lasts. */

import { accessSync, constants, opendirSync, statSync } from "node:fs";
import type { Logger } from "pino";
import { codeOf, reasonOf } from "../../probes/util/errors.ts";

export interface UnreadablePath {
  path: string;
  reason: string;
}

/** Undefined when it can be read, or is gone. */
function whyUnreadable(path: string): string | undefined {
  try {
    if (statSync(path).isDirectory()) opendirSync(path).closeSync();
    else accessSync(path, constants.R_OK);
    return undefined;
  } catch (error) {
    return codeOf(error) === "ENOENT" ? undefined : reasonOf(error);
  }
}

export class UnreadablePaths {
  private readonly reasons = new Map<string, string>();

  constructor(private readonly log: Logger) {}

  get list(): UnreadablePath[] {
    return [...this.reasons].map(([path, reason]) => ({ path, reason }));
  }

  /** Lists the path if it cannot be read, and returns whether that is so. */
  check(path: string): boolean {
    const reason = whyUnreadable(path);
    if (reason === undefined) return false;
    if (!this.reasons.has(path)) this.log.warn(`Cannot read ${path} (${reason}); make it readable to have it watched.`);
    this.reasons.set(path, reason);
    return true;
  }

  /** Takes those that can be read again, or are gone, off the list. */
  takeMended(): string[] {
    const mended = [...this.reasons.keys()].filter((path) => !this.check(path));
    for (const path of mended) this.reasons.delete(path);
    return mended;
  }
}
