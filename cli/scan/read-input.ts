/** Reads one input to its end. An archive gives a reading for itself, and one for each file in it. */

import { createHash } from "node:crypto";
import { closeSync, createReadStream, fstatSync, openSync } from "node:fs";
import { posix } from "node:path";
import { type FileContents, noContents, RunDecoder } from "../../probes/harnesses/run-decoder.ts";
import type { DecodeOptions } from "../../probes/jsonl/file-decoder.ts";
import type { Reread } from "../../probes/jsonl/line-splitter.ts";
import { addParseError, type ParseError } from "../../probes/jsonl/record-reader.ts";
import type { Fact } from "../../probes/session/facts.ts";
import { addFact, type FactTable } from "../../probes/session/merge.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { type Chunks, readChunks, readRange } from "../../store/files/bytes.ts";
import { peek, toUtf8, unwrapperOf } from "../../store/files/to-utf8.ts";
import { archiveKind, HEAD_BYTES, type Member, TooLarge, tarMembers, UnpackLimit, zipMembers } from "./archives.ts";
import { type Input, isPassedOver, STDIN } from "./find-inputs.ts";
import { addLogged } from "./logs.ts";

export interface ReadOptions extends DecodeOptions {
  hash: boolean;
  /** For the files in archives. */
  isExcluded?(path: string): boolean;
  /** Gets each file of an archive as soon as it is read, so that they need not all be held. */
  onMember?(reading: Reading): void;
}

/** How reading a file went. */
export interface FileSummary extends FileContents {
  input: Input;
  parseErrors: ParseError[];
  /** Why reading stopped early. */
  failure?: string;
  isArchive?: boolean;
  /** It lies in an archive, and its path goes through that. */
  isMember?: boolean;
  isExcluded?: boolean;
  bytes: number;
  lines: number;
  sha256?: string;
  /** When it last changed, as seen after reading. */
  modifiedAt: number;
  grew: boolean;
}

export interface Reading extends FileSummary {
  facts: FactTable;
}

const MAX_ARCHIVE_DEPTH = 3;

/** After this much of something else, text is only searched for signs of model output, and binary data is left. */
const FOREIGN_AFTER_BYTES = 4 * 1024 * 1024;

export async function sha256Of(file: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(file)) hash.update(chunk);
    return hash.digest("hex");
  } catch {
    return undefined;
  }
}

function emptyReading(input: Input): Reading {
  return { ...noContents(), input, facts: new Map(), parseErrors: [], bytes: 0, lines: 0, modifiedAt: 0, grew: false };
}

class InputReader {
  readonly readings: Reading[] = [];

  constructor(
    private readonly options: ReadOptions,
    readonly limit: UnpackLimit,
  ) {}

  async decode(reading: Reading, chunks: Iterable<Buffer> | Chunks, reread?: Reread): Promise<void> {
    const { input, facts, parseErrors } = reading;
    const listener = {
      fact: (fact: Fact): void => addFact(facts, fact),
      parseError: (parseError: ParseError): void => addParseError(parseErrors, parseError),
    };
    const decoder = new RunDecoder({ file: input.path, listener, options: this.options, reread });
    const end = (): void => {
      Object.assign(reading, decoder.end(), { lines: decoder.lines });
    };
    let decoded = 0;
    const goesOn = (chunk: Buffer): boolean => {
      const isForeign = !input.named && decoded > FOREIGN_AFTER_BYTES && decoder.isForeign;
      decoded += chunk.length;
      if (isForeign) decoder.lookAt(chunk);
      else decoder.push(chunk);
      return !(isForeign && chunk.includes(0));
    };
    try {
      // A plain file's chunks share one buffer, so nothing else may run between two of them.
      if (Symbol.iterator in chunks) {
        for (const chunk of chunks) if (!goesOn(chunk)) break;
      } else for await (const chunk of chunks) if (!goesOn(chunk)) break;
    } catch (error) {
      if (!(error instanceof TooLarge)) end();
      throw error;
    }
    end();
    if (reading.isMember) reading.bytes = decoded;
  }

