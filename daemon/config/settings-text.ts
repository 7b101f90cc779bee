import { existsSync, lstatSync } from "node:fs";
import { readTextIfPresent } from "../files/text.ts";
import { type Links, refuseBrokenLink } from "./broken-link.ts";

const links: Links = {
  exists: async (path) => existsSync(path),
  async isLink(path) {
    try {
      return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
    } catch {
      return false;
    }
  },
};

/** Empty when the user has no settings. */
export async function readSettingsText(file: string): Promise<string> {
  const source = readTextIfPresent(file);
  if (source === undefined) await refuseBrokenLink(file, links);
  return source ?? "";
}
