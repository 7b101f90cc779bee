/** Reads an argument list the way most programs do. */

export function isFlag(argument: string): boolean {
  return argument.length > 1 && argument[0] === "-";
}

/** The flags that are given before any `--`, with each letter of a cluster as a flag of its own. */
export function flagsIn(args: readonly string[]): string[] {
  const flags: string[] = [];
  for (const argument of args) {
    if (!isFlag(argument)) continue;
    if (argument === "--") break;
    if (argument[1] === "-") {
      const [name = "", value] = argument.split("=", 2);
      if (value !== "none" && value !== "false") flags.push(name);
    } else {
      // Capitals usually start a value, as in -XGET.
      const cluster = /^-([a-z]*[A-Z](?=[A-Z]{2})|[a-zA-Z0-9]*)/.exec(argument)?.[1] ?? "";
      for (const letter of cluster) flags.push(`-${letter}`);
    }
  }
  return flags;
}

/** Whether one of the space-separated flags is given. */
export function hasFlag(args: readonly string[], flags: string): boolean {
  const wanted = flags.split(" ");
  return flagsIn(args).some((flag) => wanted.includes(flag));
}

/** An option that takes a value, parted from its cluster and its value: `-sXPUT` is `-s -X PUT`. */
function parted(argument: string, valueOptions: readonly string[]): string[] {
  if (!isFlag(argument) || valueOptions.includes(argument)) return [argument];
  if (argument.startsWith("--")) {
    const option = valueOptions.find((name) => argument.startsWith(`${name}=`));
    return option ? [option, argument.slice(option.length + 1)] : [argument];
  }
  for (let at = 1; /[a-zA-Z0-9]/.test(argument[at] ?? ""); at++) {
    const option = `-${argument[at]}`;
    if (!valueOptions.includes(option)) continue;
    const value = argument.slice(at + 1);
    return [...(at > 1 ? [argument.slice(0, at)] : []), option, ...(value ? [value.replace(/^=/, "")] : [])];
  }
  return [argument];
}

/** The same arguments with each of these options and its value as two words, so that a rule needs one spelling. */
export function spelledOut(args: readonly string[], valueOptions: readonly string[]): string[] {
  const words: string[] = [];
  for (const [index, argument] of args.entries()) {
    if (valueOptions.length === 0 || !isFlag(argument) || isLongOptionValue(args, index, valueOptions))
      words.push(argument);
    else words.push(...parted(argument, valueOptions));
  }
  return words;
}

/** Such a value may begin with a dash and be no flag: `--sort -committerdate`. A short option's may be left out. */
export function isLongOptionValue(args: readonly string[], index: number, valueOptions: readonly string[]): boolean {
  const before = index > 0 ? (args[index - 1] ?? "") : "";
  return before[1] === "-" && valueOptions.includes(before);
}

/** The index of the first argument that is neither a flag nor a flag's value. */
export function firstOperand(args: readonly string[], valueOptions: readonly string[], from = 0): number {
  let index = from;
  for (; index < args.length; index++) {
    const argument = args[index] ?? "";
    if (argument === "--") return index + 1;
    if (!isFlag(argument)) break;
    if (valueOptions.length > 0 && valueOptions.includes(parted(argument, valueOptions).at(-1) ?? "")) index++;
  }
  return index;
}

export function operandsOf(args: readonly string[], valueOptions: readonly string[]): string[] {
  const operands: string[] = [];
  for (let at = firstOperand(args, valueOptions); at < args.length; at = firstOperand(args, valueOptions, at + 1)) {
    operands.push(args[at] ?? "");
  }
  return operands;
}

/** The values given to any of the options. `others` take a value too, whose letters are then not read as flags. */
export function optionValues(
  args: readonly string[],
  options: readonly string[],
  others: readonly string[] = [],
): string[] {
  const words = spelledOut(args, [...options, ...others]);
  return words.filter((_, index) => options.includes(words[index - 1] ?? ""));
}

/** Short options from their letters. */
export function shortOptions(letters: string): string[] {
  return [...letters].map((letter) => `-${letter}`);
}

/** `{a,b}` with no nesting. Any other brace stays, and is in doubt. */
export function expandBraces(word: string): string[] {
  const [, before, choices, after] = /^([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)$/.exec(word) ?? [];
  return choices === undefined ? [word] : choices.split(",").map((choice) => `${before}${choice}${after}`);
}

/** The name that rules know a program by. */
export function programName(path: string): string {
  if (!/[./\\]/.test(path)) return path;
  const file = path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
  return /\.(exe|cmd)$/i.test(file) ? file.slice(0, -4).toLowerCase() : file.replace(/^mkfs\..*/, "mkfs");
}
