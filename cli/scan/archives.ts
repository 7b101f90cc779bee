/** The files inside zip and tar archives, as streams. Nothing is unpacked to disk. */

import { pipeline, Readable } from "node:stream";
import { createInflateRaw } from "node:zlib";
import type { Entry } from "yauzl";
import { sumOf } from "../../probes/util/collections.ts";
import { withCommas } from "../../probes/util/text.ts";
import type { Chunks } from "../../store/files/bytes.ts";
import { unzstd } from "../../store/files/to-utf8.ts";

const MIB = 1024 * 1024;
const ALWAYS_UNPACKED_BYTES = 64 * MIB;
const MAX_RATIO = 500;
const MAX_ARCHIVE_BYTES = 4096 * MIB;
const MAX_MEMBERS = 200_000;

/** A zip is read from its end, so one that is not a file by itself must be held in memory. */
const MAX_HELD_ZIP_BYTES = 128 * MIB;

/** Enough of a file's start to tell what it is. */
export const HEAD_BYTES = 262;

const UNOPENED: [name: string, signature: RegExp][] = [
  ["7z", /^377abcaf271c/],
  ["rar", /^526172211a07/],
  ["xz", /^fd377a585a00/],
  ["bzip2", /^425a683[1-9]314159/],
  ["lz4", /^04224d18/],
  ["Parquet", /^50415231/],
];

export interface Member {
  name: string;
  chunks: Chunks;
}

export class TooLarge extends Error {}

/** Keeps what one file unpacks to, at every depth, in proportion to its own size. */
export class UnpackLimit {
  /** The bytes of the file itself that have been read. */
  packed = 0;
  private unpacked = 0;
  private members = 0;

  constructor(private readonly fileBytes: number) {}

  async *count(chunks: Chunks): Chunks {
    for await (const chunk of chunks) {
      this.unpacked += chunk.length;
      checkRatio(this.unpacked, this.packed);
      yield chunk;
    }
  }

  /** Refuses on the archive's own word, before any of it is unpacked. */
  admit(members: number, bytes: number): void {
    this.members += members;
    if (this.members > MAX_MEMBERS) throw new TooLarge(`it holds more than ${withCommas(MAX_MEMBERS)} files`);
    if (this.unpacked + bytes > MAX_ARCHIVE_BYTES) throw new TooLarge("it unpacks to more than 4 GiB");
    if (this.fileBytes > 0) checkRatio(this.unpacked + bytes, this.fileBytes);
  }
}

function checkRatio(unpacked: number, packed: number): void {
  if (unpacked > Math.max(ALWAYS_UNPACKED_BYTES, packed * MAX_RATIO))
    throw new TooLarge(`it unpacks to more than 64 MiB and ${MAX_RATIO} times its size`);
}

/** Throws for a kind that is not opened. */
export function archiveKind(head: Buffer): "zip" | "tar" | undefined {
  const signature = head.toString("hex", 0, 8);
  if (/^504b(0304|0506|0708)/.test(signature)) return "zip";
  if (head.toString("latin1", 257, 262) === "ustar" && head.includes(0)) return "tar";
  const [name] = UNOPENED.find(([, pattern]) => pattern.test(signature)) ?? [];
  if (name) throw new Error(`it is a ${name} file, which is not opened; unpack it first`);
  return undefined;
}

/** Inspect compresses with zstd, which the library does not know. */
function unpackEntry(entry: Entry, raw: Readable): Chunks {
  if (entry.isEncrypted()) throw new Error("it is encrypted");
  if (entry.compressionMethod === 0) return raw;
  if (entry.compressionMethod === 8) return pipeline(raw, createInflateRaw({ chunkSize: 64 * 1024 }), () => {});
  if (entry.compressionMethod === 93) return unzstd(raw);
  throw new Error(`its compression method ${entry.compressionMethod} is not known; unpack it first`);
}

async function hold(chunks: Chunks): Promise<Buffer> {
  const held: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_HELD_ZIP_BYTES) throw new TooLarge("it holds a zip of more than 128 MiB; unpack that first");
    held.push(chunk);
  }
  return Buffer.concat(held);
}

/** `source` is a path, or the bytes. */
export async function* zipMembers(source: string | Chunks, limit: UnpackLimit): AsyncIterable<Member> {
  const { openPromise, fromBufferPromise } = (await import("yauzl")).default;
  const options = { autoClose: false };
  const zip = await (typeof source === "string"
    ? openPromise(source, options)
    : fromBufferPromise(await hold(source), options));
  try {
    limit.admit(zip.entryCount, 0);
    // Inspect appends a sample again when it retries it, and reads only the later one.
    const entries = new Map<string, Entry>();
    for await (const entry of zip.eachEntry()) if (!entry.fileName.endsWith("/")) entries.set(entry.fileName, entry);
    limit.admit(
      0,
      sumOf(entries.values(), (entry) => entry.uncompressedSize),
    );
    for (const [name, entry] of entries) {
      const raw = await zip.openReadStreamPromise(entry, { decodeFileData: false });
      try {
        yield { name, chunks: unpackEntry(entry, raw) };
      } finally {
        raw.destroy();
      }
    }
  } finally {
    zip.close();
  }
}

export async function* tarMembers(chunks: Chunks, limit: UnpackLimit): AsyncIterable<Member> {
  const { extract } = (await import("tar-stream")).default;
  const tar = extract();
  Readable.from(chunks)
    .on("error", (error) => tar.destroy(error))
    .pipe(tar as unknown as NodeJS.WritableStream);
  for await (const entry of tar) {
    const { name, type, size } = entry.header;
    limit.admit(1, size);
    if (type === "file" || type === "contiguous-file") yield { name, chunks: entry as Chunks };
    else entry.resume();
  }
}
