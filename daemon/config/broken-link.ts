/** The plugin uses this too, so it needs no Node. */

import { UserError } from "../../probes/util/errors.ts";
import { ancestorsOf } from "../../probes/util/paths.ts";

export interface Links {
  /** False for a broken link. */
  exists(path: string): Promise<boolean>;
  isLink(path: string): Promise<boolean>;
}

/** A settings file behind a broken link seems to be missing, and the defaults would drop the user's rules and sinks. */
export async function refuseBrokenLink(file: string, links: Links): Promise<void> {
  for (const path of ancestorsOf(file)) {
    if (await links.exists(path)) return;
    if (await links.isLink(path)) throw new UserError(`${path} is a broken link; restore its target, or delete it.`);
  }
}
