/** Matches one program's arguments against the rules. */

import { EFFECTS, type Effect } from "../session/facts.ts";
import { own } from "../util/collections.ts";
import { flagsIn, hasFlag, isFlag, isLongOptionValue, operandsOf, spelledOut } from "./arguments.ts";
import { DESTRUCTIVE_RULES, NO_DRY_RUN } from "./destructive-rules.ts";
import { RULES, type Rule, VALUE_OPTIONS, VERB_POSITION } from "./rules.ts";

export const EXTRA_RULE_CLASSES = ["write", "unknown", "outward", "destructive"] as const;

export const BY_SETTINGS = "matches a rule in your settings";

/** A rule from the settings: for a command, or for a tool whose name may end in `*`. */
export interface ExtraRule {
  class: Exclude<Effect, "read">;
  command?: string;
  flags?: string[];
  tool?: string;
}

export interface RuleMatch {
  effect: Effect;
  /** For a destructive command, what it does: "deletes a folder and all in it". */
  reason?: string;
  /** The words that say what it acts on, where the rule knows them. */
  target?: string;
}

interface Entry extends Omit<Rule, "flags" | "also" | "unless">, RuleMatch {
  program: string;
  subcommands: string[][];
  flags?: string[];
  also?: string[];
  unless?: string[];
  isUnconditional: boolean;
}

/** A program's arguments as the rules see them. Most rules ask only for a subcommand, so the rest is worked out on demand. */
class ParsedCommand {
  readonly args: readonly string[];
  readonly operands: readonly string[];
  private flags?: string[];
  private pairs?: string[];

  constructor(
    given: readonly string[],
    private readonly valueOptions: readonly string[],
    readonly fed: boolean,
  ) {
    this.args = spelledOut(given, valueOptions);
    this.operands = operandsOf(this.args, valueOptions);
  }

  hasFlag(wanted: readonly string[]): boolean {
    this.flags ??= flagsIn(this.args.filter((_, index, args) => !isLongOptionValue(args, index, this.valueOptions)));
    return this.flags.some((flag) => wanted.includes(flag));
  }

  /** Each argument is tried with the one before it. */
  hasText(pattern: RegExp): boolean {
    this.pairs ??= this.args.map((argument, index, args) => `${index > 0 ? args[index - 1] : ""} ${argument}`);
    return this.pairs.some((pair) => pattern.test(pair));
  }

  hasOperand(pattern: RegExp, from: number): boolean {
    return this.operands.some((word, index) => index >= from && pattern.test(word));
  }
}

export function strictest(a: Effect, b: Effect): Effect {
  return a === b || EFFECTS.indexOf(a) > EFFECTS.indexOf(b) ? a : b;
}

function entriesOf(rule: Rule, match: RuleMatch, only?: string): Entry[] {
  const [programs = [], ...subcommands] = rule.run.split(" ").map((word) => word.split("|"));
  const listOf = (flags?: string): string[] | undefined => (flags ? flags.split(" ") : undefined);
  // With every field in one order, the entries have one shape, which V8 reads much faster.
  return programs
    .filter((program) => program === (only ?? program))
    .map(
      (program) =>
        ({
          run: rule.run,
          program,
          subcommands,
          isUnconditional: subcommands.length === 0 && Object.keys(rule).length === 1,
          flags: listOf(rule.flags),
          also: listOf(rule.also),
          unless: listOf(rule.unless),
          fed: rule.fed,
          verb: rule.verb,
          except: rule.except,
          operand: rule.operand,
          destination: rule.destination,
          text: rule.text,
          unlessText: rule.unlessText,
          effect: match.effect,
          reason: match.reason,
          target: match.target,
        }) satisfies Record<keyof Entry, unknown>,
    );
}

type Group = [RuleMatch, (string | Rule)[]];

const GROUPS = [
  ...Object.entries(RULES).map(([effect, rules]): Group => [{ effect: effect as Effect }, rules]),
  ...Object.entries(DESTRUCTIVE_RULES).map(([reason, rules]): Group => [{ effect: "destructive", reason }, rules]),
];

const builtIn = new Map<string, Entry[]>();
const PROGRAMS_REMEMBERED = 2000;

/** Made for one program at a time: a hook meets only a few, and has no time to expand the whole table. */
function builtInEntries(program: string): Entry[] {
  const known = builtIn.get(program);
  if (known) return known;
  const entries = GROUPS.flatMap(([match, rules]) =>
    rules
      .map((rule) => (typeof rule === "string" ? { run: rule } : rule))
      .filter(({ run }) => run.includes(program))
      .flatMap((rule) => entriesOf(rule, match, program)),
  );
  if (builtIn.size < PROGRAMS_REMEMBERED) builtIn.set(program, entries);
  return entries;
}

