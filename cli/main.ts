import { CommanderError } from "commander";
import { codeOf, reasonOf, UserError } from "../probes/util/errors.ts";
import { sanitize } from "../probes/util/text.ts";
import { buildProgram } from "./program.ts";

function explain(message: string, exitCode: number): void {
  process.stderr.write(`swapwatch: ${message.split("\n").map(sanitize).join("\n")}\n`);
  process.exitCode = exitCode;
}

export async function main(args: string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no error. The daemon outlives its terminal, and handles it itself.
  process.stdout.on("error", (error) => {
    if (process.stdout.listenerCount("error") > 1) return;
    if (codeOf(error) !== "EPIPE") explain(`Cannot write the output (${reasonOf(error)}); send it somewhere else.`, 2);
    process.exit();
  });
  process.stderr.on("error", () => {});

  try {
    const program = await buildProgram(args);
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else if (error instanceof UserError) explain(error.message, error.exitCode);
    else if (error instanceof Error && "syscall" in error && error.syscall === "uv_cwd")
      explain("The current folder no longer exists; change to another.", 2);
    else throw error;
  }
}
