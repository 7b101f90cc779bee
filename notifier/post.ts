/** One POST to a receiver. Its address is a secret and its answer is untrusted, so no error repeats either. */

import { STATUS_CODES } from "node:http";
import { unescape as unescapeText } from "node:querystring";
import type { SecureContextOptions } from "node:tls";
import type { Dispatcher } from "undici";
import { codeOf } from "../probes/util/errors.ts";
import { proxyFor } from "./proxy-variables.ts";
import { Rejected, RetryLater } from "./sink.ts";

export interface Receiver {
  url: string;
  headers?: Record<string, string>;
  timeoutMs?: number;
  tls?: Pick<SecureContextOptions, "ca" | "cert" | "key">;
}

export interface Message {
  headers: Record<string, string>;
  body: string | Buffer;
}

export type Post = (message: Message, signal: AbortSignal) => Promise<void>;

const TIMEOUT_MS = 10_000;
/** These blame the message. Any other status is about the receiver or its address, which may yet be put right. */
const REJECTIONS = [400, 413, 422];
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const NETWORK_FAULTS: [RegExp, string][] = [
  [/ECONNREFUSED/, "the connection was refused; check that the receiver is running"],
  [/ENOTFOUND|EAI_AGAIN/, "its host name was not found; check the address and the network"],
  [/ECONNRESET|EPIPE|UND_ERR_SOCKET/, "the receiver closed the connection; check its log"],
  [/CERT|SIGNATURE/, "its certificate is not trusted; name its authority in NODE_EXTRA_CA_CERTS"],
];

/** Seconds or a date. */
export function parseRetryAfter(header: unknown, now: number): number | undefined {
  if (typeof header !== "string") return undefined;
  const waitMs = /^\s*\d+\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

function adviceFor(status: number): string {
  if (status < 400) return "redirects are not followed, so give the new address";
  if (status === 401 || status === 403) return "check the address and the credentials";
  if (status === 413) return "raise the receiver's size limit";
  if (status === 429) return "it wants fewer requests";
  return status < 500 ? "check the address and the format" : "check the receiver";
}

function refusal({ statusCode, headers }: Dispatcher.ResponseData): Error {
  const message = `it answered ${`${statusCode} ${STATUS_CODES[statusCode] ?? ""}`.trim()}; ${adviceFor(statusCode)}`;
  if (REJECTIONS.includes(statusCode)) return new Rejected(message);
  const waitMs = parseRetryAfter(headers["retry-after"], Date.now());
  return waitMs === undefined ? new Error(message) : new RetryLater(message, waitMs);
}

function explain(error: unknown): string {
  const code = codeOf(error);
  const known = NETWORK_FAULTS.find(([pattern]) => pattern.test(code))?.[1];
  return known ?? `the request failed${code && ` (${code})`}; check the address and the network`;
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescapeText(`${username}:${password}`)).toString("base64")}` };
}

export function poster({ url, headers, timeoutMs = TIMEOUT_MS, tls }: Receiver): Post {
  const target = new URL(url);
  return async (message, signal) => {
    // Loaded late: an idle daemon should not hold an HTTP client in memory.
    const { EnvHttpProxyAgent } = await import("undici");
    signal.throwIfAborted();
    // A connection of its own, so that ending it frees all that a hung receiver holds.
    const hangUp = new AbortController();
    const connect = { ...tls, signal: hangUp.signal, timeout: 0 };
    const proxy = LOOPBACK.test(target.hostname)
      ? ""
      : proxyFor(target.protocol === "https:" ? "https" : "http", process.env);
    const agent = new EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy, connect, requestTls: connect });
    const end = (): void => {
      agent.destroy().catch(() => {});
      // The agent does not hold a socket that is still connecting, and that one would delay a shutdown.
      hangUp.abort();
    };
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      end();
    }, timeoutMs);
    signal.addEventListener("abort", end);
    let response: Dispatcher.ResponseData;
    try {
      response = await agent.request({
        origin: target.origin,
        path: target.pathname + target.search,
        method: "POST",
        headers: { "user-agent": "swapwatch", ...basicAuthorization(target), ...headers, ...message.headers },
        body: message.body,
      });
      // The status says it all. The body is never read, however long it is.
      response.body.on("error", () => {});
    } catch (error) {
      throw new Error(timedOut ? `it gave no answer in ${timeoutMs / 1000} s; check the receiver` : explain(error));
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      end();
    }
    if (response.statusCode >= 300) throw refusal(response);
  };
}
