/** Who may talk to the daemon: this machine's own programs with the token, and no web page but its own. */

import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

/** The Host check stops DNS rebinding, and the Origin check stops other pages in the browser. */
export function isLocalRequest(request: IncomingMessage): boolean {
  const { host = "", origin } = request.headers;
  const own = ["127.0.0.1", "localhost"].map((name) => `${name}:${request.socket.localPort}`);
  return own.includes(host.toLowerCase()) && (origin === undefined || own.some((name) => origin === `http://${name}`));
}

function isSameSecret(given: string, secret: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", secret, "buffer"));
}

export function bearerOf(request: IncomingMessage): string | undefined {
  return /^Bearer (\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

export function hasToken(request: IncomingMessage, token: string): boolean {
  const given = bearerOf(request);
  return given !== undefined && isSameSecret(given, token);
}
