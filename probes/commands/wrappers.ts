/** Programs whose job is to run something else, and how to find what that is. */

import { firstOperand, hasFlag, isFlag, optionValues, programName, shortOptions } from "./arguments.ts";
import { WINDOWS_WRAPPERS } from "./windows-wrappers.ts";

export type Inner = ({ argv: string[] } | { script: string } | { opaque: true }) & {
  /** It runs on another machine, so even a write leaves this one. */
  remote?: boolean;
};

/** Returns null when these arguments make the program no wrapper. `input` is its standard input, where that is known. */
export type Unwrap = (args: string[], input: string | undefined) => Inner[] | null;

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

function either(...ways: Unwrap[]): Unwrap {
  return (args, input) => ways.reduce<Inner[] | null>((inner, way) => inner ?? way(args, input), null);
}

function fedScript(input: string | undefined): Inner {
  return input === undefined ? OPAQUE : { script: input };
}

const shell: Unwrap = (args, input) => {
  const at = firstOperand(args, ["-o", "-O", "--rcfile"]);
  const options = args.slice(0, at);
  if (hasFlag(options, "-c")) return [{ script: args[at] ?? "" }];
  if (hasFlag(options, "-n")) return [];
  return [at < args.length && !hasFlag(options, "-s") ? { argv: args.slice(at) } : fedScript(input)];
};

const ssh: Unwrap = (args, input) => {
  const options = shortOptions("bcDEeFIiJLlmOopQRSWw");
  const command = args.slice(firstOperand(args, options, firstOperand(args, options) + 1)).join(" ");
  const readsInput = command === "" || /^(sudo )?(ba|z)?sh( -s)?$/.test(command);
  return [{ ...(readsInput ? fedScript(input) : { script: command }), remote: true }];
};

const find: Unwrap = (args) => {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const word of args) {
    if (word === ";" || word === "+") open = undefined;
    else if (open) open.push(word);
    else if (/^-(exec|execdir|ok|okdir)$/.test(word)) {
      open = [];
      commands.push(open);
    }
  }
  return commands.map((argv) => ({ argv }));
};

const fd: Unwrap = (args) => {
  const at = args.findIndex((argument) => /^(-x|-X|--exec|--exec-batch)$/.test(argument));
  return at === -1 ? [] : [{ argv: args.slice(at + 1) }];
};

const sudo: Unwrap = (args, input) => {
  const inner = after("-u -g -h -p -C -D -R -T -U --user --group")(args);
  return inner.length === 0 && hasFlag(args, "-s -i") ? [fedScript(input)] : inner;
};

const withCommandOption: Unwrap = (args, input) => {
  const [script] = optionValues(args, ["-c", "--command"], ["-s", "-g"]);
  return [script === undefined ? fedScript(input) : { script }];
};

const env: Unwrap = (args) => {
  const [split] = args[0]?.startsWith("-")
    ? optionValues(args.slice(0, 2), ["-S", "--split-string"], ["-u", "-C"])
    : [];
  return split === undefined ? after("-u -C --unset --chdir")(args) : [{ script: split }];
};

const inContainer = after(
  "-e --env -u --user -w --workdir --env-file -v --volume --mount -p --publish --name --network --platform --entrypoint",
  1,
);
/** An image's entry point may do anything, whatever command it is given. */
const inNewContainer: Unwrap = (args) => [OPAQUE, ...inContainer(args)];
const inCompose = either(under("exec", inContainer, "-f --file -p"), under("run", inNewContainer, "-f --file -p"));
const container = either(under("exec", inContainer), under("run", inNewContainer), under("compose", inCompose));

const GIT_OPTIONS = "-C -c --git-dir --work-tree";
const rebase: Unwrap = (args) => optionValues(args, ["-x", "--exec"], ["-X", "-s"]).map((script) => ({ script }));

/** A module need not be the program whose name it shares. */
const python: Unwrap = (args) => (args[0] === "-m" ? [OPAQUE, { argv: args.slice(1) }] : null);

const inPod: Unwrap = (args) => {
  const dashes = args.indexOf("--");
  return [dashes === -1 ? OPAQUE : { argv: args.slice(dashes + 1), remote: true }];
};

const joined: Unwrap = (args) => [{ script: args.slice(firstOperand(args, ["-n", "--interval"])).join(" ") }];

const git = either(
  under("submodule", under("foreach", joined), GIT_OPTIONS),
  under("bisect", under("run", after()), GIT_OPTIONS),
  under("rebase", rebase, GIT_OPTIONS),
);

/** For programs that set up an environment. They have many options, and most let `--` or `--command` mark the command. */
function inEnvironment(valueOptions = "", skip = 0): Unwrap {
  const options = valueOptions.split(" ");
  return (args, input) => {
    const start = firstOperand(args, options);
    const [script] = optionValues(args.slice(0, start + 1), ["--command"]);
    if (script !== undefined) return [{ script }];
    const inner = after(valueOptions, skip)(args);
    const dashes = args.indexOf("--");
    // The word after an unfamiliar flag may be its value or the program, so both readings count.
    if (dashes > start + skip && isFlag(args[start - 1] ?? "")) inner.push({ argv: args.slice(dashes + 1) });
    return inner.length > 0 ? inner : [fedScript(input)];
  };
}

