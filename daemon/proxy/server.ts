/** The proxy's HTTP server, on loopback only. It is no open relay. */

import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, reasonOf, UserError } from "../../probes/util/errors.ts";
import { isLocalRequest } from "../http/access.ts";
import { createDispatcher, MAX_HEADER_BYTES } from "./dispatcher.ts";
import { forward } from "./forward.ts";
import { Tap, type TapOptions } from "./tap.ts";
import { refuseLoops, targetOf, type Upstreams } from "./upstreams.ts";

export interface ProxyOptions extends TapOptions {
  /** A port, or a socket that is already listening. */
  listen: { port: number } | { fd: number };
  upstreams: Upstreams;
  env: NodeJS.ProcessEnv;
  /** A client's connection was dropped, because the upstream's failed. */
  onFailure(origin: string, reason: string): void;
}

export interface RunningProxy {
  port: number;
  /** Takes no more connections, and gives those in use this long to finish. */
  close(graceMs: number): Promise<void>;
}

function refusalOf(request: IncomingMessage): [number, string] | undefined {
  if (!request.url?.startsWith("/")) return [400, "swapwatch is no general proxy; give its address as the base URL."];
  if (!isLocalRequest(request)) return [403, "swapwatch serves only programs that call it 127.0.0.1 or localhost."];
  // Codex takes this to mean that it should use server-sent events.
  if (/websocket/i.test(request.headers.upgrade ?? "")) return [426, "swapwatch carries no websockets; use HTTP."];
  return undefined;
}

function refuse(response: ServerResponse, [status, message]: [number, string]): void {
  response.statusCode = status;
  response.setHeader("content-type", "text/plain").setHeader("connection", "close").end(`${message}\n`);
}

/** Node reports a failure to reach any of several addresses with a code and no message. */
function explain(error: Error): string {
  return codeOf(error) === "ECONNREFUSED" ? "connection refused" : reasonOf(error) || codeOf(error);
}

async function listen(server: Server, where: ProxyOptions["listen"]): Promise<number> {
  try {
    await once(server.listen("fd" in where ? where : { ...where, host: "127.0.0.1" }), "listening");
  } catch (error) {
    if ("fd" in where) throw new UserError(`Cannot use systemd's socket (${reasonOf(error)}); check ListenStream.`, 1);
    const reason = codeOf(error) === "EADDRINUSE" ? "it is in use" : reasonOf(error);
    throw new UserError(`Cannot listen on port ${where.port} (${reason}); choose another with --port.`, 1);
  }
  const address = server.address();
  if (typeof address === "object" && address?.address === "127.0.0.1") return address.port;
  throw new UserError("The socket from systemd is not on loopback; set ListenStream to 127.0.0.1 and a port.");
}

async function drain(server: Server, graceMs: number): Promise<void> {
  let open = true;
  server.close(() => {
    open = false;
  });
  for (const deadline = performance.now() + graceMs; open; await sleep(5)) {
    if (performance.now() < deadline) server.closeIdleConnections();
    else server.closeAllConnections();
  }
}

export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const { upstream, ...others } = options.upstreams;
  const mayUseTls = !upstream || [upstream, ...Object.values(others)].some((url) => url?.protocol === "https:");
  // Each protocol may have a proxy of its own kind.
  const plain = createDispatcher(options.env, "http", false);
  const secure = mayUseTls ? createDispatcher(options.env, "https", true) : plain;
  const tap = new Tap(options);
  // No timeouts: closing an idle connection can cross with the client's next request.
  const limits = { requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES };
  const server = createServer(limits, (request, response) => {
    const refusal = refusalOf(request);
    if (refusal) return refuse(response, refusal);
    const { method = "", url = "", headers } = request;
    const target = targetOf(options.upstreams, url, headers);
    const onFailure = (error: Error): void => options.onFailure(target.origin, explain(error));
    if (!server.listening) response.shouldKeepAlive = false;
    const dispatcher = target.origin.startsWith("https:") ? secure : plain;
    forward(dispatcher, { request, response, target, tapped: tap.open(method, url, headers), onFailure });
  });
  server.on("connect", (_, socket) => {
    socket.on("error", () => {});
    socket.end("HTTP/1.1 405 Method Not Allowed\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", () =>
      socket.destroy(),
    );
  });
  try {
    const port = await listen(server, options.listen);
    await refuseLoops(options.upstreams, port);
    // A connection that cannot be accepted, as when descriptors run out, must not end the others.
    server.on("error", () => {});
    let draining: Promise<void> | undefined;
    return {
      port,
      async close(graceMs) {
        // A second call can shorten the wait.
        if (graceMs === 0 && draining) server.closeAllConnections();
        draining ??= drain(server, graceMs);
        await draining;
        await Promise.all([plain.destroy(), secure.destroy()]);
        await tap.flushed();
      },
    };
  } catch (error) {
    server.close().closeAllConnections();
    throw error;
  }
}
