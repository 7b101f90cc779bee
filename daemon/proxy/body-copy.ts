/** The tap's copy of one body. Adding to it never waits: a reader that falls behind loses the copy. */

import { pipeline, Readable, type Transform } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { checkSize, Unreadable } from "../../probes/journals/wire-reply.ts";
import type { Chunks } from "../../store/files/bytes.ts";
import { ZstdDecoder } from "../../store/files/zstd.ts";

const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;
const MAX_UNPACKED_BYTES = 128 * 1024 * 1024;

/** Traffic gets its turn whenever this much has been read. */
const SLICE_BYTES = 64 * 1024;

/** The most that HTTP allows (RFC 9659). */
const MAX_ZSTD_WINDOW_BYTES = 8 * 1024 * 1024;

async function* unzstd(chunks: Chunks): Chunks {
  const zstd = new ZstdDecoder(MAX_ZSTD_WINDOW_BYTES);
  for await (const chunk of chunks) yield* zstd.push(chunk);
  try {
    yield* zstd.end();
  } catch {
    // The reader sees that the end is missing.
  }
}

function through(chunks: Chunks, unpacker: Transform): Chunks {
  // Errors reach the reader through the last stream.
  return pipeline(Readable.from(chunks, { highWaterMark: 1 }), unpacker, () => {});
}

/** A stream that was cut is unpacked as far as it goes. */
function unpack(chunks: Chunks, encoding: string): Chunks {
  if (encoding === "" || encoding === "identity") return chunks;
  if (encoding === "zstd") return unzstd(chunks);
  if (encoding === "br")
    return through(chunks, createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH }));
  if (/^((x-)?gzip|deflate)$/.test(encoding))
    return through(chunks, createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }));
  throw new Unreadable("its content encoding is unknown");
}

export class BodyCopy {
  private queue: Buffer[] = [];
  private backlog = 0;
  private ended = false;
  private overflowed = false;
  private wake?: () => void;

  constructor(private readonly encoding: string) {}

  add(chunk: Buffer): void {
    if (this.ended) return;
    this.backlog += chunk.length;
    this.overflowed = this.backlog > MAX_BACKLOG_BYTES;
    if (this.overflowed) return this.end();
    this.queue.push(chunk);
    this.wake?.();
  }

  end(): void {
    this.ended = true;
    this.wake?.();
  }

  /** Hands over the unpacked bytes until `take` returns true. Resolves to the reason, if it could not go on. */
  async read(take: (chunk: Buffer) => unknown): Promise<string | undefined> {
    let [total, sinceTurn] = [0, 0];
    try {
      for await (const chunk of unpack(this.chunks(), this.encoding.trim().toLowerCase())) {
        total += chunk.length;
        checkSize(total, MAX_UNPACKED_BYTES);
        if (take(chunk) === true) return undefined;
        sinceTurn += chunk.length;
        if (sinceTurn < SLICE_BYTES) continue;
        sinceTurn = 0;
        // A long backlog costs more in memory than reading it costs in time.
        if (this.backlog < SLICE_BYTES * 4 || this.encoding !== "") await nextTurn();
      }
      return this.overflowed ? "the tap fell behind" : undefined;
    } catch (error) {
      return error instanceof Unreadable ? error.message : "it is malformed";
    } finally {
      this.queue = [];
      this.end();
    }
  }

  private async *chunks(): AsyncGenerator<Buffer> {
    while (!this.ended || this.queue.length > 0) {
      const chunk = this.queue.shift();
      if (chunk) {
        this.backlog -= chunk.length;
        yield chunk;
      } else {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
    }
  }
}
