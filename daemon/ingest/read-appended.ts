/** Reads on in one file from its cursor. The caller stores the result, or reads the same again. */

import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, type Stats } from "node:fs";
import { isPluginJournal } from "../../probes/journals/journal.ts";
import { DECODER_VERSION, type DecodeOptions, FileDecoder } from "../../probes/jsonl/file-decoder.ts";
import type { ParseError } from "../../probes/jsonl/record-reader.ts";
import { addParseError } from "../../probes/jsonl/record-reader.ts";
import type { Fact } from "../../probes/session/facts.ts";
import { digest } from "../../probes/util/text.ts";
import { readChunks, readRange } from "../../store/files/bytes.ts";
import { signatureOf } from "../../store/files/walk.ts";
import { type Cursor, type FileRecord, freshCursor } from "../../store/sql/files.ts";
import { CompressedFile } from "./compressed-file.ts";

/** A piece is about this much, so that a long file does not hold up a live one. */
const PIECE_BYTES = 256 * 1024;
const FINGERPRINT_BYTES = 4096;

/** Each holds a window of megabytes. One that is dropped starts again when its turn comes. */
const MOST_COMPRESSED_FILES = 4;

export interface FilePiece {
  record: FileRecord;
  facts: Fact[];
  parseErrors: ParseError[];
  restarted: boolean;
  /** It goes over bytes that another decoder has read. */
  rereads: boolean;
  /** The session that the file has reached, even when the piece has no facts. */
  session?: string;
}

/** Names the code and the settings that turn bytes into facts. When it changes, files are read again. */
export function decoderStamp(options: DecodeOptions): string {
  return `${DECODER_VERSION}:${digest(JSON.stringify(options.rules), 8)}`;
}

function fingerprintAt(fd: number, offset: number): string {
  if (offset === 0) return "";
  const length = Math.min(offset, FINGERPRINT_BYTES);
  return createHash("sha1")
    .update(readRange(fd, 0, length))
    .update(readRange(fd, offset - length, length))
    .digest("base64");
}

function wasRewritten(fd: number, path: string, stats: Stats, { cursor, signature }: FileRecord): boolean {
  const { offset } = cursor.position;
  if (stats.size < Math.max(offset, cursor.historyEnds) || fingerprintAt(fd, offset) !== cursor.fingerprint)
    return true;
  // An append grows the same file. Anything else may have changed bytes that the fingerprint does not cover.
  const [size, , inode] = signature?.split(":") ?? [];
  // The plugin appends by replacing the file.
  const isAnother = Number(inode) !== stats.ino && !isPluginJournal(path);
  return signature !== null && signature !== signatureOf(stats) && (Number(size) >= stats.size || isAnother);
}

function startingPoint(fd: number, path: string, stats: Stats, known: FileRecord | undefined, stamp: string): Cursor {
  if (!known) return { ...freshCursor(), arriving: true };
  const { cursor, decoder } = known;
  if (wasRewritten(fd, path, stats, known)) return { ...freshCursor(0, cursor.pass + 1), arriving: true };
  // It could not be opened when it came.
  if (decoder === null && cursor.historyEnds === 0) return { ...cursor, arriving: true };
  if (decoder === null || decoder === stamp) return cursor;
  const readBefore = known.signature === null ? cursor.position.offset : Number.parseInt(known.signature, 10);
  return {
    ...freshCursor(Math.max(cursor.historyEnds, readBefore), cursor.pass + 1),
    replaces: cursor.pass,
    arriving: cursor.arriving,
  };
}

/** What a piece's bytes gave. */
interface Decoded extends Pick<FilePiece, "facts" | "parseErrors" | "session"> {
  cursor: Cursor;
  atEnd: boolean;
}

interface OpenFile {
  fd: number;
  path: string;
  stats: Stats;
  start: Cursor;
}

