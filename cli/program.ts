/** Every command and flag. A command's code is loaded only when it runs. */

import { Command, Option } from "commander";
import { VERSION } from "../daemon/version.ts";
import { EFFECTS } from "../probes/facts.ts";
import { DIMENSIONS } from "../store/effects.ts";
import { fraction, listOf, moment, repeated, wholeNumber } from "./option-parsers.ts";

function define(program: Command, usage: string, description: string, ...examples: string[]): Command {
  const lines = examples.map((example) => `  swapwatch ${example}`).join("\n");
  return program
    .command(usage)
    .description(description)
    .addHelpText("after", `\nExample${examples.length > 1 ? "s" : ""}:\n${lines}`);
}

function csvOption(rows: string): Option {
  return new Option("--csv", `print CSV, ${rows}`).conflicts("json");
}

function addWatching(program: Command): void {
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
    .action(async (options) => (await import("./commands/start.ts")).start(options));
  define(program, "tail", "follow the running daemon's alerts", "tail", "tail --since 0 --json")
    .option("--since <seq>", "first print the stored alerts after this number", wholeNumber())
    .option("--json", "print each alert as a line of JSON")
    .action(async (options) => (await import("./commands/tail.ts")).tail(options));
  define(program, "status", "show the daemon, live sessions and their models, backlog and sinks", "status")
    .option("--json", "print JSON")
    .action(async (options) => (await import("./commands/status.ts")).status(options));
  define(program, "demo", "replay a recorded incident through the real pipeline, in a temporary folder", "demo")
    .option("--no-desktop", "show no desktop notification")
    .option("--json", "print each alert as a line of JSON")
    .action(async (options) => (await import("./commands/demo.ts")).demo(options));
}

function addQueries(program: Command): void {
  program.commandsGroup("Look back:");
  define(program, "sessions", "list stored sessions, latest first", "sessions --since 7d")
    .option("--since <when>", "only those active since an age (2h) or a date", moment)
    .option("--limit <n>", "at most this many (default: 30 in a table, all in JSON)", wholeNumber())
    .option("--json", "print JSON, with each session as scan reports it")
    .action(async (options) => (await import("./commands/sessions.ts")).sessions(options));
  define(
    program,
    "show",
    "tell one session's story: models, agents, what ran twice, cost, evidence",
    "show last",
    "show 60569bcc",
  )
    .argument("<session>", 'a session id, the start of one, or "last"')
    .option("--all", "shorten no list")
    .option("--json", "print JSON")
    .action(async (session, options) => (await import("./commands/show.ts")).show(session, options));
  define(
    program,
    "effects",
    "count or list the calls that ran",
    "effects --since 2h --group-by tool",
    "effects --session last --class outward,destructive --list",
  )
    .option("--session <id>", 'a session id, the start of one, or "last"')
    .option("--project <name>", "a project's folder, or its last name")
    .option("--since <when>", "from an age (2h) or a date", moment)
    .option("--until <when>", "before an age or a date", moment)
    .option("--class <classes>", `any of ${EFFECTS.join(", ")}, or agent for launches`, listOf([...EFFECTS, "agent"]))
    .option("--tool <tools>", "only these tools", listOf())
    .option("--group-by <fields>", `any of ${DIMENSIONS.join(", ")} (default: class)`, listOf(DIMENSIONS))
    .addOption(new Option("--list", "list the calls themselves").conflicts("groupBy"))
    .addOption(new Option("--denials", "count denials by tool and kind").conflicts(["list", "groupBy"]))
    .option("--json", "print JSON")
    .addOption(csvOption("with a header"))
    .action(async (options) => (await import("./commands/effects.ts")).effects(options));
  define(
    program,
    "sql",
    "run one read-only SQL query over the store's views",
    'sql "SELECT cause, count(*) FROM findings GROUP BY cause"',
  )
    .argument("<query>", "over sessions, findings, alerts, calls, agents, tokens, guard_log and problems")
    .option("--json", "print a JSON array of rows")
    .addOption(csvOption("with a header"))
    .action(async (query, options) => (await import("./commands/sql.ts")).sql(query, options));
  define(program, "prune", "delete stored sessions and journals; transcripts are never touched", "prune --before 90d")
    .requiredOption("--before <when>", "those last active before an age (90d) or a date", moment)
    .option("--dry-run", "only say what would go")
    .action(async (options) => (await import("./commands/prune.ts")).prune(options));
}

function addAudit(program: Command): void {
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
    .action(async (paths, options) => (await import("./commands/scan.ts")).scanCommand(paths, options));
}

export function buildProgram(): Command {
  const program = new Command("swapwatch")
    .description("Tells you when Claude Code or Codex changes model under you, and what ran twice because of it.")
    .version(VERSION)
    .exitOverride();
  addWatching(program);
  addQueries(program);
  addAudit(program);
  return program;
}
