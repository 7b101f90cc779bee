/** Who may talk to the daemon: this machine's own programs with the token, and no web page but its own. */

import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { readOrEmpty } from "../../store/files/text.ts";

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

/** Linux lists each socket with its owner. Elsewhere, and for a port that is forwarded into a container, this is false. */
export function isFromAnotherUser({ socket }: IncomingMessage): boolean {
  const port = (number = 0): string => number.toString(16).toUpperCase().padStart(4, "0");
  const row = new RegExp(
    `0100007F:${port(socket.remotePort)} \\w*0100007F:${port(socket.localPort)}(?: +\\S+){4} +(\\d+)`,
  );
  const owner = Number(row.exec(readOrEmpty("/proc/net/tcp") + readOrEmpty("/proc/net/tcp6"))?.[1] ?? 0);
  return owner !== 0 && owner !== process.getuid?.();
}
