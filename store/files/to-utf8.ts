/** Undoes what happened to a file when it was saved: compression and UTF-16. The first bytes name each, and both stream. */

import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import type { Chunks } from "./bytes.ts";
import { encodingOf } from "./text.ts";
import { ZstdDecoder } from "./zstd.ts";

type Unwrap = (chunks: Chunks) => Chunks;

const SIGNATURE_BYTES = 4;
const MAX_LAYERS = 3;

const gunzip: Unwrap = (chunks) => pipeline(Readable.from(chunks), createGunzip({ chunkSize: 128 * 1024 }), () => {});

export async function* unzstd(chunks: Chunks): Chunks {
  const zstd = new ZstdDecoder();
  for await (const chunk of chunks) yield* zstd.push(chunk);
  yield* zstd.end();
}

function transcode(encoding: string): Unwrap {
  return async function* (chunks) {
    const decoder = new TextDecoder(encoding);
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  };
}

/** Undefined for bytes that are UTF-8 as they are. */
export function unwrapperOf(head: Buffer): Unwrap | undefined {
  const signature = head.toString("hex", 0, SIGNATURE_BYTES);
  if (signature.startsWith("1f8b")) return gunzip;
  if (signature === "28b52ffd") return unzstd;
  const encoding = encodingOf(head);
  return encoding === "utf-8" ? undefined : transcode(encoding);
}

/** The first bytes of a stream, and the whole stream. */
export async function peek(chunks: Chunks, bytes: number): Promise<[head: Buffer, whole: Chunks]> {
  const iterator = chunks[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < bytes) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole(): Chunks {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head, whole()];
}

export async function* toUtf8(chunks: Chunks, layers = 0): Chunks {
  const [head, whole] = await peek(chunks, SIGNATURE_BYTES);
  const unwrap = layers < MAX_LAYERS ? unwrapperOf(head) : undefined;
  yield* unwrap ? toUtf8(unwrap(whole), layers + 1) : whole;
}
