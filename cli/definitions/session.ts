import { type Command, Option } from "commander";
import { GUARD_RULES } from "../../probes/guard/question.ts";
import { listOf } from "../option-parsers.ts";
import { define } from "./define.ts";

function guardOption(description: string): Option {
  const parse = listOf(GUARD_RULES);
  return new Option("--guard <rule>", `${description}: ${GUARD_RULES.join(" or ")} (repeatable)`).argParser(
    (text, earlier: string[] | false | undefined) => parse(text, earlier || []),
  );
}

export function addSession(program: Command): void {
  program.commandsGroup("Inside the session:");
  define(
    program,
    "install",
    "add the hooks and the status line segment to Claude Code, and start the service",
    "install",
    "install --yes --guard repeats",
  )
    .option("--yes", "do not ask first")
    .option("--no-service", "leave the service out")
    .addOption(guardOption("ask the operator before such calls"))
    .option("--no-guard", "turn an installed guard off")
    .option("--pause-on-flag", "set switchModelsOnFlag to false, so that a flagged session pauses")
    .action(async (options) => (await import("../commands/install.ts")).install(options));
  define(program, "uninstall", "take out what install added; the store stays", "uninstall")
    .option("--yes", "do not ask first")
    .action(async (options) => (await import("../commands/uninstall.ts")).uninstall(options));
  define(program, "doctor", "check the set-up, and say how to mend what is wrong", "doctor")
    .option("--json", "print JSON")
    .addHelpText("after", "\nExits 1 when a check fails.")
    .action(async (options) => (await import("../commands/doctor.ts")).doctor(options));
  define(program, "handover", "print a prompt that starts a fresh session from the files on disk", "handover last")
    .argument("<session>", 'a session id, the start of one, or "last"')
    .action(async (session) => (await import("../commands/handover.ts")).handover(session));
  define(
    define(program, "guard", "try the guard's rules before you install them", "guard replay"),
    "replay",
    "list what the guard would have asked in past sessions",
    "guard replay",
    "guard replay --guard destructive ~/.claude/projects",
  )
    .argument("[path...]", "transcripts, journals or folders of them (default: Claude Code's own)")
    .addOption(guardOption("only this rule"))
    .option("--json", "print JSON")
    .action(async (paths, options) => (await import("../commands/guard-replay.ts")).guardReplay(paths, options));
  define(
    program,
    "statusline",
    "print the status line segment; Claude Code runs it",
    "statusline --after ~/bin/my-status-line",
  )
    .option("--state <dir>", "the state folder")
    .option("--after <command>", "run this status line command too, and print its output first")
    .action(async (options) => (await import("../commands/statusline.ts")).statusline(options));
}
