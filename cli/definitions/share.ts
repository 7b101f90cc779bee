import { type Command, Option } from "commander";
import { KINDS } from "../../probes/finding.ts";
import { duration, wholeNumber } from "../option-parsers.ts";
import { define } from "./define.ts";

export function addSharing(program: Command): void {
  program.commandsGroup("See and share:");
  define(program, "open", "open the dashboard in a browser", "open", "open last", "open --print")
    .argument("[session]", 'go to this session: an id, the start of one, or "last"')
    .option("--print", "only print the address, which works once")
    .action(async (session, options) => (await import("../commands/open.ts")).open(session, options));
  define(program, "notify", "send a test alert to the desktop, each webhook and the OTLP export", "notify --test")
    .requiredOption("--test", "send it now, whatever is muted")
    .option("--no-desktop", "leave the desktop out")
    .option("--json", "print JSON")
    .action(async (options) => (await import("../commands/notify.ts")).notify(options));
  define(
    program,
    "mute",
    "hold back desktop, chat and webhook notifications for a while; alerts are still stored",
    "mute --session last --for 2h",
    "mute --project shop --kind agent-burst --for 1d",
  )
    .option("--session <id>", 'a session id, the start of one, or "last"')
    .option("--project <name>", "a project's folder, or its last name")
    .addOption(new Option("--kind <kind>", "a kind of finding").choices(KINDS))
    .addOption(new Option("--for <time>", "how long, such as 30m or 7d").argParser(duration).default(3_600_000, "1h"))
    .option("--json", "print JSON")
    .action(async (options) => (await import("../commands/mute.ts")).mute(options));
  define(program, "unmute", "end a mute early", "unmute 3", "unmute --all")
    .argument("[number]", 'the mute\'s number in "swapwatch status"', wholeNumber())
    .option("--all", "end every mute")
    .action(async (id, options) => (await import("../commands/mute.ts")).unmute(id, options));
}
