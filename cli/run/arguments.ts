/** Reading a client's command line, as far as `run` must. */

/** The clients that `run` can start, by their names for --client, each with the words that start it. */
const PROGRAMS = {
  claude: /(^|\/)claude(-code)?(@[^/]*|\.exe|\.js)?$|\/claude(-code\/cli\.js|\/versions\/[^/]+)$/,
  codex: /(^|\/)codex(@[^/]*|\.exe|\.js|-(x86_64|aarch64)-[^/]*)?$/,
};

export type ClientName = keyof typeof PROGRAMS;

export const CLIENT_NAMES = Object.keys(PROGRAMS) as ClientName[];

export interface ClientCommand {
  /** Undefined for a command that names neither client. */
  client?: ClientName;
  /** A program of the user's comes first, which may set variables of its own or call an API itself. */
  isWrapped: boolean;
  /** The client's own word, and any wrapper before it. */
  head: string[];
  args: string[];
  /** What the client will see, with any `NAME=value` that a wrapper such as `env` sets. */
  env: NodeJS.ProcessEnv;
}

/** How to put one client behind the proxy. */
export interface Redirection {
  /** The base URL in force, and where it was set. Undefined when it is the vendor's. */
  base?: { url: string; source: string };
  /** The environment that the client would have connected with. */
  env: NodeJS.ProcessEnv;
  /** The model that the command line asks for. */
  model?: string;
  /** Why its requests are sure to pass the proxy by. */
  bypassed?: string;
  /** Why requests might pass the proxy by. */
  noTrafficHint: string;
  apply(proxyUrl: string, noProxy: NodeJS.ProcessEnv): { args: string[]; env?: NodeJS.ProcessEnv; cleanUp?(): void };
}

function clientNamedBy(word: string): ClientName | undefined {
  if (/^-|^\w+=/.test(word)) return undefined;
  return CLIENT_NAMES.find((name) => PROGRAMS[name].test(word));
}

/** Words that start the client with the environment and the folder that `run` sees. */
const PLAIN_PREFIX =
  /^((.*\/)?(timeout|nice|nohup|time|env|caffeinate|node|npx|bunx|npm|pnpm|yarn)|dlx|exec|-[yknsv-]|--yes|--foreground|--preserve-status|[\d.]+[smhd]?|\w+=.*)$/s;

/** -1 where there is none. Behind any other word, the client may get another base URL, or be no client at all. */
function findClientWord(command: readonly string[], named: ClientName | undefined): number {
  const index = command.findIndex((word) => !PLAIN_PREFIX.test(word));
  const client = clientNamedBy(command[index] ?? "");
  return client && client === (named ?? client) ? index : -1;
}

export function readClientCommand(
  command: readonly string[],
  named: ClientName | undefined,
  env: NodeJS.ProcessEnv,
): ClientCommand {
  const found = findClientWord(command, named);
  const afterWrapper =
    Math.max(
      0,
      command.findIndex((word) => named && clientNamedBy(word) === named),
    ) + 1;
  const head = command.slice(0, found === -1 ? afterWrapper : found + 1);
  const assignments = head.flatMap((word) => {
    const [, variable, value] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    return variable ? [[variable, value]] : [];
  });
  return {
    client: named ?? clientNamedBy(command[found] ?? ""),
    isWrapped: found === -1,
    head,
    args: command.slice(head.length),
    env: { ...env, ...Object.fromEntries(assignments) },
  };
}

export interface OptionUse {
  value: string;
  start: number;
  end: number;
}

/** Each use of an option, as `--long value`, `--long=value`, `-s value` or `-svalue`. */
export function usesOf(args: readonly string[], long: string, short?: string): OptionUse[] {
  const uses: OptionUse[] = [];
  for (let start = 0; start < args.length && args[start] !== "--"; start++) {
    const [word = "", next] = args.slice(start, start + 2);
    if ((word === long || word === short) && next !== undefined) uses.push({ value: next, start, end: ++start + 1 });
    else if (word.startsWith(`${long}=`)) uses.push({ value: word.slice(long.length + 1), start, end: start + 1 });
    else if (short && word.startsWith(short))
      uses.push({ value: word.slice(2).replace(/^=/, ""), start, end: start + 1 });
  }
  return uses;
}