/** The command is all that follows one of these words. */
function behind(markers: RegExp): Unwrap {
  return (args) => {
    const at = args.findIndex((word) => markers.test(word));
    return at === -1 ? null : [{ argv: args.slice(at + 1) }];
  };
}

function scriptIn(...options: string[]): Unwrap {
  return (args) => {
    const at = args.findIndex((word) => options.includes(word));
    return at === -1 || args.slice(0, at).includes("--") ? null : [{ script: args[at + 1] ?? "" }];
  };
}

const mise = under("exec|x", either(scriptIn("-c", "--command"), behind(/^--$/)), "-C --cd -E --env");
const conda = under("run", inEnvironment("-n --name -p --prefix --cwd"));
const run = under("run", inEnvironment());
const exec = under("exec", inEnvironment());

/** These take a program and its arguments, or one quoted script. */
function programOrScript(valueOptions = ""): Unwrap {
  return (args) => {
    const words = args.slice(firstOperand(args, valueOptions.split(" ")));
    return words.length === 1 ? [{ script: words[0] ?? "" }] : after()(words);
  };
}

/** Python's has subcommands, one of which runs a program. Node's and Ruby's only run one. */
const dotenv = either(under("run", inEnvironment(), "-f --file"), (args, input) =>
  /^(un)?set$/.test(args[firstOperand(args, ["-f", "--file"])] ?? "")
    ? null
    : inEnvironment("-e -c -v -f")(args, input),
);

const rtk = either(under("proxy|run|err|test|summary", programOrScript()), after());

const WRAPPERS: Record<string, Unwrap> = {
  ...WINDOWS_WRAPPERS,
  rtk,
  mise,
  rtx: mise,
  asdf: exec,
  pyenv: exec,
  rbenv: exec,
  nodenv: exec,
  fnm: under("exec", inEnvironment("--using")),
  nvm: under("exec", after("", 1)),
  volta: under("run", inEnvironment("--node --npm --pnpm --yarn --env")),
  rustup: under("run", after("", 1)),
  direnv: under("exec", after("", 1)),
  nix: under("develop|shell", behind(/^(-c|--command)$/), "--extra-experimental-features --experimental-features"),
  "nix-shell": scriptIn("--run", "--command"),
  devbox: under("run", programOrScript("-c --config -e --env")),
  flox: under("activate", behind(/^--$/)),
  conda,
  mamba: conda,
  micromamba: conda,
  pixi: under("run|exec", programOrScript("-e --environment --manifest-path -s --spec")),
  pipenv: run,
  pdm: run,
  hatch: run,
  rye: run,
  // A package need not be the program whose name it shares.
  uvx: (args) => [OPAQUE, ...after("--from --with --python -p")(args)],
  pipx: under("run", (args) => [OPAQUE, ...after("--spec --python")(args)]),
  npm: under("exec|x", either(scriptIn("-c", "--call"), inEnvironment("-p --package -w --workspace"))),
  yarn: under("exec|dlx", inEnvironment("-p --package")),
  bun: under("x", after()),
  corepack: after(),
  doppler: under("run", inEnvironment("-p --project -c --config -t --token")),
  op: under("run", inEnvironment("--env-file --account"), "--account"),
  infisical: under("run", inEnvironment("-e --env --path --projectId")),
  dotenv,
  dotenvx: under("run", inEnvironment("-f --env-file -e --env")),
  "cross-env": after(),
  "env-cmd": inEnvironment("-f --file -e --environments"),
  "aws-vault": under("exec", inEnvironment("-d --duration --region", 1)),
  railway: under("run", inEnvironment("-s --service -e --environment")),
  caffeinate: after("-t -w"),
  arch: after("-arch"),
  "systemd-inhibit": after("--what --who --why --mode"),
  "systemd-run": inEnvironment("-u --unit -p --property -E --setenv"),
  "xvfb-run": after("-n -s -e -f --server-args"),
  taskset: after("", 1),
  chrt: after("", 1),
  chronic: after(),
  unbuffer: after(),
  winpty: after(),
  proxychains: after("-f"),
  proxychains4: after("-f"),
  torsocks: after(),
  gsudo: sudo,
  gtimeout: after("-s -k --signal --kill-after", 1),
  sudo,
  doas: sudo,
  su: withCommandOption,
  env,
  ssh,
  find,
  fd,
  git,
  heroku: under("run", after("-a --app")),
  python,
  python3: python,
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
  oc: under("exec", inPod, "-n --namespace --context"),
};

const BY_PROGRAM = new Map(Object.entries(WRAPPERS));

/** These do something of their own as well as running their inner commands. */
const ACT_THEMSELVES = new Set(["find", "fd", "git", "heroku"]);

export function unwrap(
  program: string,
  args: string[],
  input?: string,
): { inner: Inner[]; alsoItself: boolean } | null {
  const inner = BY_PROGRAM.get(programName(program))?.(args, input);
  return inner ? { inner, alsoItself: ACT_THEMSELVES.has(program) } : null;
}
