/** Programs whose job is to run something else, and how to find what that is. */

import { own } from "../collections.ts";
import { firstOperand, hasFlag, optionValues } from "./arguments.ts";

export type Inner = ({ argv: string[] } | { script: string } | { opaque: true }) & {
  /** It runs on another machine, so even a write leaves this one. */
  remote?: boolean;
};

/** Returns null when these arguments make the program no wrapper. `input` is its standard input, where that is known. */
type Unwrap = (args: string[], input: string | undefined) => Inner[] | null;

const OPAQUE: Inner = { opaque: true };

/** The command follows the options, and `skip` operands of the wrapper's own. */
function after(valueOptions = "", skip = 0): (args: string[]) => Inner[] {
  const options = valueOptions.split(" ");
  return (args) => {
    let start = firstOperand(args, options);
    if (skip > 0) start = firstOperand(args, options, start + skip);
    while (/^\w+=/.test(args[start] ?? "")) start++;
    return start < args.length ? [{ argv: args.slice(start) }] : [];
  };
}

function under(subcommands: string, unwrap: Unwrap, valueOptions = ""): Unwrap {
  return (args, input) => {
    const at = firstOperand(args, valueOptions.split(" "));
    return subcommands.split("|").includes(args[at] ?? "") ? unwrap(args.slice(at + 1), input) : null;
  };
}

function fedScript(input: string | undefined): Inner {
  return input === undefined ? OPAQUE : { script: input };
}

const shell: Unwrap = (args, input) => {
  const at = firstOperand(args, ["-o", "-O", "-eo", "-euo", "-euxo", "--rcfile"]);
  const options = args.slice(0, at);
  if (hasFlag(options, "-c")) return [{ script: args[at] ?? "" }];
  if (hasFlag(options, "-n")) return [];
  return [at < args.length && !hasFlag(options, "-s") ? { argv: args.slice(at) } : fedScript(input)];
};

const ssh: Unwrap = (args, input) => {
  const options = [..."bcDEeFIiJLlmOopQRSWw"].map((letter) => `-${letter}`);
  const command = args.slice(firstOperand(args, options, firstOperand(args, options) + 1)).join(" ");
  const readsInput = command === "" || /^(sudo )?(ba|z)?sh( -s)?$/.test(command);
  return [{ ...(readsInput ? fedScript(input) : { script: command }), remote: true }];
};

const find: Unwrap = (args) =>
  args.flatMap((argument, index) => {
    if (!/^-(exec|execdir|ok|okdir)$/.test(argument)) return [];
    const end = args.findIndex((word, at) => at > index && (word === ";" || word === "+"));
    return [{ argv: args.slice(index + 1, end === -1 ? undefined : end) }];
  });

const fd: Unwrap = (args) => {
  const at = args.findIndex((argument) => /^(-x|-X|--exec|--exec-batch)$/.test(argument));
  return at === -1 ? [] : [{ argv: args.slice(at + 1) }];
};

const sudo: Unwrap = (args, input) => {
  const inner = after("-u -g -h -p -C -D -R -T -U --user --group")(args);
  return inner.length === 0 && hasFlag(args, "-s -i") ? [fedScript(input)] : inner;
};

const withCommandOption: Unwrap = (args, input) => {
  const [script] = optionValues(args, ["-c", "--command"]);
  return [script === undefined ? fedScript(input) : { script }];
};

const env: Unwrap = (args) => {
  const [split] = optionValues(args.slice(0, 2), ["-S", "--split-string"]);
  return split === undefined ? after("-u -C --unset --chdir")(args) : [{ script: split }];
};

const inContainer = after("-e --env -u --user -w --workdir --env-file", 1);
const inCompose = under("exec", inContainer, "-f --file -p");
const container: Unwrap = (args, input) =>
  under("exec", inContainer)(args, input) ?? under("compose", inCompose)(args, input);

const inPod: Unwrap = (args) => {
  const dashes = args.indexOf("--");
  return [dashes === -1 ? OPAQUE : { argv: args.slice(dashes + 1), remote: true }];
};

const joined: Unwrap = (args) => [{ script: args.slice(firstOperand(args, ["-n", "--interval"])).join(" ") }];

const WRAPPERS: Record<string, Unwrap> = {
  sudo,
  doas: sudo,
  su: withCommandOption,
  env,
  ssh,
  find,
  fd,
  bash: shell,
  sh: shell,
  zsh: shell,
  dash: shell,
  ksh: shell,
  eval: joined,
  watch: joined,
  trap: (args) => [{ script: args[0] === "-" ? "" : (args[0] ?? "") }],
  timeout: after("-s -k --signal --kill-after", 1),
  flock: (args, input) => (args.includes("-c") ? withCommandOption(args, input) : after("-w -E", 1)(args)),
  xargs: after("-I -n -P -L -d -E -s -a --max-args --max-procs --delimiter"),
  parallel: (args) => joined(args.slice(firstOperand(args, ["-j"])), undefined),
  command: (args) => (/^-[vV]$/.test(args[0] ?? "") ? [] : after()(args)),
  nice: after("-n"),
  ionice: after("-c -n"),
  time: after("-f -o"),
  stdbuf: after("-i -o -e"),
  exec: after("-a"),
  sshpass: after("-p -f"),
  chroot: after("", 1),
  builtin: after(),
  busybox: after(),
  nohup: after(),
  setsid: after(),
  npx: after("-p --package"),
  bunx: after(),
  uv: under("run", after("--with --python")),
  poetry: under("run", after()),
  bundle: under("exec", after()),
  pnpm: under("exec|dlx", after()),
  docker: container,
  podman: container,
  "docker-compose": inCompose,
  kubectl: under("exec", inPod, "-n --namespace --context"),
};

/** These do something of their own as well as running their inner commands. */
const ACT_THEMSELVES = new Set(["find", "fd"]);

export function unwrap(
  program: string,
  args: string[],
  input?: string,
): { inner: Inner[]; alsoItself: boolean } | null {
  const inner = own(WRAPPERS, program)?.(args, input);
  return inner ? { inner, alsoItself: ACT_THEMSELVES.has(program) } : null;
}
