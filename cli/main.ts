#!/usr/bin/env node
import { CommanderError } from "commander";
import { plain } from "../probes/text.ts";
import { codeOf, UserError } from "../probes/user-error.ts";
import { buildProgram } from "./program.ts";

// A reader that has seen enough, such as `head`, is no error. The daemon outlives its terminal, and handles it itself.
process.stdout.on("error", (error) => {
  if (process.stdout.listenerCount("error") > 1) return;
  if (codeOf(error) === "EPIPE") process.exit();
  throw error;
});
process.stderr.on("error", () => {});

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (error instanceof UserError) {
    process.stderr.write(`swapwatch: ${error.message.split("\n").map(plain).join("\n")}\n`);
    process.exitCode = error.exitCode;
  } else throw error;
}
