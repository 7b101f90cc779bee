/** What a request says of itself: whose it is, and which model it asks for. */

import { claudeCode } from "../clients/claude-code/index.ts";
import type { Client, WireApi } from "../clients/client.ts";
import { CLIENTS } from "../clients/list.ts";
import { MemberScanner } from "../jsonl/member-scanner.ts";
import { type Json, name, object, parseJson, text } from "../util/json.ts";

export type WireClient = Client & { api: WireApi };

export interface WireRequest {
  client: string;
  session?: string;
  agent?: string;
  parentAgent?: string;
  class?: string;
  requested?: string;
  offersTools?: boolean;
  retry?: boolean;
  follows?: string;
  effort?: string;
}

/** In a tool's result, and in a request that goes on from a stored response. Inside a string the quotes are escaped. */
const ANSWERED_ID = /"(?:tool_use_id|tool_call_id|call_id|previous_response_id)"\s{0,9}:\s{0,9}"([\w.:-]{1,200})"/g;
const LONGEST_MATCH = 250;

const WIRE_CLIENTS = CLIENTS.filter((client): client is WireClient => client.api !== undefined);

/** Whose server a request is meant for. One that no client claims goes to the Messages API's. */
export function clientOfRequest(url: string, headers: Json): WireClient {
  return WIRE_CLIENTS.find(({ api }) => api.claims(url, headers)) ?? claudeCode;
}

/** Undefined for a request that no model answers, such as a token count. */
export function clientOfModelCall(method: string, url: string): WireClient | undefined {
  return method === "POST" ? WIRE_CLIENTS.find(({ api }) => api.modelCall.test(url)) : undefined;
}

const UNREAD_APIS: [name: string, path: RegExp][] = [
  ["a text completions API", /\/(complete|completions)\/?$/],
  ["a batch API", /\/batches\/?$/],
  ["a cloud provider's API", /(:(stream)?(generateContent|rawPredict)|\/(invoke|converse)(-[a-z-]+)?)$/i],
  ["the Assistants API", /\/threads\/([^/]+\/)?runs\/?$/],
];

/** The API of a request that a model answers, in a form that the tap cannot read. */
export function unreadApiOf(method: string, url: string): string | undefined {
  const [path = ""] = url.split("?", 1);
  return method === "POST" ? UNREAD_APIS.find(([, pattern]) => pattern.test(path))?.[0] : undefined;
}

export class RequestReader {
  readonly request: WireRequest;
  private readonly scanner = new MemberScanner((opening) => this.takeMember(opening));
  private tail = "";

  constructor({ id, api }: WireClient, headers: Json) {
    this.request = { client: id, ...api.readHeaders(headers) };
    if (this.request.class === undefined) this.request.offersTools = false;
    // Both vendors' SDKs number their attempts.
    if (Number(headers["x-stainless-retry-count"]) > 0) this.request.retry = true;
  }

  /** Clients name the model first, so where the headers say the rest, the conversation is never looked at. */
  get satisfied(): boolean {
    const { requested, session, offersTools } = this.request;
    return requested !== undefined && session !== undefined && offersTools !== false;
  }

  push(chunk: Buffer): void {
    this.scanner.push(chunk);
    if (this.request.session === undefined) this.findAnswered(chunk);
  }

  /** With no session, the last id that a request answers is all that joins it to the request before. */
  private findAnswered(chunk: Buffer): void {
    const piece = this.tail + chunk.toString("latin1");
    for (const [, id] of piece.matchAll(ANSWERED_ID)) this.request.follows = id;
    this.tail = piece.slice(-LONGEST_MATCH);
  }

  private takeMember(opening: string): void {
    const { request } = this;
    if (request.class === undefined && /^\s*"tools"\s*:\s*\[\s*\{/.test(opening)) request.offersTools = true;
    if (!/^\s*"(model|metadata|output_config|reasoning(_effort)?)"/.test(opening)) return;
    const { model, metadata, output_config, reasoning, reasoning_effort } = object(parseJson(`{${opening}}`));
    request.effort ??= name(reasoning_effort ?? object(output_config ?? reasoning).effort);
    request.requested ??= name(model);
    // Older versions of Claude Code name the session only here.
    request.session ??= /session(?:_|_id":")([0-9a-f-]{36})/.exec(text(object(metadata).user_id) ?? "")?.[1];
  }
}