function readPlain({ fd, path, stats, start }: OpenFile, options: DecodeOptions): Decoded {
  const { pass, historyEnds } = start;
  const from = start.position.offset;
  const facts: Fact[] = [];
  const parseErrors: ParseError[] = [];
  let history = stats.size <= historyEnds;
  const decoder = new FileDecoder({
    file: path,
    options,
    resume: start,
    reread: (offset, length) => readRange(fd, offset, length),
    listener: {
      fact(fact) {
        for (const evidence of fact.evidence) Object.assign(evidence, { pass, history });
        facts.push(fact);
      },
      parseError: (parseError) => addParseError(parseErrors, parseError),
    },
  });
  let reached = from;
  const isEnough = (): boolean => decoder.position.offset > from && reached - from >= PIECE_BYTES / 2;
  for (const end of [historyEnds, stats.size]) {
    for (const chunk of isEnough() ? [] : readChunks(fd, reached, end, PIECE_BYTES)) {
      history = end === historyEnds;
      decoder.push(chunk);
      reached += chunk.length;
      if (isEnough()) break;
    }
  }
  const atEnd = reached >= stats.size;
  if (atEnd) decoder.peek();
  const { position, state } = decoder;
  const arriving = start.arriving && (position.offset < stats.size || stats.size === 0) ? true : undefined;
  const cursor = { position, state, fingerprint: fingerprintAt(fd, position.offset), pass, historyEnds, arriving };
  return { facts, parseErrors, session: state.start?.session, cursor, atEnd };
}

export class FileReader {
  readonly stamp: string;
  /** The half-read ones, the least recently read first. */
  private readonly compressed = new Map<string, CompressedFile>();

  constructor(private readonly options: DecodeOptions) {
    this.stamp = decoderStamp(options);
  }

  /** In a file that has just arrived, the records from before `historyBefore` are history. */
  read(path: string, known: FileRecord | undefined, historyBefore: number): FilePiece {
    const halfRead = this.compressed.get(path);
    this.compressed.delete(path);
    // Opening a named pipe would otherwise wait for a writer.
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = fstatSync(fd);
      const start = startingPoint(fd, path, stats, known, this.stamp);
      const file = { fd, path, stats, start };
      const { cursor, atEnd, ...piece } = path.endsWith(".zst")
        ? this.readCompressed(file, halfRead)
        : readPlain(file, this.options);
      const { replaces, pass, position, historyEnds } = start;
      if (start.arriving) markOldAsHistory(piece.facts, historyBefore);
      return {
        ...piece,
        record: { cursor: { ...cursor, replaces }, signature: atEnd ? signatureOf(stats) : null, decoder: this.stamp },
        restarted: pass !== (known?.cursor.pass ?? 0),
        rereads: replaces !== undefined && position.offset < historyEnds,
      };
    } finally {
      closeSync(fd);
    }
  }

  /** Codex compresses a rollout once it is finished, so one that changes is read from its start. */
  private readCompressed({ fd, path, stats, start }: OpenFile, halfRead: CompressedFile | undefined): Decoded {
    const { pass, historyEnds, arriving } = start;
    const version = signatureOf(stats);
    // The counts differ after a round that could not be stored.
    const goesOn = halfRead?.version === version && halfRead.pieces === start.pieces;
    const file = goesOn ? halfRead : new CompressedFile(path, version, this.options);
    const { facts, parseErrors, state, atEnd } = file.read(fd, PIECE_BYTES / 2);
    if (!atEnd) this.compressed.set(path, file);
    for (const dropped of [...this.compressed.keys()].slice(0, -MOST_COMPRESSED_FILES)) this.compressed.delete(dropped);
    for (const { evidence } of facts)
      for (const it of evidence) Object.assign(it, { pass, history: stats.size <= historyEnds });
    const cursor = { ...freshCursor(historyEnds, pass), arriving, pieces: atEnd ? undefined : file.pieces };
    return { facts, parseErrors, session: state.start?.session, cursor, atEnd };
  }
}

/** A record with no time goes by the one above it, and by nothing when it is the first. */
function markOldAsHistory(facts: readonly Fact[], before: number): void {
  for (const { order, evidence } of facts)
    if (order > 0 && order < before) for (const it of evidence) it.history = true;
}
