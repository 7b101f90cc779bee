/** Bytes of one reply in, events out: a stream of server-sent events, or one JSON object. Any chunking reads the same. */

import { createParser } from "eventsource-parser";
import { isObject, type Json, parseJson } from "../util/json.ts";
import type { WireReply } from "./wire-journal.ts";

/** The most that is held of one event, one JSON reply, or the inputs of the calls still streaming. */
export const MAX_HELD_CHARS = 4 * 1024 * 1024;
export const MAX_CALLS = 1000;

/** Stands for the stop reason of a reply that should have one. */
export const NO_STOP_REASON = "none";

/** Why the tap cannot read on. The message goes into the journal, so it quotes nothing. */
export class Unreadable extends Error {}

export function checkSize(size: number, most: number): void {
  if (size > most) throw new Unreadable("it is too large");
}

/** One API's reading of a reply. */
export interface ReplyBuilder {
  takeEvent(event: Json): void;
  takeWhole(body: Json): void;
  build(requested: string | undefined): WireReply;
}

export class ReplyReader {
  /** Some part was not JSON, and was passed over. */
  malformed = false;
  private readonly decoder = new TextDecoder();
  private form?: "events" | "whole";
  private whole = "";
  private readonly parser = createParser({
    maxBufferSize: MAX_HELD_CHARS,
    onEvent: ({ data }) => this.takeData(data),
    onError: ({ type }) => {
      if (type === "max-buffer-size-exceeded") checkSize(Infinity, MAX_HELD_CHARS);
    },
  });

  constructor(private readonly builder: ReplyBuilder) {}

  push(chunk: Buffer): void {
    const decoded = this.decoder.decode(chunk, { stream: true });
    const piece = this.form ? decoded : decoded.trimStart();
    if (piece === "") return;
    // Gateways mislabel their replies, so the content decides.
    this.form ??= piece.startsWith("{") ? "whole" : "events";
    if (this.form === "events") return this.parser.feed(piece);
    checkSize(this.whole.length + piece.length, MAX_HELD_CHARS);
    this.whole += piece;
  }

  end(): void {
    // The parser holds back a last carriage return until it sees what follows.
    if (this.form === "events") return this.parser.feed("\n");
    const body = parseJson(this.whole);
    if (isObject(body)) this.builder.takeWhole(body);
  }

  private takeData(data: string): void {
    checkSize(data.length, MAX_HELD_CHARS);
    const event = parseJson(data);
    if (isObject(event)) this.builder.takeEvent(event);
    else if (data !== "" && data !== "[DONE]") this.malformed = true;
  }
}
