/**
 * Streaming zstd, which Node 20 lacks, with bounded memory. The library trusts the window size that a frame states,
 * and unpacks all that it is fed at once, so the frames are walked here and it gets one block at a time.
 */

import { Decompress } from "fzstd";
import { checkSize } from "../../probes/journals/wire-reply.ts";

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
const BLOCK_HEADER_BYTES = 3;
const MAX_BLOCK_BYTES = 128 * 1024;
const CHECKSUM_BYTES = 4;

/** The most that the `zstd` command writes. */
const LARGEST_WINDOW_BYTES = 2 ** 31;

interface Frame {
  /** Bytes of header that have yet to be fed. */
  header: number;
  checksum: number;
}

/** Undefined until all of the header is there. */
function readFrameHeader(bytes: Buffer, maxWindowBytes: number): Frame | undefined {
  if (bytes.readUInt32LE(0) !== FRAME_MAGIC) throw new Error("not zstd");
  const [flags = 0, window = 0] = bytes.subarray(4, 6);
  const singleSegment = (flags >> 5) & 1;
  const sizeBytes = flags >> 6 ? 1 << (flags >> 6) : singleSegment;
  const header = 6 - singleSegment + ((1 << (flags & 3)) >> 1) + sizeBytes;
  if (bytes.length < header) return undefined;
  const contentSize = bytes.subarray(header - sizeBytes, header).reduceRight((size, byte) => size * 256 + byte, 0);
  checkSize(singleSegment ? contentSize : 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8), maxWindowBytes);
  return { header, checksum: flags & 4 ? CHECKSUM_BYTES : 0 };
}

export class ZstdDecoder {
  private pending: Buffer = Buffer.alloc(0);
  private frame?: Frame;
  private readonly ready: Buffer[] = [];
  private readonly library = new Decompress((data) => this.ready.push(Buffer.from(data)));

  constructor(private readonly maxWindowBytes = LARGEST_WINDOW_BYTES) {}

  *push(chunk: Buffer): Generator<Buffer> {
    this.pending = Buffer.concat([this.pending, chunk]);
    while (this.enterFrame() && this.frame) {
      const { header, checksum } = this.frame;
      if (this.pending.length < header + BLOCK_HEADER_BYTES) return;
      const block = this.pending.readUIntLE(header, BLOCK_HEADER_BYTES);
      const [isLast, isRun, size] = [block & 1, ((block >> 1) & 3) === 1, block >> 3];
      checkSize(size, MAX_BLOCK_BYTES);
      const length = header + BLOCK_HEADER_BYTES + (isRun ? 1 : size) + (isLast ? checksum : 0);
      if (this.pending.length < length) return;
      this.library.push(new Uint8Array(this.pending.subarray(0, length)));
      yield* this.ready.splice(0);
      this.pending = this.pending.subarray(length);
      this.frame = isLast ? undefined : { header: 0, checksum };
    }
  }

  /** Throws when the stream was cut off. */
  *end(): Generator<Buffer> {
    this.library.push(new Uint8Array(this.pending), true);
    yield* this.ready;
  }

  private enterFrame(): boolean {
    while (!this.frame && this.pending.length >= 8) {
      if (this.pending.readUInt32LE(0) >>> 4 !== SKIPPABLE_MAGIC) {
        this.frame = readFrameHeader(this.pending, this.maxWindowBytes);
        break;
      }
      const length = 8 + this.pending.readUInt32LE(4);
      checkSize(length, this.maxWindowBytes);
      if (this.pending.length < length) break;
      this.pending = this.pending.subarray(length);
    }
    return this.frame !== undefined;
  }
}
