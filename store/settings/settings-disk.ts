import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { readTextIfPresent } from "../files/text.ts";
import type { SettingsDisk } from "./last-good.ts";

export const NODE_DISK: SettingsDisk = {
  exists: async (path) => existsSync(path),
  async isLink(path) {
    try {
      return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
    } catch {
      return false;
    }
  },
  readIfPresent: async (path) => readTextIfPresent(path),
  async replace(path, content) {
    // Loaded here, as every hook would wait for it.
    const { writeAtomically } = await import("../files/write-atomically.ts");
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeAtomically(path, content);
  },
};
