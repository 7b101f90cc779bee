/** Reads a zstd file a piece at a time. No cursor can point into one, so the place is kept in memory. */

import { type DecodeOptions, type DecoderState, FileDecoder } from "../../probes/jsonl/file-decoder.ts";
import type { ParseError } from "../../probes/jsonl/record-reader.ts";
import { addParseError } from "../../probes/jsonl/record-reader.ts";
import type { Fact } from "../../probes/session/facts.ts";
import { readRange } from "../../store/files/bytes.ts";
import { ZstdDecoder } from "../../store/files/zstd.ts";

const CHUNK_BYTES = 64 * 1024;

export class CompressedFile {
  /** How many pieces it has given. */
  pieces = 0;
  private readonly facts: Fact[] = [];
  private readonly parseErrors: ParseError[] = [];
  private readonly decoder: FileDecoder;
  private readonly blocks = this.unpack();
  /** The file is opened anew for each piece. */
  private fd = -1;

  /** `version` names the content that is being read. */
  constructor(
    file: string,
    readonly version: string,
    options: DecodeOptions,
  ) {
    const listener = {
      fact: (fact: Fact) => this.facts.push(fact),
      parseError: (parseError: ParseError) => addParseError(this.parseErrors, parseError),
    };
    this.decoder = new FileDecoder({ file, options, listener });
  }

  /** Decodes about `bytes` more, as unpacked. */
  read(fd: number, bytes: number): { facts: Fact[]; parseErrors: ParseError[]; state: DecoderState; atEnd: boolean } {
    const { decoder } = this;
    this.fd = fd;
    // Every piece starts with its session's fact, as those of a plain file do.
    if (decoder.state.start) this.facts.push(structuredClone(decoder.state.start));
    let atEnd = false;
    for (let unpacked = 0; unpacked < bytes && !atEnd; ) {
      const block = this.blocks.next();
      if (block.done) decoder.end();
      else decoder.push(block.value);
      unpacked += block.value?.length ?? 0;
      atEnd = block.done === true;
    }
    this.pieces++;
    return { facts: this.facts.splice(0), parseErrors: this.parseErrors.splice(0), state: decoder.state, atEnd };
  }

  private *unpack(): Generator<Buffer, undefined> {
    const zstd = new ZstdDecoder();
    for (let offset = 0; ; ) {
      const chunk = readRange(this.fd, offset, CHUNK_BYTES);
      if (chunk.length === 0) break;
      offset += chunk.length;
      yield* zstd.push(chunk);
    }
    yield* zstd.end();
  }
}
