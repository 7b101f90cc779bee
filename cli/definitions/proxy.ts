import { type Command, Option } from "commander";
import { wholeNumber } from "../option-parsers.ts";
import { define } from "./define.ts";

export function addProxy(program: Command): void {
  program.commandsGroup("See the wire:");
  define(
    program,
    "proxy",
    "forward API traffic unchanged, and journal which model answered",
    "proxy",
    "proxy --upstream https://gateway.example.com --port 8080",
  )
    .option("--upstream <url>", "forward everything here (default: each vendor's API)")
    .option("--codex-upstream <url>", "forward Codex's requests here instead")
    .option("--port <n>", "listen on this port; 0 picks a free one (default: 7928)", wholeNumber(65535))
    .action(async (options) => (await import("../commands/proxy.ts")).proxy(options));
  define(
    program,
    "run",
    "run one client behind a private proxy, and say who answered",
    'run -- claude -p "Grade this essay"',
    'run --journal wire.jsonl -- codex exec "Grade this essay"',
    "run --client codex -- ./my-wrapper exec hello",
  )
    .usage("[options] -- <command...>")
    .argument("[command...]", "claude or codex, with its arguments")
    .option("--journal <file>", "append the evidence to this file, for scan")
    .option("--upstream <url>", "forward here (default: the base URL that the client would use)")
    .addOption(
      new Option("--client <name>", "the client that a wrapper passes its arguments to").choices(["claude", "codex"]),
    )
    .showHelpAfterError('Put "--" before the command, as in "swapwatch run -- claude -p hello".')
    .addHelpText("after", "\nExits as the command does.")
    .action(async (command, options) => (await import("../commands/run.ts")).run(command, options));
}
