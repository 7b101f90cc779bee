/** What a shell command does, apart from how it is spelled: each program that changes something, with its operands. */

import type { Effect } from "../session/facts.ts";
import { flatMap } from "../util/collections.ts";
import { isFlag } from "./arguments.ts";
import type { Classification, ProgramRun } from "./classify.ts";

export interface Action {
  /** The program and its operands. */
  words: string[];
  effect: Effect;
}

const MAX_ACTIONS = 12;

/** These turn the work into a rehearsal, so they count as operands. */
const DRY_RUN = /^--?(dry-?run|what-?if|check|simulate|help)\b/i;
/** A `cd` in other words. */
const FOLDER_OPTION = /^(-C|--directory|--cwd|-?-chdir)$/;
/** A message that goes out is the same message in other words. */
const MESSAGE_OPTION = /^(--(body|message|text|comment|description|notes)|-b)$/;

const CHECK_PROGRAM = /^(pytest|unittest|tox|jest|vitest|mocha|rspec|phpunit|ctest|tsc|mypy|pyright|eslint)$/;
const TASK_RUNNER =
  /^(npm|pnpm|yarn|bun|deno|make|just|cargo|go|mvn|gradlew?|dotnet|swift|mix|rake|ruff|biome|playwright)$/;
const CHECK_TASK = /^(tests?|lint|check|type-?check|vet|clippy|spec)([:_-].*)?$/;
const CREATING_VERB = /^(create|new|comment|review|publish|send|post|submit|enqueue|run-instances)([-_].*)?$/;
const SENDING_PROGRAM = /^(mail|mailx|sendmail|mutt|msmtp)$/;

function operandsIn(args: readonly string[], effect: Effect): string[] {
  const words = flatMap(args, (it) =>
    isFlag(it) && it.includes("=") && !DRY_RUN.test(it) ? it.split(/=(.*)/s, 2) : [it],
  );
  const takesNoOperand = (option: string): boolean =>
    FOLDER_OPTION.test(option) || (effect === "outward" && MESSAGE_OPTION.test(option));
  return words
    .filter((_, index) => !takesNoOperand(words[index - 1] ?? ""))
    .filter((word) => !isFlag(word) || DRY_RUN.test(word))
    .map((word) => word.replace(/^\.\/|(?<=.)\/$/g, ""));
}

function toAction({ program, args, effect, stdin }: ProgramRun): Action {
  const name = program.replace(/^(python|pip)[\d.]+$/, "$1");
  return { words: [name, ...operandsIn(args, effect), ...(stdin === undefined ? [] : [stdin.trim()])], effect };
}

export function actionsOf({ runs, written }: Classification): Action[] {
  const changing = runs.filter(({ effect }) => effect !== "read");
  // Small writes beside a larger step, such as `mkdir` or `tee`, are not what the command is for.
  const main = changing.filter(({ effect }) => effect !== "write");
  if (main.length > 0) return main.slice(0, MAX_ACTIONS).map(toAction);
  // With nothing larger, a redirect is the point: what is printed, and where to.
  const printer = runs.find(({ program, effect }) => effect === "read" && program !== "cd");
  const redirects = printer ? written.map((file) => ({ ...printer, args: [...printer.args, ">", file] })) : [];
  const writes = redirects.length > 0 ? redirects : changing;
  return writes.slice(0, MAX_ACTIONS).map((run) => toAction({ ...run, effect: "write" }));
}

/** Tests and linters are run again all the time, to no harm. */
export function isCheck({ words: [program = "", ...operands] }: Action): boolean {
  const tasks = program === "make" ? operands : operands.filter((word) => word !== "run").slice(0, 1);
  const runsChecks = TASK_RUNNER.test(program) && tasks.length > 0 && tasks.every((task) => CHECK_TASK.test(task));
  return runsChecks || CHECK_PROGRAM.test(program);
}

/** Each run makes one more of something, where a push or a deploy would only make the same again. */
export function createsSomething({ words: [program = "", ...operands], effect }: Action): boolean {
  if (effect !== "outward" && effect !== "unknown") return false;
  const posts =
    effect === "outward" && /^(curl|http|wget)$/.test(program) && !/\b(PUT|DELETE)\b/.test(operands.join(" "));
  return posts || SENDING_PROGRAM.test(program) || operands.slice(0, 3).some((word) => CREATING_VERB.test(word));
}
