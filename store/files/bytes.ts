import { readSync } from "node:fs";

const CHUNK_BYTES = 1024 * 1024;

export type Chunks = AsyncIterable<Buffer>;

let scratch: Buffer | undefined;

export function readRange(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let read = 1; read > 0 && filled < length; filled += read)
    read = readSync(fd, bytes, filled, length - filled, offset + filled);
  return bytes.subarray(0, filled);
}

/**
 * Every chunk is the same buffer: use it before anything else reads.
 * A chunk ends at a line's end where it can, which spares the line splitter from copying the rest.
 */
export function* readChunks(fd: number, from: number, to: number, chunkBytes = CHUNK_BYTES): Generator<Buffer> {
  scratch ??= Buffer.allocUnsafe(CHUNK_BYTES);
  for (let offset = from; offset < to; ) {
    const read = readSync(fd, scratch, 0, Math.min(chunkBytes, to - offset), offset);
    if (read === 0) return;
    const length = (offset + read < to && scratch.lastIndexOf(0x0a, read - 1) + 1) || read;
    offset += length;
    yield scratch.subarray(0, length);
  }
}
