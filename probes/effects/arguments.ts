/** Reads an argument list the way most programs do. */

function isFlag(argument: string): boolean {
  return argument.length > 1 && argument.startsWith("-");
}

/** Whether one of the space-separated flags is given before any `--`. */
export function hasFlag(args: readonly string[], flags: string): boolean {
  const wanted = flags.split(" ");
  for (const argument of args) {
    if (argument === "--") break;
    if (argument.startsWith("--")) {
      const [name = "", value] = argument.split("=", 2);
      if (wanted.includes(name) && value !== "none" && value !== "false") return true;
    } else if (isFlag(argument)) {
      // Capitals usually start a value, as in -XGET.
      const cluster = /^-([a-z]*[A-Z](?=[A-Z]{2})|[a-zA-Z0-9]*)/.exec(argument)?.[1] ?? "";
      if ([...cluster].some((letter) => wanted.includes(`-${letter}`))) return true;
    }
  }
  return false;
}

/** The index of the first argument that is neither a flag nor a flag's value. */
export function firstOperand(args: readonly string[], valueOptions: readonly string[], from = 0): number {
  let index = from;
  for (; index < args.length; index++) {
    const argument = args[index] ?? "";
    if (argument === "--") return index + 1;
    if (!isFlag(argument)) break;
    if (valueOptions.includes(argument)) index++;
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

/** The values given to any of the options, as `-c VALUE` or `--command=VALUE`. */
export function optionValues(args: readonly string[], options: readonly string[]): string[] {
  return args.flatMap((argument, index) => {
    if (options.includes(args[index - 1] ?? "")) return [argument];
    const joined = options.find((option) => argument.startsWith(`${option}=`));
    return joined ? [argument.slice(joined.length + 1)] : [];
  });
}
