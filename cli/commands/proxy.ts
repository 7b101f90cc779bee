import { once } from "node:events";
import type { Command } from "commander";
import { createLog } from "../../daemon/log.ts";
import { JournalWriter } from "../../daemon/proxy/journal-writer.ts";
import { type ProxyOptions, startProxy } from "../../daemon/proxy/server.ts";
import { PROXY_PORT, parseUpstream, type Upstreams } from "../../daemon/proxy/upstreams.ts";
import { clientName } from "../../probes/clients/list.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { findPaths, journalPath } from "../../store/paths.ts";
import { wordSettingsFault } from "../../store/settings/last-good.ts";
import { readSettings } from "../../store/settings/settings.ts";
import { announceProxy, prepareStateFolder } from "../../store/state-files.ts";
import { examples, wholeNumber } from "../options.ts";
import { stopSignal } from "../signals.ts";

interface ProxyCommandOptions {
  upstream?: string;
  claudeUpstream?: string;
  codexUpstream?: string;
  port?: number;
}

const FIRST_SYSTEMD_SOCKET = 3;

/** How long a stop waits for replies under way. In a restart, new connections wait for as long. */
const GRACE_MS = 20_000;

function whereToListen(port = PROXY_PORT): ProxyOptions["listen"] {
  const { LISTEN_PID, LISTEN_FDS } = process.env;
  return Number(LISTEN_PID) === process.pid && Number(LISTEN_FDS) > 0 ? { fd: FIRST_SYSTEMD_SOCKET } : { port };
}

function describeRoutes({ upstream, ...own }: Upstreams): string {
  const others = Object.entries(own).flatMap(([id, url]) =>
    url ? `, and for ${clientName(id)} to ${url.origin}` : [],
  );
  return `${upstream?.origin ?? "the vendor's API"}${others.join("")}`;
}

async function proxy(options: ProxyCommandOptions): Promise<void> {
  const signal = stopSignal();
  const parse = (url: string | undefined, flag: string): URL | undefined =>
    url === undefined ? undefined : parseUpstream(url, flag);
  const upstreams = {
    upstream: parse(options.upstream, "--upstream"),
    "claude-code": parse(options.claudeUpstream, "--claude-upstream"),
    codex: parse(options.codexUpstream, "--codex-upstream"),
  };
  const paths = findPaths();
  const log = createLog();
  // Sessions depend on the proxy, so neither bad settings nor a full disk keeps it from starting.
  const carryOn = (error: unknown): undefined => void log.warn(`${reasonOf(error)} Traffic is forwarded all the same.`);
  const settings = await readSettings(paths);
  if (settings.fault) log.warn(`${wordSettingsFault(settings)} Traffic is forwarded all the same.`);
  const journal = new JournalWriter(
    (session) => journalPath(paths.journals, session, "wire"),
    (message) => log.warn(message),
  );
  const { port, close } = await startProxy({
    listen: whereToListen(options.port),
    upstreams,
    env: process.env,
    rules: settings.effectRules,
    onEntry(entry) {
      journal.add(entry);
      if (entry.event === "gap") log.warn({ session: entry.session }, `Gap: ${entry.reason}.`);
    },
    onFailure: (origin, reason) => log.warn(`${origin} failed (${reason}), so the client's connection was dropped.`),
  });

  let withdraw = (): void => {};
  try {
    prepareStateFolder(paths);
    withdraw = announceProxy(paths.state, port);
  } catch (error) {
    carryOn(error);
  }
  const url = `http://127.0.0.1:${port}`;
  log.info({ port }, `Listening on ${url}, and forwarding to ${describeRoutes(upstreams)}.`);
  log.info(`For Claude Code, set ANTHROPIC_BASE_URL=${url}. For Codex, set openai_base_url = "${url}/v1".`);

  if (!signal.aborted) await once(signal, "abort");
  withdraw();
  log.info("Stopping, once the replies under way have ended.");
  await close(GRACE_MS);
  await journal.close();
}

export function define(command: Command): void {
  command
    .option("--upstream <url>", "forward everything here (default: each vendor's API)")
    .option("--claude-upstream <url>", "forward Claude Code's requests here instead")
    .option("--codex-upstream <url>", "forward Codex's requests here instead")
    .option("--port <n>", "listen on this port; 0 picks a free one (default: 7928)", wholeNumber(65535))
    .addHelpText("after", examples("proxy", "proxy --upstream https://gateway.example.com --port 8080"))
    .action(proxy);
}
