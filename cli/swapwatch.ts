#!/usr/bin/env node
/** The program. It runs main.ts from a bundle, and keeps each command's compiled code beside that, where it may write. */

import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { loadCompiled } from "../daemon/files/load-compiled.ts";
import { commandIn } from "./command-list.ts";
import type * as Main from "./main.ts";

const args = process.argv.slice(2);
const cache = join(__dirname, `${commandIn(args) ?? "help"}.cache`);
const { exports: program, saveCache } = loadCompiled<typeof Main>(join(__dirname, "main.cjs"), cache, require);

process.on("exit", () => {
  try {
    accessSync(__dirname, constants.W_OK);
    saveCache?.();
  } catch {
    // The next start is only slower.
  }
});

/** With nothing left to wait for, Node would exit 0, which passes an audit. 13 is its own code for this. */
function failUnfinished(): void {
  process.stderr.write("swapwatch: The command ended before it had finished. This is a bug; please report it.\n");
  process.exit(13);
}

process.on("beforeExit", failUnfinished);
void program.main(args).then(() => process.off("beforeExit", failUnfinished));
