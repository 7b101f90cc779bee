import { appendFileSync, existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { JournalWriter } from "../../daemon/proxy/journal-writer.ts";
import { gapEntry } from "../../probes/journals/wire-exchange.ts";
import { codeOf, reasonOf, UserError } from "../../probes/util/errors.ts";
import { plural } from "../../probes/util/text.ts";
import { findPaths, journalPath, type Paths } from "../../store/paths.ts";
import { examples, fraction, wholeNumber } from "../options.ts";
import { note } from "../output.ts";
import { CLIENT_NAMES, type ClientName, readClientCommand } from "../run/arguments.ts";
import { exitLike, runChild, STOP_GRACE_MS } from "../run/child.ts";
import { countGuardStops } from "../run/guard-stops.ts";
import { startProxied } from "../run/proxied.ts";
import { Recap } from "../run/recap.ts";
import { DEFAULT_MIN_RUNS, RefusalLimit } from "../run/refusal-limit.ts";
import { journalOf, leaveOuterRun } from "../run/wrappers.ts";
import { loadSettings } from "../settings.ts";

interface RunOptions {
  journal?: string;
  upstream?: string;
  client?: ClientName;
  maxRefusalRate?: number;
  minRuns?: number;
}

/** The daemon gets the evidence too, on a machine where it has run. */
function journalFiles(paths: Paths, kept: string | undefined): ((session: string) => string)[] {
  const files = existsSync(paths.journals) ? [(session: string) => journalPath(paths.journals, session, "wire")] : [];
  if (kept === undefined) return files;
  try {
    appendFileSync(kept, "", { mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== "ENOSPC")
      throw new UserError(`Cannot write ${kept} (${reasonOf(error)}); give --journal a file in a writable folder.`);
  }
  return [...files, () => resolve(kept)];
}

/** With the shell's own exit codes. */
function reportNotStarted(program: string | undefined, error: unknown): undefined {
  note(`swapwatch: Cannot run ${program} (${reasonOf(error)}); check its name, its permissions and PATH.`);
  process.exitCode = codeOf(error) === "ENOENT" ? 127 : 126;
}

function limitOf({ maxRefusalRate, minRuns }: RunOptions): RefusalLimit | undefined {
  if (maxRefusalRate !== undefined) return new RefusalLimit(maxRefusalRate, minRuns ?? DEFAULT_MIN_RUNS);
  if (minRuns !== undefined) throw new UserError("--min-runs needs a limit; add one such as --max-refusal-rate 0.05.");
  return undefined;
}

async function run(command: string[], options: RunOptions): Promise<void> {
  if (!command[0]) throw new UserError('Give the command to run, as in "swapwatch run -- claude -p hello".');
  const outer = leaveOuterRun(process.env);
  const paths = findPaths();
  const settings = await loadSettings();
  const limit = limitOf(options);
  const recap = new Recap(settings, limit);
  const journals = (outer ? [() => journalOf(outer)] : journalFiles(paths, options.journal)).map(
    (fileOf) =>
      new JournalWriter(fileOf, (message) => (outer ? note(`swapwatch: ${message}`) : recap.addTrouble(message))),
  );
  const kept = outer || options.journal === undefined ? undefined : journals.at(-1);
  const [stop, startedAt] = [new AbortController(), Date.now()];
  const proxied = await startProxied(readClientCommand(command, options.client, process.env), {
    upstream: options.upstream,
    outer,
    rules: settings.effectRules,
    onEntry(entry) {
      for (const journal of journals) journal.add(entry);
      recap.addEntry(entry);
      if (limit?.exceeded) stop.abort();
    },
    onFailure: (origin, reason) => recap.addFailure(origin, reason),
  });
  // A harness that ignores the signal must not go on spending.
  const onStop = (): void => {
    note(`swapwatch: Stopping the command: ${limit?.exceeded}.`);
    void proxied.stopListening(STOP_GRACE_MS);
  };
  stop.signal.addEventListener("abort", onStop);

  const exit = await runChild(proxied.command, proxied.env, limit && stop.signal).catch((error) =>
    reportNotStarted(command[0], error),
  );
  stop.signal.removeEventListener("abort", onStop);
  await proxied.close();
  // A later scan must not take an earlier job's lines for this one's.
  if (kept && !recap.sawRequest) kept.add(gapEntry("unread", Date.now(), "a command ran, and no request came through"));
  for (const journal of journals) await journal.close();
  if (!exit) return;
  // The outer run speaks for all the clients of its script.
  if (outer) return exitLike(exit);
  const sessions = recap.auditAll();
  const judgement = limit?.judge(sessions.flatMap(({ runs }) => runs));
  const stopped = await countGuardStops({ sessions: recap.sessionIds, command, startedAt }, paths.journals, settings);
  const stops =
    stopped > 0 ? [`FAIL: The switch guard stopped ${plural(stopped, "session")}, with the work not done.`] : [];
  for (const line of [...recap.lines(sessions, proxied.noTrafficHint), ...(judgement?.lines ?? []), ...stops])
    note(`swapwatch: ${line}`);
  const own = stopped > 0 ? 1 : judgement?.exitCode;
  // The command's own failure says more than that nothing was seen.
  exitLike(own && (exit.code === 0 || judgement?.exitCode === 1) ? { code: own, signal: null } : exit);
}

export function define(command: Command): void {
  command
    .usage("[options] -- <command...>")
    .argument("[command...]", "claude, codex or a script, with its arguments")
    .option("--journal <file>", "append the evidence to this file, for scan")
    .option("--upstream <url>", "forward here (default: the base URL that the client would use)")
    .addOption(new Option("--client <name>", "the client that a wrapper passes its arguments to").choices(CLIENT_NAMES))
    .option(
      "--max-refusal-rate <rate>",
      "stop the command once a requested model's refusal rate is above this",
      fraction,
    )
    .option("--min-runs <n>", `how many runs a model needs before that (default: ${DEFAULT_MIN_RUNS})`, wholeNumber())
    .showHelpAfterError('Put "--" before the command, as in "swapwatch run -- claude -p hello".')
    .addHelpText(
      "after",
      examples(
        'run -- claude -p "Grade this essay"',
        'run --journal wire.jsonl -- codex exec "Grade this essay"',
        "run --client codex -- ./my-wrapper exec hello",
        "run --max-refusal-rate 0.05 --min-runs 20 -- ./harness",
      ),
    )
    .addHelpText(
      "after",
      "\nExits as the command does, but 1 when the refusal limit is exceeded or the switch guard\nstopped the work, and 3 when a limit saw no run.",
    )
    .action(run);
}
