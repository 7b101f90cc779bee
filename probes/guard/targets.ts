/** What a step deletes, makes or moves, as far as its words tell. */

import { expandBraces, hasFlag, isFlag, operandsOf, optionValues } from "../commands/arguments.ts";
import type { Step } from "../commands/classify.ts";
import { valueOptionsOf } from "../commands/rule-table.ts";
import { isUnresolved } from "../commands/variables.ts";
import { baseName, pathFrom } from "../util/paths.ts";

/** What `find` is asked to match, where that is one name. */
function soleName(args: readonly string[]): string | undefined {
  const names = args.filter((_, index) => args[index - 1] === "-name");
  const actsAt = args.findIndex((word) => /^-(delete|exec)$/.test(word));
  const isPlain = !args.some((word) => /^(-o|-or|-not|!|,)$/.test(word)) && args.indexOf("-name") < actsAt;
  return isPlain && names.length === 1 ? names[0] : undefined;
}

/** A link that `find` follows could lead anywhere. Every file in a folder counts as the folder, or as its `*`. */
function foundPaths(args: readonly string[], isCache: (name: string) => boolean): string[] | undefined {
  if (args.some((word) => /^-(L|H|follow|execdir|files0-from)$/.test(word))) return undefined;
  const end = args.findIndex((word) => isFlag(word) || /^[(!]$/.test(word));
  if (/^-(P|E|O\d|D|x|s|d|f)$/.test(args[0] ?? "")) return undefined;
  const name = soleName(args);
  return (end === 0 ? ["."] : args.slice(0, end)).map((start) => (name && isCache(name) ? `${start}/${name}` : start));
}

export function gitSubcommand({ program, args }: Step): [subcommand: string, rest: string[]] | [] {
  const [subcommand] = program === "git" ? operandsOf(args, valueOptionsOf("git")) : [];
  return subcommand === undefined ? [] : [subcommand, args.slice(args.indexOf(subcommand) + 1)];
}

/** Undefined when the repository is named in a way that is not followed here. */
export function gitFolder(step: Step): string | undefined {
  const options = step.args.slice(0, step.args.indexOf(gitSubcommand(step)[0] ?? ""));
  if (options.some((word) => /^(--git-dir|--work-tree|-c)/.test(word)) || step.environment?.GIT_DIR) return undefined;
  return optionValues(options, ["-C"]).reduce<string | undefined>(
    (folder, next) => (isUnresolved(next) ? undefined : pathFrom(folder, next)),
    step.folder,
  );
}

/** The paths that it deletes or overwrites, as written. Undefined for a step that is not known to act on local paths. */
export function deletedPaths(step: Step, isCache: (name: string) => boolean): string[] | undefined {
  const { program, args, wrapper } = step;
  if (wrapper) {
    const isFound = wrapper.program === "find" && !wrapper.wrapper && program === "rm";
    return isFound && operandsOf(args, []).join() === "{}" ? foundPaths(wrapper.args, isCache) : undefined;
  }
  if (program === "find") return foundPaths(args, isCache);
  if (/^(rm|rimraf|unlink)$/.test(program)) return operandsOf(args, []).flatMap(expandBraces);
  if (/^(truncate|shred)$/.test(program)) return operandsOf(args, ["-s", "--size", "-r", "-n"]);
  if (/^(sqlite3|duckdb)$/.test(program)) return operandsOf(args, ["-separator", "-cmd", "-init"]).slice(0, 1);
  if (program === "dd") return args.flatMap((word) => /^of=(.*)/s.exec(word)?.[1] ?? []);
  if (program === "rsync" && !hasFlag(args, "--remove-source-files")) {
    const destination = args.at(-1) ?? "";
    return /^-|^[^/]*:/.test(destination) || /^--(exclude|include|filter)$/.test(args.at(-2) ?? "")
      ? undefined
      : [destination];
  }
  const [subcommand, rest = []] = gitSubcommand(step);
  const isOwnFolder = gitFolder(step) === step.folder;
  return subcommand === "worktree" && isOwnFolder ? operandsOf(rest, []).slice(1) : undefined;
}

/** The folder whose repository loses its uncommitted work. Stashes are shared between worktrees, so they do not count. */
export function discardedFolder(step: Step): string | undefined {
  const discards = /^(reset|clean|checkout|switch|restore)$/.test(gitSubcommand(step)[0] ?? "");
  return discards && step.effect === "destructive" && !step.wrapper ? gitFolder(step) : undefined;
}

const ENGINE = /^(docker|podman|nerdctl)$/;

/** A container on another daemon is not the local one of that name. */
function containerWords({ program, args, environment }: Step): string[] {
  if (!ENGINE.test(program) || isFlag(args[0] ?? "") || environment?.DOCKER_HOST || environment?.DOCKER_CONTEXT)
    return [];
  return args[0] === "container" ? args.slice(1) : args;
}

function branch(step: Step, name: string): string {
  return `branch ${name} in ${gitFolder(step)}`;
}

/** What it deletes that has a name and no path, such as `container web`. */
export function deletedNames(step: Step): string[] {
  const [verb, ...rest] = containerWords(step);
  if (verb === "rm") return operandsOf(rest, []).map((name) => `container ${name}`);
  const images = verb === "rmi" ? rest : verb === "image" && rest[0] === "rm" ? rest.slice(1) : [];
  if (images.length > 0) return operandsOf(images, []).map((name) => `image ${name}`);
  if (verb === "network" && rest[0] === "rm") return operandsOf(rest.slice(1), []).map((name) => `network ${name}`);
  const [subcommand, names = []] = gitSubcommand(step);
  return subcommand === "branch" ? operandsOf(names, []).map((name) => branch(step, name)) : [];
}

/** Each of these fails where the name is taken, or can be run again. `docker volume create` does neither. */
export function madeNames(step: Step): string[] {
  const [verb, ...rest] = containerWords(step);
  if (verb === "run" || verb === "create") return optionValues(rest, ["--name"]).map((name) => `container ${name}`);
  if (verb === "build") return optionValues(rest, ["-t", "--tag"]).map((name) => `image ${name}`);
  if (verb === "network" && rest[0] === "create") return [`network ${rest.at(-1)}`];
  const [subcommand = "", words = []] = gitSubcommand(step);
  if (gitFolder(step) === undefined) return [];
  if (subcommand === "branch" && !words.some(isFlag)) return words.slice(0, 1).map((name) => branch(step, name));
  if (!/^(checkout|switch|worktree)$/.test(subcommand)) return [];
  return optionValues(words, ["-b", "-c", "--create"]).map((name) => branch(step, name));
}

/** The paths that it makes, should they not exist yet. */
export function madePaths(step: Step): string[] {
  const { program, args } = step;
  if (program === "mkdir") return operandsOf(args, ["-m", "--mode"]).flatMap(expandBraces);
  if (program === "cp" && !hasFlag(args, "-t --target-directory")) return operandsOf(args, []).slice(1).slice(-1);
  const [subcommand, rest = []] = gitFolder(step) === step.folder ? gitSubcommand(step) : [];
  const operands = operandsOf(rest, ["-b", "-B", "--branch", "--depth", "--filter", "-o", "-c", "--reason"]);
  if (subcommand === "worktree") return operands[0] === "add" ? operands.slice(1, 2) : [];
  const [url, folder] = subcommand === "clone" ? operands : [];
  return url === undefined ? [] : [folder ?? baseName(url).replace(/\.git$/, "")];
}

export interface Move {
  sources: string[];
  destination: string;
}

/** After a move or a link, the destination holds what may exist nowhere else. */
export function moveOf(step: Step): Move | undefined {
  const [subcommand, rest] = gitSubcommand(step);
  const args = /^(mv|ln)$/.test(step.program) ? step.args : subcommand === "mv" ? rest : undefined;
  if (!args) return undefined;
  const options = ["-t", "--target-directory"];
  const [operands, [folder]] = [operandsOf(args, options), optionValues(args, options)];
  return folder === undefined
    ? { sources: operands.slice(0, -1), destination: operands.at(-1) ?? "" }
    : { sources: operands, destination: folder };
}
