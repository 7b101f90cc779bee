import { existsSync } from "node:fs";
import type { Command } from "commander";
import { sessionTitle } from "../../notifier/format.ts";
import { localPlace } from "../../plugin/hook/local-place.ts";
import { CLIENTS } from "../../probes/clients/list.ts";
import { shellCommand } from "../../probes/commands/quote.ts";
import { hasMachineBudget, limitsAgents } from "../../probes/guard/agents.ts";
import { explainCommand } from "../../probes/guard/explain.ts";
import { GUARD_NAMES } from "../../probes/guard/list.ts";
import type { ReplayedQuestion } from "../../probes/guard/replay.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { UserError } from "../../probes/util/errors.ts";
import { plural, sanitize } from "../../probes/util/text.ts";
import { findPaths, transcriptRoots } from "../../store/paths.ts";
import { examples, guardOption, noAgentLimit } from "../options.ts";
import { paint, printJson, printLines, progressLine } from "../output.ts";
import { dateTime, wordProgress } from "../render/format.ts";
import { explanationLines } from "../render/guard-explanation.ts";
import { section, table } from "../render/table.ts";
import { findInputs } from "../scan/find-inputs.ts";
import { replayFiles } from "../scan/replay-files.ts";
import { loadSettings } from "../settings.ts";

function questionLines(questions: readonly ReplayedQuestion[]): string[] {
  return [...groupBy(questions, (it) => it.sessionId)].flatMap(([id, own]) =>
    section(
      sanitize(sessionTitle(own[0]?.project ?? null, id)),
      table(
        null,
        own.map(({ at, rule, reason }) => [dateTime(at), rule, reason]),
      ),
    ),
  );
}

async function guardReplay(given: string[], options: { guard?: string[]; json?: boolean }): Promise<void> {
  const paths = findPaths();
  const usual = [
    ...transcriptRoots(
      paths,
      CLIENTS.filter((client) => client.canReplay),
    ),
    paths.journals,
  ];
  const inputs = findInputs(given.length > 0 ? given : usual.filter((path) => existsSync(path)));
  const settings = await loadSettings();
  if (options.guard?.includes("agents") && !limitsAgents(settings)) throw new UserError(noAgentLimit(paths));
  // A question about a switch names no call, so it is listed only when asked for.
  const rules = GUARD_NAMES.filter(
    (rule) => options.guard?.includes(rule) ?? (rule === "agents" ? limitsAgents(settings) : rule !== "switch"),
  );
  const progress = progressLine();
  const show = (done: number): void => progress.update(wordProgress("Replaying", done, inputs.files.length, "file"));
  const replay = await replayFiles(inputs, { guards: rules, settings, home: paths.home }, show).finally(progress.clear);
  const { sessions, calls, questions, unread, untraced } = replay;
  if (sessions === 0)
    throw new UserError(
      `Found no Claude Code sessions in ${given.join(", ") || usual[0]}; give a folder of transcripts.`,
    );
  if (options.json) return printJson({ rules, ...replay });

  const byRule = rules.map((rule) => `${questions.filter((it) => it.rule === rule).length} by ${rule}`).join(", ");
  const caveats = [
    rules.includes("agents") &&
      hasMachineBudget(settings) &&
      "The machine's budget is left out: sessions are replayed one at a time.",
    unread.length > 0 && `${plural(unread.length, "file")} could not be read in full; --json lists them.`,
    untraced.length > 0 &&
      `In ${plural(untraced.length, "session")}, withdrawn calls left no trace, so a repeat of one cannot show here.`,
  ].filter((line) => line !== false);
  printLines([
    `Over ${plural(calls, "call")} in ${plural(sessions, "session")}, the guard would have asked ${plural(questions.length, "question")}: ${byRule}.`,
    ...caveats.map((line) => paint("yellow", line)),
    ...questionLines(questions),
  ]);
}

/** One argument is a command line. Several are one command's words. */
async function guardExplain(words: string[], options: { json?: boolean }): Promise<void> {
  const command = words.length === 1 ? (words[0] ?? "") : shellCommand(words);
  if (command.trim() === "") throw new UserError("The command is empty; give one in quotes.");
  const { effectRules: rules, guard: scope } = await loadSettings();
  const place = localPlace(process.cwd());
  const explanation = await explainCommand(command, { rules, scope, place });
  if (options.json) printJson(explanation);
  else printLines(explanationLines(explanation));
}

export function define(command: Command): void {
  command.addHelpText("after", examples("guard replay", "guard explain 'rm -rf dist'"));
  command
    .command("explain")
    .description("say what the destructive guard would make of a command in this folder, without running it")
    .argument("<command...>", "a command line in quotes, or a command's words after --")
    .option("--json", "print JSON")
    .addHelpText("after", examples("guard explain 'cd api && rm -rf dist'", "guard explain -- git push --force"))
    .action(guardExplain);
  command
    .command("replay")
    .description("list what the guard would have asked in past sessions")
    .argument("[path...]", "transcripts, journals or folders of them (default: Claude Code's own)")
    .addOption(guardOption("only this rule"))
    .option("--json", "print JSON")
    .addHelpText("after", examples("guard replay", "guard replay --guard destructive ~/.claude/projects"))
    .action(guardReplay);
}
