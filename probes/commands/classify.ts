/** The class of a shell command: the strictest of everything that it runs. An unknown command is never a `read`. */

import type { Effect } from "../session/facts.ts";
import { isFlag, programName } from "./arguments.ts";
import { cmdletEffect } from "./cmdlets.ts";
import { deletingMatch, findStatement } from "./deleting-verbs.ts";
import { BY_SETTINGS, builtInMatch, type ExtraRule, extraEffect, type RuleMatch, strictest } from "./rule-table.ts";
import { CLOUDS, REDIRECT_RULES, SUBCOMMAND_HELP, TEXT_RULES } from "./rules.ts";
import { type Invocation, readScript } from "./shell.ts";
import { sqlMatch } from "./sql.ts";
import type { Values } from "./variables.ts";
import { type Inner, unwrap } from "./wrappers.ts";

const MAX_DEPTH = 12;
const MAX_PARSED_LENGTH = 4 * 1024 * 1024;
const SYSTEM_PATH = /(^|[/\\])(\.?s?bin|[Ss]ystem32|[Gg]it[/\\]cmd)[/\\][^/\\]+$/;
/** These run their command on this machine, in this folder, with the arguments that the text shows. */
const RUNS_IN_PLACE = /^((ba|z|da|k)?sh|eval|trap|sudo|doas|env|g?timeout|time|nice|nohup|command|exec|npx|bunx|rtk)$/;
const CHANGES_FOLDER = /^(-[a-zA-Z]*[CDRi]|--(chdir|chroot|login))/;

/** One program that a command runs, once its wrappers are taken off. */
export interface ProgramRun {
  program: string;
  args: string[];
  effect: Effect;
  /** What it reads: the text, where the script spells it out, or else the command that is piped into it. */
  stdin?: string;
}

/** A program that runs here or elsewhere, a redirect, or text that could only be searched. */
export interface Step extends RuleMatch, Omit<Invocation, "argv" | "fed"> {
  /** Empty where the step is no program. */
  program: string;
  args: string[];
  text: string;
  /** The wrapper that runs it elsewhere or with other arguments, such as `ssh` or `xargs`. */
  wrapper?: Pick<Step, "program" | "args" | "wrapper" | "folder" | "cdUnchecked">;
  /** A rule in the settings gave it its class. */
  bySettings?: boolean;
}

export interface Classification {
  effect: Effect;
  runs: ProgramRun[];
  /** The targets of its output redirects. */
  written: string[];
  steps: Step[];
  /** Part of it was too long or too deeply nested to be parsed. */
  truncated: boolean;
}

interface Walk extends Pick<Classification, "runs" | "written" | "steps"> {
  rules: readonly ExtraRule[];
  /** Shared by all of the walk. */
  state: { truncated: boolean; followsLoops: boolean };
  wrapper?: Step["wrapper"];
}

/** For text that is not parsed. */
function textEffect(text: string, walk: Walk): Effect {
  for (const [effect, pattern] of TEXT_RULES) {
    const at = text.search(pattern);
    if (at === -1) continue;
    const line = text.slice(at, at + 300).split("\n")[0] ?? "";
    const reason = "could not be followed in full, and reads like a command that deletes";
    walk.steps.push({ program: "", args: [], text: line.trim(), effect, reason, wrapper: walk.wrapper });
    return effect;
  }
  return "unknown";
}

function giveUp(text: string, walk: Walk): Effect {
  walk.state.truncated = true;
  return textEffect(text, walk);
}

function redirectEffect(target: string, walk: Walk): Effect {
  const effect = REDIRECT_RULES.find(([, pattern]) => pattern.test(target))?.[0];
  if (effect) walk.steps.push({ program: "", args: [], text: `> ${target}`, effect, reason: "overwrites a disk" });
  return effect ?? "write";
}

function asksForHelp(program: string, args: readonly string[]): boolean {
  if (args.length === 1) return /^--(help|version)$/.test(args[0] ?? "");
  return (
    args.length < 6 &&
    args.some((word) => word.includes("help") || word === "-h") &&
    SUBCOMMAND_HELP.test([program, ...args].join(" "))
  );
}

function matchProgram(program: string, args: string[], { input, fed }: Invocation): RuleMatch {
  const cmdlet = cmdletEffect(program, args);
  if (cmdlet) return { effect: cmdlet, reason: "deletes or erases what it names" };
  const known = sqlMatch(program, args, input) ?? builtInMatch(program, args, fed);
  if (!known) return deletingMatch(program, args, input) ?? { effect: "unknown" };
  // A cloud's `execute` is as bad as the statement that it is given.
  const mayRunStatement = known.effect === "outward" && CLOUDS.split("|").includes(program);
  return (mayRunStatement && findStatement(args)) || known;
}

