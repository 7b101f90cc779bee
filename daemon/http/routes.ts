/** Which request gets what, and what it must show first. */

import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "pino";
import { explainStoreError, isStoreError } from "../../store/sql/store.ts";
import { bearerOf, hasToken, isFromAnotherUser, isLocalRequest } from "./access.ts";
import { answerAck, answerApi, type Sources } from "./api.ts";
import type { Changes } from "./changes.ts";
import { pageFile } from "./page.ts";
import { HttpError, type HttpReply, json, send } from "./reply.ts";
import type { SignIn } from "./sign-in.ts";

export interface Site extends Sources {
  token: string;
  signIn: SignIn;
  changes: Changes;
  log: Logger;
}

export function urlOf(request: IncomingMessage): URL {
  return new URL(request.url?.startsWith("/") ? `http://127.0.0.1${request.url}` : "http://127.0.0.1/-");
}

function unauthorised(message: string): HttpError {
  return new HttpError(401, message, { "www-authenticate": "Bearer" });
}

function requireMethod(request: IncomingMessage, ...methods: string[]): void {
  const allow = methods.join(", ");
  if (!methods.includes(request.method ?? "")) throw new HttpError(405, `This path takes only ${allow}.`, { allow });
}

function redeemCode(request: IncomingMessage, signIn: SignIn): HttpReply {
  requireMethod(request, "POST");
  // The code is in the browser's arguments, which every user can list.
  if (isFromAnotherUser(request)) throw new HttpError(403, "Only the user who runs the daemon can sign a browser in.");
  const key = signIn.redeem(bearerOf(request) ?? "", Date.now());
  if (!key) throw unauthorised('This code was used or has expired; run "swapwatch open" again.');
  return json({ key });
}

/** Undefined when the response has become a stream. */
async function route(request: IncomingMessage, response: ServerResponse, site: Site): Promise<HttpReply | undefined> {
  if (!isLocalRequest(request))
    throw new HttpError(403, "The Host or Origin is not the daemon's own; use 127.0.0.1 with the daemon's port.");
  const url = urlOf(request);
  const { pathname } = url;
  if (pathname === "/sign-in/key") return redeemCode(request, site.signIn);
  const file = await pageFile(pathname);
  const isPage = pathname.startsWith("/api/") && hasToken(request, site.signIn.pageKey);
  if (!file && !isPage && !hasToken(request, site.token))
    throw unauthorised('The token is missing or wrong; send "Authorization: Bearer" with the one in daemon.json.');
  if (pathname === "/sign-in/code") {
    requireMethod(request, "POST");
    return json({ code: site.signIn.issue(Date.now()) });
  }
  if (pathname === "/api/changes") {
    requireMethod(request, "GET");
    return void site.changes.add(response);
  }
  const acknowledged = /^\/api\/sessions\/([^/]+)\/ack$/.exec(pathname)?.[1];
  if (acknowledged !== undefined) {
    requireMethod(request, "POST", "DELETE");
    return answerAck(request, acknowledged, site).finally(() => site.changes.wake());
  }
  requireMethod(request, "GET", "HEAD");
  if (pathname === "/metrics") return (await import("./metrics.ts")).answerMetrics(site);
  return file ?? answerApi(url, site, request.headers["if-none-match"]);
}

function asHttpError(error: unknown, log: Logger): HttpError {
  if (error instanceof HttpError) return error;
  if (isStoreError(error)) return new HttpError(503, `Cannot read the store: ${explainStoreError(error)}.`);
  log.error({ err: error }, "A request failed.");
  return new HttpError(500, "The daemon failed to answer; its log has the cause.");
}

/** Never rejects: no request may take the daemon down. */
export async function respond(request: IncomingMessage, response: ServerResponse, site: Site): Promise<void> {
  const reply = await route(request, response, site).catch((error: unknown): HttpReply => {
    const { status, message, headers } = asHttpError(error, site.log);
    return { status, ...json({ error: message }, headers) };
  });
  if (reply) send(response, reply);
}
