/** Reads a copy of each model call, after it has been forwarded. Whatever goes wrong here becomes a gap, and no more. */

import type { IncomingHttpHeaders } from "node:http";
import type { ExtraRule } from "../../probes/commands/rule-table.ts";
import { exchangeEntry, gapEntry, type ResponseHead, type WireEntry } from "../../probes/journals/wire-exchange.ts";
import { type ReplyBuilder, ReplyReader } from "../../probes/journals/wire-reply.ts";
import { clientOfModelCall, RequestReader, unreadApiOf } from "../../probes/journals/wire-request.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { type Json, text } from "../../probes/util/json.ts";
import { BodyCopy } from "./body-copy.ts";

/** `left`: the client went away. `broken`: the upstream did. */
export type Ending = "finished" | "left" | "broken";

interface TappedReply {
  head: ResponseHead;
  copy: BodyCopy;
  builder: ReplyBuilder;
  fault: Promise<string | undefined>;
}

function copyOf(headers: Json): BodyCopy {
  return new BodyCopy(text(headers["content-encoding"]) ?? "");
}

async function readReply(copy: BodyCopy, builder: ReplyBuilder): Promise<string | undefined> {
  const reader = new ReplyReader(builder);
  const fault = await copy.read((chunk) => reader.push(chunk));
  try {
    if (!fault) reader.end();
    return fault ?? (reader.malformed ? "it is malformed" : undefined);
  } catch {
    return "it is too large";
  }
}

export class TappedExchange {
  readonly requestCopy: BodyCopy;
  private readonly requestFault: Promise<string | undefined>;
  private reply?: TappedReply;

  constructor(
    private readonly builderFor: (headers: Json) => ReplyBuilder,
    private readonly reader: RequestReader,
    headers: Json,
    private readonly onEnd: (entries: Promise<WireEntry[]>) => void,
  ) {
    const take = (chunk: Buffer): boolean => {
      reader.push(chunk);
      return reader.satisfied;
    };
    this.requestCopy = copyOf(headers);
    this.requestFault = this.requestCopy.read(take);
  }

  startReply(status: number, headers: IncomingHttpHeaders): BodyCopy {
    const [copy, builder] = [copyOf(headers), this.builderFor(headers)];
    this.reply = { head: { at: Date.now(), status, headers }, copy, builder, fault: readReply(copy, builder) };
    return copy;
  }

  end(ending: Ending): void {
    this.requestCopy.end();
    this.reply?.copy.end();
    if (this.reply) this.onEnd(this.entries(this.reply, ending));
  }

  private async entries({ head, builder, fault }: TappedReply, ending: Ending): Promise<WireEntry[]> {
    const [requestFault, replyFault] = await Promise.all([this.requestFault, fault]);
    const { request } = this.reader;
    const reply = builder.build(request.requested);
    const entry = exchangeEntry(request, head, reply);
    // An error page is nobody's answer, and a client that left saw no more than the tap did.
    if (head.status >= 300) return [entry];
    const unfinished = ending === "broken" ? "the upstream broke off" : "it ends early, or is in no known format";
    const faults = {
      request: requestFault ?? (request.requested ? undefined : "it names no model"),
      reply: replyFault ?? (reply.complete || ending === "left" ? undefined : unfinished),
    };
    const gaps = Object.entries(faults).flatMap(([part, why]) =>
      why ? [gapEntry(entry.session, head.at, `a ${part} was forwarded, but not read in full: ${why}`)] : [],
    );
    return [entry, ...gaps];
  }
}

export interface TapOptions {
  rules: readonly ExtraRule[];
  onEntry(entry: WireEntry): void;
}

export class Tap {
  private last: Promise<void> = Promise.resolve();
  private readonly latestSession: Record<string, string | undefined> = {};

  constructor(private readonly options: TapOptions) {}

  /** Undefined for a request that no model answers, or whose API is not read. */
  open(method: string, url: string, headers: Json): TappedExchange | undefined {
    const client = clientOfModelCall(method, url);
    if (!client) {
      const api = unreadApiOf(method, url);
      if (api)
        this.report(Promise.resolve([gapEntry("unread", Date.now(), `a call of ${api} was forwarded, but not read`)]));
      return undefined;
    }
    const reader = new RequestReader(client, headers);
    const { request } = reader;
    // A side request that names no session is made for the turn that has just begun. Only its cost depends on this.
    if (request.class === "turn") this.latestSession[client.id] = request.session;
    else if (request.class) request.session ??= this.latestSession[client.id];
    const builderFor = (replyHeaders: Json): ReplyBuilder =>
      client.api.replyBuilder(this.options.rules, replyHeaders, url);
    return new TappedExchange(builderFor, reader, headers, (entries) => this.report(entries));
  }

  /** Resolves when every exchange that has ended is reported. */
  flushed(): Promise<void> {
    return this.last;
  }

  /** In the order that the exchanges ended, however long each takes to read: a retry must follow its refusal. */
  private report(reading: Promise<WireEntry[]>): void {
    const failure = (error: unknown): WireEntry =>
      gapEntry("unread", Date.now(), `the tap failed (${reasonOf(error)})`);
    const entries = reading.catch((error) => [failure(error)]);
    this.last = this.last
      .then(async () => {
        for (const entry of await entries) this.options.onEntry(entry);
      })
      .catch((error) => this.options.onEntry(failure(error)));
  }
}