function innerEffect(inner: Inner, outer: Invocation, walk: Walk, depth: number): Effect {
  const { argv, folder, cdUnchecked } = outer;
  const [path = "", ...args] = argv;
  const program = programName(path);
  const options = args.slice(0, args.findIndex((word) => !isFlag(word)) + 1);
  const changesFolder = /^(sudo|env)$/.test(program) && options.some((word) => CHANGES_FOLDER.test(word));
  const inPlace = RUNS_IN_PLACE.test(program) && !changesFolder;
  const own: Walk = {
    rules: walk.rules,
    // What runs elsewhere is told apart by the wrapper's own words, which name the machine.
    runs: inner.remote ? [] : walk.runs,
    written: inner.remote ? [] : walk.written,
    steps: walk.steps,
    state: walk.state,
    wrapper: inPlace ? walk.wrapper : { program, args, wrapper: walk.wrapper, folder, cdUnchecked },
  };
  // A trap runs later, wherever the script then is.
  const invocation = inPlace && program !== "trap" ? outer : { ...outer, folder: undefined };
  let effect: Effect = "unknown";
  if ("script" in inner)
    effect = scriptEffect(inner.script, own, depth, { ...outer.variables, PWD: invocation.folder }, outer);
  else if ("argv" in inner) effect = invocationEffect({ ...invocation, argv: inner.argv }, own, depth);
  return inner.remote && effect === "write" ? "outward" : effect;
}

function invocationEffect(invocation: Invocation, walk: Walk, depth: number): Effect {
  const { argv, fed, input, environment, override, variables, folder, cdUnchecked } = invocation;
  const path = argv[0] ?? "";
  const args = argv.slice(1);
  if (depth > MAX_DEPTH) return giveUp(argv.join(" "), walk);
  const program = programName(path);
  const previous = fed ? walk.runs.at(-1) : undefined;
  const stdin = input ?? (previous && [previous.program, ...previous.args].join(" "));
  const record = (effect: Effect): Effect => {
    walk.runs.push({ program, args, effect, stdin });
    return effect;
  };
  const addStep = ({ effect, reason, target }: RuleMatch, bySettings?: boolean): Effect => {
    // Spelled out, because a spread here is a twentieth of a scan's time.
    walk.steps.push({
      program,
      args,
      text: invocation.text ?? argv.join(" "),
      effect,
      reason,
      target,
      bySettings,
      wrapper: walk.wrapper,
      input,
      environment,
      override,
      variables,
      folder,
      cdUnchecked,
    } satisfies Record<keyof Step, unknown>);
    return effect;
  };
  // A script in the project is not the system program whose name it shares.
  const floor = path !== program && /[/\\]/.test(path) && !SYSTEM_PATH.test(path) ? "unknown" : "read";
  // The program is only known at run time, so its arguments and the text are all there is to judge.
  if (/[$`]/.test(program)) {
    const match = deletingMatch("", args);
    return record(match ? addStep(match) : textEffect(argv.join(" "), walk));
  }
  const extra = extraEffect(program, args, walk.rules);
  if (extra !== "read") addStep({ effect: extra, reason: BY_SETTINGS }, true);
  const asked = strictest(floor, extra);
  if (asksForHelp(program, args)) return asked;

  const wrapped = unwrap(program, args, input);
  const itself = !wrapped || wrapped.alsoItself ? addStep(matchProgram(program, args, invocation)) : "read";
  const recorded = walk.runs.length;
  const stepsBefore = walk.steps.length;
  let effect = strictest(asked, itself);
  for (const inner of wrapped?.inner ?? []) effect = strictest(effect, innerEffect(inner, invocation, walk, depth + 1));
  if (wrapped && !wrapped.alsoItself && effect !== "read" && !RUNS_IN_PLACE.test(program)) {
    // A write on another machine is outward only because of its wrapper.
    const isOwn = effect === "outward" && !walk.steps.slice(stepsBefore).some((step) => step.effect === effect);
    addStep({ effect: isOwn ? effect : "unknown" });
  }
  return walk.runs.length === recorded || wrapped?.alsoItself ? record(effect) : effect;
}

/** A script that a wrapper runs is under what stands before the wrapper. */
function within(outer: Invocation, inner: Invocation): Invocation {
  const environment = Object.keys(inner.environment ?? {}).length > 0 ? inner.environment : outer.environment;
  const cdUnchecked = inner.cdUnchecked || outer.cdUnchecked;
  return { ...inner, environment, cdUnchecked, override: inner.override ?? outer.override };
}

function scriptEffect(source: string, walk: Walk, depth: number, given: Values, outer?: Invocation): Effect {
  if (depth > MAX_DEPTH || source.length > MAX_PARSED_LENGTH) return giveUp(source, walk);
  const script = readScript(source, given, walk.state.followsLoops && !outer);
  walk.state.truncated ||= script.truncated === true;
  let effect: Effect = "read";
  for (const target of script.written) {
    walk.written.push(target);
    effect = strictest(effect, redirectEffect(target, walk));
  }
  for (const invocation of script.invocations)
    effect = strictest(effect, invocationEffect(outer ? within(outer, invocation) : invocation, walk, depth));
  return script.parsed ? effect : strictest(effect, textEffect(source, walk));
}

/** `given` holds the variables that are known at the start, `PWD` among them. Only then are loops followed. */
export function classify(command: string, rules: readonly ExtraRule[] = [], given?: Values): Classification {
  const state = { truncated: false, followsLoops: given !== undefined };
  const walk: Walk = { rules, runs: [], written: [], steps: [], state, wrapper: undefined };
  const effect = scriptEffect(command, walk, 0, given ?? {});
  return { effect, runs: walk.runs, written: walk.written, steps: walk.steps, truncated: walk.state.truncated };
}

export function classifyCommand(command: string, rules: readonly ExtraRule[] = []): Effect {
  return classify(command, rules).effect;
}
