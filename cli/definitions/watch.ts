import type { Command } from "commander";
import { repeated, wholeNumber } from "../option-parsers.ts";
import { define } from "./define.ts";

export function addWatching(program: Command): void {
  program.commandsGroup("Watch:");
  define(
    program,
    "start",
    "run the daemon in the foreground: alerts on stdout, logs on stderr",
    "start",
    "start --watch ~/runs --no-desktop --json",
  )
    .option("--watch <dir>", "watch this folder too (repeatable)", repeated)
    .option("--port <n>", "listen on this port; 0 picks a free one", wholeNumber(65535))
    .option("--no-desktop", "show no desktop notifications")
    .option("--json", "print each alert as a line of JSON")
    .action(async (options) => (await import("../commands/start.ts")).start(options));
  define(program, "tail", "follow the running daemon's alerts", "tail", "tail --since 0 --json")
    .option("--since <seq>", "first print the stored alerts after this number", wholeNumber())
    .option("--json", "print each alert as a line of JSON")
    .action(async (options) => (await import("../commands/tail.ts")).tail(options));
  define(program, "status", "show the daemon, live sessions and their models, backlog and sinks", "status")
    .option("--json", "print JSON")
    .action(async (options) => (await import("../commands/status.ts")).status(options));
  define(program, "demo", "replay a recorded incident through the real pipeline, in a temporary folder", "demo")
    .option("--no-desktop", "show no desktop notification")
    .option("--json", "print each alert as a line of JSON")
    .action(async (options) => (await import("../commands/demo.ts")).demo(options));
}
