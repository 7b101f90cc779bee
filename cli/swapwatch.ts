#!/usr/bin/env node
/** The program. It runs main.ts from a bundle, and keeps each command's compiled code beside that, where it may write. */

import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { loadCompiled } from "../daemon/files/load-compiled.ts";
import { commandIn } from "./command-list.ts";
import type * as Main from "./main.ts";

const args = process.argv.slice(2);
const folder = import.meta.dirname;
const cache = join(folder, `${commandIn(args) ?? "help"}.cache`);
const { exports, saveCache } = loadCompiled<typeof Main>(join(folder, "main.cjs"), cache, require);

process.on("exit", () => {
  try {
    accessSync(folder, constants.W_OK);
    saveCache?.();
  } catch {
    // The next start is only slower.
  }
});
await exports.main(args);