const valueOptions = new Map(
  Object.entries(VALUE_OPTIONS).flatMap(([programs, options]) =>
    programs.split("|").map((program) => [program, options.split(" ")] as const),
  ),
);

export function valueOptionsOf(program: string): string[] {
  return valueOptions.get(program) ?? [];
}

function matches(entry: Entry, command: ParsedCommand, verb: string): boolean {
  const { subcommands, flags, also, operand, destination, text, unless, unlessText, except } = entry;
  const { operands } = command;
  const depth = subcommands.length;
  if (operands.length < depth) return false;
  for (let index = 0; index < depth; index++) if (!subcommands[index]?.includes(operands[index] ?? "")) return false;
  return (
    (!flags || command.hasFlag(flags)) &&
    (!also || command.hasFlag(also)) &&
    (!unless || !command.hasFlag(unless)) &&
    (!entry.fed || command.fed) &&
    (!entry.verb || entry.verb.test(verb)) &&
    !except?.test(operands[depth] ?? "") &&
    (!operand || command.hasOperand(operand, depth)) &&
    (!destination || command.hasOperand(destination, depth + 1)) &&
    (!text || command.hasText(text)) &&
    (!unlessText || !command.hasText(unlessText))
  );
}

const DEEPEST_VERB = 8;

/** The word that says what is done. Those after it are names, which may look like verbs: `describe delete-user`. */
function verbOf(entries: Entry[], program: string, { args, operands }: ParsedCommand): string {
  if (!entries.some(({ verb }) => verb)) return "";
  const position = own(VERB_POSITION, program);
  if (position !== undefined) return operands[position] ?? "";
  const words = operands.slice(0, DEEPEST_VERB).filter((word) => !/^(alpha|beta)$/.test(word));
  // gcloud has products named `run` and `deploy`.
  const candidates = program === "gcloud" ? words.slice(1) : words;
  // What follows an unfamiliar flag may be its value, which is no ground for `read`.
  const mayBeValue = (word: string): boolean => isFlag(args[args.indexOf(word) - 1] ?? "");
  const isVerb = (word: string): boolean =>
    entries.some(({ verb, effect }) => verb?.test(word) && (effect !== "read" || !mayBeValue(word)));
  return candidates.find(isVerb) ?? "";
}

/** The first of the strictest entries that match. */
function findEntry(entries: Entry[], program: string, given: readonly string[], fed = false): Entry | undefined {
  if (entries.length === 0) return undefined;
  if (entries.length === 1 && entries[0]?.isUnconditional) return entries[0];
  // `-f` names a file only before compose's own subcommand.
  const isCompose = program.includes("compose") || given[0]?.includes("compose");
  const options = isCompose ? [...valueOptionsOf(program), "-f"] : valueOptionsOf(program);
  const command = new ParsedCommand(given, options, fed);
  const verb = verbOf(entries, program, command);
  let found: Entry | undefined;
  for (const entry of entries) {
    const isStricter = !found || strictest(found.effect, entry.effect) !== found.effect;
    if (isStricter && matches(entry, command, verb)) found = entry;
  }
  return found;
}

export function isDryRun(program: string, args: readonly string[]): boolean {
  const spelled = args.map((word) => word.replace(/^--?(dry[-_]?run|what-?if|simulate|noop)(?==|$)/i, "--dry-run"));
  return hasFlag(spelled, "--dry-run") && !NO_DRY_RUN.test(program);
}

/** Undefined when the table does not know the command. */
export function builtInMatch(program: string, args: readonly string[], fed: boolean): RuleMatch | undefined {
  const entries = builtInEntries(program);
  const found = findEntry(entries, program, args, fed);
  if (found?.effect !== "destructive" || !isDryRun(program, args)) return found;
  const milder = entries.filter(({ effect }) => effect !== "destructive");
  return findEntry(milder, program, args, fed) ?? { effect: "unknown" };
}

/** The class that the settings ask for. It is only ever combined with the built-in one, so it cannot loosen it. */
export function extraEffect(program: string, args: readonly string[], rules: readonly ExtraRule[]): Effect {
  if (rules.length === 0) return "read";
  const entries = rules
    .flatMap(({ command, flags, class: effect }) =>
      command ? entriesOf({ run: command, flags: flags?.join(" ") }, { effect }) : [],
    )
    .filter((entry) => entry.program.replace(/^.*\//, "") === program);
  return findEntry(entries, program, args)?.effect ?? "read";
}

export function extraToolEffect(tool: string, rules: readonly ExtraRule[]): Effect {
  let effect: Effect = "read";
  for (const rule of rules) {
    const applies = rule.tool?.endsWith("*") ? tool.startsWith(rule.tool.slice(0, -1)) : rule.tool === tool;
    if (applies) effect = strictest(effect, rule.class);
  }
  return effect;
}
