import { type Command, Option } from "commander";
import { fraction } from "../option-parsers.ts";
import { csvOption, define } from "./define.ts";

export function addAudit(program: Command): void {
  program.commandsGroup("Audit:");
  define(
    program,
    "scan",
    "audit finished runs: which model wrote each answer, and what went wrong",
    "scan ~/.claude/projects",
    "scan runs/ --expect claude-fable-5 --group-by 'case-(\\d+)'",
  )
    .argument("[path...]", "transcripts, saved output, journals or folders of them; - is standard input")
    .option("--expect <model>", "the model that the runs were meant to use")
    .option("--group-by <regex>", "tally runs by the first capture in each file's path")
    .option("--max-refusal-rate <rate>", "fail when a requested model's refusal rate is above this", fraction)
    .option("--manifest <file>", "write each file's SHA-256 here")
    .addOption(
      new Option("--verify <file>", "report files added, changed or gone since this manifest").conflicts([
        "manifest",
        "csv",
      ]),
    )
    .option("--all", "shorten no list")
    .option("--json", "print the report as JSON")
    .addOption(csvOption("with a row for each run"))
    .addHelpText(
      "after",
      "\nExits 0 when all is as requested, 1 on a warning or an exceeded limit,\n3 when something is unread or unverified, and 2 on wrong usage.",
    )
    .action(async (paths, options) => (await import("../commands/scan.ts")).scanCommand(paths, options));
}
