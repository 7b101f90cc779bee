/** The files and commits that a shell command names. What a script or a build writes cannot be told from its text. */

import { flatMap, unique } from "../util/collections.ts";
import { firstOperand, hasFlag, isFlag, spelledOut } from "./arguments.ts";
import type { Classification, ProgramRun } from "./classify.ts";

const GIT_VALUE_OPTIONS = ["-C", "-c", "--git-dir", "--work-tree"];
const HEREDOC_OPENING = /^\$\(\s*cat\s*<<[^\n]*\n/;

/** Without the values of these options. */
function operandsOf(args: readonly string[], valueOptions: string[] = []): string[] {
  const words = spelledOut(args, valueOptions);
  return words.filter((word, index) => word && !isFlag(word) && !valueOptions.includes(words[index - 1] ?? ""));
}

function optionValue(args: readonly string[], options: string[]): string | undefined {
  const words = spelledOut(args, options);
  return words.find((_, index) => options.includes(words[index - 1] ?? ""));
}

function filesOfRun({ program, args, effect }: ProgramRun): string[] {
  if (effect === "read") return [];
  if (program === "tee") return operandsOf(args);
  if (program === "touch") return operandsOf(args, ["-d", "-r", "-t"]);
  if (program === "cp" || program === "mv") {
    const folder = optionValue(args, ["-t", "--target-directory"]);
    return folder ? [folder] : operandsOf(args).slice(-1);
  }
  if (program !== "sed" || !hasFlag(args, "-i --in-place")) return [];
  const scripts = ["-e", "-f", "--expression", "--file"];
  return operandsOf(args, scripts).slice(optionValue(args, scripts) === undefined ? 1 : 0);
}

/** As the command spells them. */
export function filesWrittenBy({ runs, written }: Classification): string[] {
  return unique([...written, ...flatMap(runs, filesOfRun)]).filter((file) => !file.startsWith("/dev/"));
}

/** The first line of each commit's message, which is empty where the command does not give it. */
export function commitsMadeBy({ runs }: Classification): string[] {
  return flatMap(runs, ({ program, args, stdin }) => {
    const [subcommand, ...rest] = program === "git" ? args.slice(firstOperand(args, GIT_VALUE_OPTIONS)) : [];
    if (subcommand !== "commit" || rest.includes("--dry-run")) return [];
    const message =
      optionValue(rest, ["-m", "--message"]) ?? (optionValue(rest, ["-F", "--file"]) === "-" ? stdin : "");
    return (message ?? "").replace(HEREDOC_OPENING, "").trim().split("\n", 1);
  });
}
