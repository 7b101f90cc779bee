#!/usr/bin/env node
/** The program. It only loads main.ts, as Node keeps the compiled code of what is loaded after it was asked to. */

import module from "node:module";
import type * as Main from "./main.ts";

// Node 20 has no such cache.
(module as { enableCompileCache?(): void }).enableCompileCache?.();
const program: typeof Main = require("./main.cjs");

/** With nothing left to wait for, Node would exit 0, which passes an audit. 13 is its own code for this. */
function failUnfinished(): void {
  process.stderr.write("swapwatch: The command ended before it had finished. This is a bug; please report it.\n");
  process.exit(13);
}

process.on("beforeExit", failUnfinished);
void program.main(process.argv.slice(2)).then(() => process.off("beforeExit", failUnfinished));
