/** The shells and launchers of Windows, and how to find what they run. */

import { fromUtf16Base64 } from "../util/native.ts";
import { firstOperand } from "./arguments.ts";
import { readCmd } from "./cmd.ts";
import { isParameter, parameterValue, windowsProgram } from "./cmdlets.ts";
import { readPowerShell } from "./powershell.ts";
import { shellCommand } from "./quote.ts";
import type { Script } from "./shell.ts";
import type { Inner, Unwrap } from "./wrappers.ts";

const OPAQUE: Inner = { opaque: true };

/** Another shell's script, in the terms of the POSIX shell that all other code reads. */
function translated({ invocations, written, parsed }: Script): Inner[] {
  const commands = invocations.map(({ argv, input, fed }): Inner => {
    if (!fed) return { argv };
    const command = shellCommand(argv);
    return { script: input === undefined ? `: | ${command}` : `${command} <<< ${shellCommand([input])}` };
  });
  const writes = written.map((target) => ({ script: `: > ${shellCommand([target])}` }));
  return [...commands, ...writes, ...(parsed ? [] : [OPAQUE])];
}

/** The calling shell may have put a script in place of a lone variable. */
const LONE_VARIABLE = /^\s*\$(?!PSVersionTable|LASTEXITCODE|PWD)(\w+|\{\w+\}|\(.*\))\s*$/is;

function powerShellScript(source: string | undefined): Inner[] {
  if (source === undefined) return [OPAQUE];
  return [...translated(readPowerShell(source)), ...(LONE_VARIABLE.test(source) ? [OPAQUE] : [])];
}

const TAKES_VALUE = /^-(ex\w*|ep|w|wi\w*|wd|wo\w*|o|of|ou\w*|if|inp\w*|v|version|config\w*|settings\w*)$/i;

const powershell: Unwrap = (args, input) => {
  for (let at = 0; at < args.length; at++) {
    const word = (args[at] ?? "").replace(/^(--|\/(?=\w+$))/, "-");
    const rest = args.slice(at + 1);
    if (isParameter(word, "command")) return powerShellScript(rest[0] === "-" ? input : rest.join(" "));
    if (isParameter(word, "file")) return [OPAQUE, { argv: [windowsProgram(rest[0] ?? ""), ...rest.slice(1)] }];
    if (isParameter(word, "encodedcommand") || /^-ec$/i.test(word)) {
      return [OPAQUE, ...powerShellScript(fromUtf16Base64(rest[0] ?? ""))];
    }
    if (!word.startsWith("-")) return powerShellScript(args.slice(at).join(" "));
    if (TAKES_VALUE.test(word)) at++;
  }
  return powerShellScript(input);
};

/** Windows hands a program one line, in which only a word with spaces is quoted. */
function commandLine(words: readonly string[], quote: (word: string) => string): string {
  return words.map((word) => (words.length > 1 && /\s/.test(word) ? quote(word) : word)).join(" ");
}

const cmd: Unwrap = (args) => {
  // Git Bash needs the slash doubled.
  const at = args.findIndex((word) => /^\/\/?[ck]$/i.test(word));
  if (at === -1) return [OPAQUE];
  const words = args.slice(at + 1).map((word) => word.replace(/^\/(?=\/\w$)/, ""));
  return translated(readCmd(commandLine(words, (word) => `"${word}"`)));
};

const WSL_OPTIONS = ["-d", "--distribution", "--distribution-id", "-u", "--user", "--cd", "--shell-type"];

const wsl: Unwrap = (given, input) => {
  const args = given[0] === "~" ? given.slice(1) : given;
  const at = firstOperand(args, WSL_OPTIONS);
  const flags = args.slice(0, at).filter((word) => word.startsWith("-") && !WSL_OPTIONS.includes(word));
  // Any other flag manages the distributions, as `--unregister` does.
  if (flags.some((flag) => !/^(-e|--exec|--system|--)$/.test(flag))) return null;
  if (at >= args.length) return [input === undefined ? OPAQUE : { script: input }];
  const argv = args.slice(at);
  if (flags.includes("-e") || flags.includes("--exec")) return [{ argv }];
  return [{ script: commandLine(argv, (word) => shellCommand([word])) }];
};

const startProcess: Unwrap = (args) => {
  const operands = args.filter((word, at) => !word.startsWith("-") && !/^-(?!wait|non|pass)/i.test(args[at - 1] ?? ""));
  const program = parameterValue(args, "filepath") ?? operands.shift() ?? "";
  const list = parameterValue(args, "argumentlist") ?? parameterValue(args, "args") ?? operands[0] ?? "";
  const words = list.replace(/^@?\(|\)$|['"]/g, "").split(/[\s,]+/);
  // It also opens documents, and the list may be built at run time.
  return [OPAQUE, { argv: [windowsProgram(program), ...words.filter(Boolean)] }];
};

export const WINDOWS_WRAPPERS: Record<string, Unwrap> = {
  powershell,
  pwsh: powershell,
  cmd,
  wsl,
  "start-process": startProcess,
  "invoke-expression": (args, input) => [
    OPAQUE,
    ...powerShellScript(args.find((word) => !isParameter(word, "command")) ?? input),
  ],
};
