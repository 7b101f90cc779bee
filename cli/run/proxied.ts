/** Starts the proxies that a command needs, and gives the command line and the variables that lead it to them. */

import { type ProxyOptions, type RunningProxy, startProxy } from "../../daemon/proxy/server.ts";
import { parseUpstream, type Upstreams } from "../../daemon/proxy/upstreams.ts";
import { PROXY_VARIABLE } from "../../notifier/proxy-variables.ts";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { codex } from "../../probes/clients/codex/index.ts";
import { gapEntry, launchEntry, type WireEntry } from "../../probes/journals/wire-exchange.ts";
import type { ClientCommand, ClientName, Redirection } from "./arguments.ts";
import { redirectClaude } from "./claude.ts";
import { redirectCodex } from "./codex.ts";
import { isLeftToDotEnv, redirectScript } from "./script.ts";
import { installWrappers, type OuterRun } from "./wrappers.ts";

interface Launcher {
  redirect(clientCommand: ClientCommand, cwd: string): Redirection;
  /** Whatever comes through is the one client's, so all of it goes to that client's server. */
  upstreams(base: URL | undefined): Upstreams;
  /** Its base URL on a server that serves both APIs. */
  onShared(upstream: string): string;
}

const LAUNCHERS: Record<ClientName, Launcher> = {
  claude: {
    redirect: redirectClaude,
    upstreams: (base) => ({ upstream: base ?? new URL(claudeCode.api.defaultBaseUrl()) }),
    onShared: (upstream) => upstream,
  },
  codex: {
    redirect: redirectCodex,
    upstreams: (base) => ({ upstream: base, codex: base }),
    onShared: (upstream) => upstream.replace(/(\/v1)?\/*$/, "/v1"),
  },
};

const SDK_VARIABLES = ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"];

export interface ProxiedOptions extends Pick<ProxyOptions, "rules" | "onEntry" | "onFailure"> {
  upstream?: string;
  outer?: OuterRun;
}

export interface Proxied {
  command: string[];
  env: NodeJS.ProcessEnv;
  noTrafficHint: string;
  /** Takes no more requests, and gives those under way this long. */
  stopListening(graceMs: number): Promise<unknown>;
  close(): Promise<void>;
}

/** A client that has an HTTP proxy would otherwise ask that one for ours. */
function bypassing(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!Object.entries(env).some(([variable, value]) => value && PROXY_VARIABLE.test(variable))) return {};
  const given = env.no_proxy || env.NO_PROXY;
  const hosts = given === "*" ? given : [given, "127.0.0.1"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}

/** Only the first session is the command's own: an agent may start other clients, on any model. */
function withLaunch(model: string | undefined, onEntry: (entry: WireEntry) => void): (entry: WireEntry) => void {
  const startedAt = Date.now();
  let pending = model;
  return (entry) => {
    if (pending && entry.event === "exchange" && (entry.class ?? "turn") === "turn") {
      onEntry(launchEntry(entry.session, startedAt, pending));
      pending = undefined;
    }
    onEntry(entry);
  };
}

/** Around a script, `--upstream` is for each client that has no base URL of its own. */
function baseUrlOf(launcher: Launcher, { base }: Redirection, { upstream, outer }: ProxiedOptions): URL | undefined {
  if (upstream !== undefined) return parseUpstream(upstream, "--upstream");
  if (base) return parseUpstream(base.url, base.source);
  return outer?.upstream === undefined ? undefined : parseUpstream(launcher.onShared(outer.upstream), "--upstream");
}

function openAiBaseUrl(env: NodeJS.ProcessEnv, upstream: string | undefined): URL {
  if (env.OPENAI_BASE_URL) return parseUpstream(env.OPENAI_BASE_URL, "OPENAI_BASE_URL");
  return new URL(upstream ? LAUNCHERS.codex.onShared(upstream) : (codex.api?.defaultBaseUrl({}) ?? ""));
}

export async function startProxied(clientCommand: ClientCommand, options: ProxiedOptions): Promise<Proxied> {
  const { client, head } = clientCommand;
  const launcher = LAUNCHERS[client ?? "claude"];
  const redirection = client ? launcher.redirect(clientCommand, process.cwd()) : redirectScript(clientCommand);
  const upstreams = launcher.upstreams(baseUrlOf(launcher, redirection, options));
  const openAi = client ? undefined : openAiBaseUrl(clientCommand.env, options.upstream);
  const onEntry = withLaunch(redirection.model, options.onEntry);
  const proxies: RunningProxy[] = [];
  const cleanUps: (() => void)[] = [];
  const listen = async (to: Upstreams): Promise<string> => {
    const proxy = await startProxy({ ...options, onEntry, listen: { port: 0 }, upstreams: to, env: redirection.env });
    proxies.push(proxy);
    return `http://127.0.0.1:${proxy.port}`;
  };
  const stopListening = (graceMs: number): Promise<unknown> =>
    Promise.all(proxies.map((proxy) => proxy.close(graceMs)));
  const close = async (): Promise<void> => {
    await stopListening(0);
    for (const cleanUp of cleanUps) cleanUp();
  };

  try {
    const { args, cleanUp, ...applied } = redirection.apply(await listen(upstreams), bypassing(redirection.env));
    const env = { ...applied.env };
    if (cleanUp) cleanUps.push(cleanUp);
    if (options.outer && redirection.bypassed)
      onEntry(gapEntry("unread", Date.now(), `a client ran without the proxy: ${redirection.bypassed}`));
    if (openAi) {
      // A port of its own, so that no request can take one vendor's key to the other.
      env.OPENAI_BASE_URL = await listen({ upstream: openAi });
      for (const variable of options.upstream === undefined ? SDK_VARIABLES : []) {
        if (!isLeftToDotEnv(variable, clientCommand.env, process.cwd())) continue;
        delete env[variable];
        onEntry(
          gapEntry(
            "unread",
            Date.now(),
            `a .env file sets ${variable}, so calls that use it pass the proxy by; export it`,
          ),
        );
      }
      const replaced = SDK_VARIABLES.map((variable) => [
        variable,
        { ours: env[variable], before: process.env[variable] },
      ]);
      const wrappers = installWrappers({ upstream: options.upstream, replaced: Object.fromEntries(replaced) }, onEntry);
      if (wrappers) {
        env.PATH = wrappers.path;
        cleanUps.push(wrappers.close);
      }
    }
    const { noTrafficHint } = redirection;
    return { command: [...head, ...args], env: { ...process.env, ...env }, noTrafficHint, stopListening, close };
  } catch (error) {
    await close();
    throw error;
  }
}