  async readStream(reading: Reading, stream: Chunks, depth: number): Promise<void> {
    const [head, chunks] = await peek(toUtf8(stream), HEAD_BYTES);
    const kind = archiveKind(head);
    if (!kind) return this.decode(reading, this.limit.count(chunks));
    if (depth >= MAX_ARCHIVE_DEPTH) throw new TooLarge(`it nests archives more than ${MAX_ARCHIVE_DEPTH} deep`);
    return this.readMembers(reading, (kind === "zip" ? zipMembers : tarMembers)(chunks, this.limit), depth);
  }

  async readMembers(archive: Reading, members: AsyncIterable<Member>, depth: number): Promise<void> {
    archive.isArchive = true;
    for await (const { name, chunks } of members) {
      const path = `${archive.input.path}${posix.join("/", name)}`;
      const reading: Reading = { ...emptyReading({ path, bytes: 0, named: false, isFile: false }), isMember: true };
      const iterator = chunks[Symbol.asyncIterator]();
      const rest: Chunks = { [Symbol.asyncIterator]: () => ({ next: () => iterator.next() }) };
      reading.isExcluded = isPassedOver(name) || this.options.isExcluded?.(path);
      try {
        if (!reading.isExcluded) await this.readStream(reading, rest, depth + 1);
      } catch (error) {
        if (error instanceof TooLarge) throw error;
        reading.failure = reasonOf(error);
      }
      if (this.options.onMember) this.options.onMember(reading);
      else this.readings.push(reading);
      for await (const _ of this.limit.count(rest));
    }
  }
}

export async function readInput(
  input: Input,
  options: ReadOptions,
  onRead?: (bytes: number) => void,
): Promise<Reading[]> {
  const reading = emptyReading(input);
  const reader = new InputReader(options, new UnpackLimit(input.bytes));
  const hash = options.hash ? createHash("sha256") : undefined;
  const count = (chunk: Buffer): Buffer => {
    reading.bytes += chunk.length;
    reader.limit.packed = reading.bytes;
    hash?.update(chunk);
    onRead?.(chunk.length);
    return chunk;
  };
  async function* streamed(): Chunks {
    for await (const chunk of input.path === STDIN ? process.stdin : createReadStream(input.path)) yield count(chunk);
  }
  function* plain(fd: number): Iterable<Buffer> {
    for (const chunk of readChunks(fd, 0, input.bytes)) yield count(chunk);
  }

  let fd = -1;
  try {
    if (input.isFile) fd = openSync(input.path, "r");
    const head = input.isFile ? readRange(fd, 0, HEAD_BYTES) : undefined;
    const kind = head && archiveKind(head);
    if (kind === "zip") {
      reader.limit.packed = input.bytes;
      await reader.readMembers(reading, zipMembers(input.path, reader.limit), 0);
      onRead?.(input.bytes);
    } else if (!head || kind || unwrapperOf(head)) await reader.readStream(reading, streamed(), 0);
    else await reader.decode(reading, plain(fd), (offset, length) => readRange(fd, offset, length));
  } catch (error) {
    reading.failure = reasonOf(error);
    if (error instanceof TooLarge) reader.readings.length = 0;
  }
  if (fd !== -1) {
    const after = fstatSync(fd);
    closeSync(fd);
    Object.assign(reading, { modifiedAt: after.mtimeMs, grew: after.size !== input.bytes });
  }
  addLogged(input, reading.facts);
  const wasReadInPart = input.isFile && reading.bytes < input.bytes;
  if (hash) reading.sha256 = wasReadInPart ? await sha256Of(input.path) : hash.digest("hex");
  if (wasReadInPart) reading.bytes = input.bytes;
  return [reading, ...reader.readings];
}
