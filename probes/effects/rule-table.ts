/** Matches one program's arguments against the rules. */

import { EFFECTS, type Effect } from "../facts.ts";
import { hasFlag, operandsOf } from "./arguments.ts";
import { RULES, type Rule, VALUE_OPTIONS } from "./rules.ts";

/** A rule from the settings: for a command, or for a tool whose name may end in `*`. */
export interface ExtraRule {
  class: Exclude<Effect, "read">;
  command?: string;
  flags?: string[];
  tool?: string;
}

interface Entry extends Rule {
  program: string;
  subcommands: string[][];
  effect: Effect;
}

export function strictest(a: Effect, b: Effect): Effect {
  return EFFECTS.indexOf(a) >= EFFECTS.indexOf(b) ? a : b;
}

function entriesOf(rule: Rule, effect: Effect, only?: string): Entry[] {
  const [programs = [], ...subcommands] = rule.run.split(" ").map((word) => word.split("|"));
  return programs
    .filter((program) => program === (only ?? program))
    .map((program) => ({ ...rule, program, subcommands, effect }));
}

const builtIn = new Map<string, Entry[]>();
const PROGRAMS_REMEMBERED = 2000;

/** Made for one program at a time: a hook meets only a few, and has no time to expand the whole table. */
function builtInEntries(program: string): Entry[] {
  const known = builtIn.get(program);
  if (known) return known;
  const entries = EFFECTS.flatMap((effect) =>
    RULES[effect]
      .map((rule) => (typeof rule === "string" ? { run: rule } : rule))
      .filter(({ run }) => run.includes(program))
      .flatMap((rule) => entriesOf(rule, effect, program)),
  );
  if (builtIn.size < PROGRAMS_REMEMBERED) builtIn.set(program, entries);
  return entries;
}

const valueOptions = new Map(
  Object.entries(VALUE_OPTIONS).flatMap(([programs, options]) =>
    programs.split("|").map((program) => [program, options.split(" ")] as const),
  ),
);

function matches(entry: Entry, args: readonly string[], operands: readonly string[]): boolean {
  const { subcommands, flags, operand, text, unless, except } = entry;
  return (
    subcommands.every((choices, index) => choices.includes(operands[index] ?? "")) &&
    (!flags || hasFlag(args, flags)) &&
    (!unless || !hasFlag(args, unless)) &&
    !except?.test(operands[subcommands.length] ?? "") &&
    (!operand || operands.slice(subcommands.length).some((word) => operand.test(word))) &&
    (!text || args.some((argument, index) => text.test(`${args[index - 1] ?? ""} ${argument}`)))
  );
}

/** The strictest class among the entries that match. */
function matchingEffect(entries: Entry[], program: string, args: readonly string[]): Effect | undefined {
  if (entries.length === 0) return undefined;
  // `-f` names a file only before compose's own subcommand.
  const options = [...(valueOptions.get(program) ?? []), ...(/compose/.test(`${program} ${args[0]}`) ? ["-f"] : [])];
  const operands = operandsOf(args, options);
  let effect: Effect | undefined;
  for (const entry of entries) if (matches(entry, args, operands)) effect = strictest(effect ?? "read", entry.effect);
  return effect;
}

export function builtInEffect(program: string, args: readonly string[]): Effect {
  return matchingEffect(builtInEntries(program), program, args) ?? "unknown";
}

/** The class that the settings ask for. It is only ever combined with the built-in one, so it cannot loosen it. */
export function extraEffect(program: string, args: readonly string[], rules: readonly ExtraRule[]): Effect {
  if (rules.length === 0) return "read";
  const entries = rules
    .flatMap((rule) => (rule.command ? entriesOf({ run: rule.command, flags: rule.flags?.join(" ") }, rule.class) : []))
    .filter((entry) => entry.program.replace(/^.*\//, "") === program);
  return matchingEffect(entries, program, args) ?? "read";
}

export function extraToolEffect(tool: string, rules: readonly ExtraRule[]): Effect {
  let effect: Effect = "read";
  for (const rule of rules) {
    const applies = rule.tool?.endsWith("*") ? tool.startsWith(rule.tool.slice(0, -1)) : rule.tool === tool;
    if (applies) effect = strictest(effect, rule.class);
  }
  return effect;
}
