import { type Command, Option } from "commander";

export function define(program: Command, usage: string, description: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `  swapwatch ${example}`).join("\n");
  return program
    .command(usage)
    .description(description)
    .addHelpText("after", `\nExample${examples.length > 1 ? "s" : ""}:\n${lines}`);
}

export function csvOption(rows: string): Option {
  return new Option("--csv", `print CSV, ${rows}`).conflicts("json");
}
