import { Command } from "commander";
import { VERSION } from "../probes/version.ts";
import { COMMANDS, commandIn, nameOf } from "./command-list.ts";

export async function buildProgram(args: readonly string[]): Promise<Command> {
  const program = new Command("swapwatch")
    .description(
      "Tells you when Claude Code, Codex or Copilot CLI changes model under you, and what ran twice because of it.",
    )
    .version(VERSION)
    .exitOverride();
  const wanted = commandIn(args);
  for (const [group, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(group);
    for (const [synopsis, description] of Object.entries(commands)) {
      const name = nameOf(synopsis);
      const command = program.command(name === wanted ? name : synopsis).description(description);
      if (name === wanted) (await import(`./commands/${name}.ts`)).define(command);
    }
  }
  return program;
}
