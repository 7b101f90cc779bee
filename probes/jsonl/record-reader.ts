/** Turns bytes into JSON records, and says what it could not use. Reading always goes on. */

import type { Json } from "../util/json.ts";
import { LineSplitter, MAX_LINE_BYTES, type Position, type Reread } from "./line-splitter.ts";
import { type ParseOptions, parseRecord, TOO_LARGE } from "./record-parser.ts";
import { salvage } from "./salvage.ts";

export interface ParseError {
  line: number;
  reason: string;
  /** `text` is a plain line, such as stderr, that cannot have been a record. */
  lost: "nothing" | "text" | "bytes";
}

/** The one problem that loses nothing. */
export const SHARED_LINE = "several records share the line; all were read";

const MAX_ERRORS_LISTED = 100;

/** Past the cap, one error stands for all the rest. */
export function addParseError(parseErrors: ParseError[], parseError: ParseError): void {
  const rest = parseErrors[MAX_ERRORS_LISTED];
  if (!rest)
    parseErrors.push(
      parseErrors.length < MAX_ERRORS_LISTED
        ? parseError
        : { ...parseError, reason: "this line and later ones have errors too" },
    );
  else if (parseError.lost === "bytes") rest.lost = parseError.lost;
}

export interface RecordListener {
  record(record: Json, line: number): void;
  parseError(parseError: ParseError): void;
}

const OPENS_BLOCK = /^\s*(?:\{|\[\s*\{?|\[\s*\{".*,)\s*$/s;
const PUNCTUATION = /^[\s,[\]]*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: binary junk is recognised by them
const NOT_PROSE = /[\x00-\x06\x0e-\x1a\x1c-\x1f\ufffd]|"\s*:|^[\s,[]*\{|"\}/;
const SAMPLE_BYTES = 4096;
const [OPEN_BRACE, CLOSE_BRACE, CLOSE_BRACKET] = [0x7b, 0x7d, 0x5d];

/** Maps rising offsets to line numbers. */
function lineCounter(bytes: Buffer, firstLine: number): (offset: number) => number {
  let line = firstLine;
  let next = bytes.indexOf(0x0a);
  return (offset) => {
    for (; next !== -1 && next < offset; next = bytes.indexOf(0x0a, next + 1)) line++;
    return line;
  };
}

export class RecordReader {
  /** Everything before this has been handed over. It never passes an unfinished line. */
  position: Position;
  private readonly splitter: LineSplitter;
  /** The lines so far of a value that is printed over several. */
  private block: { buffer: Buffer; bytes: number; firstLine: number } | null = null;

  constructor(
    start: Position,
    private readonly listener: RecordListener,
    private readonly options: ParseOptions,
    reread?: Reread,
  ) {
    this.position = start;
    this.splitter = new LineSplitter(start, (bytes, end) => this.takeLine(bytes, end), reread);
  }

  push(chunk: Buffer): void {
    this.splitter.push(chunk);
  }

  /** No more bytes will come. */
  end(): void {
    this.splitter.flush();
    this.closeBlock();
  }

  /** The last line, when it is a whole record that only lacks its newline. */
  peek(): Json | undefined {
    const line = this.splitter.peek();
    if (line?.at(-1) !== CLOSE_BRACE) return undefined;
    const whole = this.block ? Buffer.concat([this.block.buffer.subarray(0, this.block.bytes), line]) : line;
    const record = parseRecord(whole, this.options);
    return record === TOO_LARGE ? undefined : record;
  }

  private takeLine(bytes: Buffer | null, end: Position): void {
    if (bytes) this.readLine(bytes, end.line);
    else {
      this.closeBlock();
      this.listener.parseError({
        line: end.line,
        reason: "the line is longer than 256 MB and was skipped",
        lost: "bytes",
      });
    }
    if (!this.block) this.position = end;
  }

  private readLine(bytes: Buffer, line: number): void {
    const record = bytes[0] === OPEN_BRACE ? parseRecord(bytes, this.options) : undefined;
    if (record) {
      this.closeBlock();
      this.hand(record, line);
    } else if (this.block || (bytes.length < SAMPLE_BYTES && OPENS_BLOCK.test(bytes.toString()))) {
      this.block ??= { buffer: Buffer.allocUnsafe(SAMPLE_BYTES), bytes: 0, firstLine: line };
      const { block } = this;
      const needed = block.bytes + bytes.length + 1;
      if (needed > block.buffer.length) block.buffer = Buffer.concat([block.buffer], 2 * needed);
      block.bytes += bytes.copy(block.buffer, block.bytes);
      block.buffer[block.bytes++] = 0x0a;
      const closes = bytes[0] === CLOSE_BRACE || bytes[0] === CLOSE_BRACKET;
      if (closes || block.bytes > MAX_LINE_BYTES) this.closeBlock();
    } else if (bytes.length > 0) this.readLoosely(bytes, line);
  }

  private closeBlock(): void {
    const { block } = this;
    this.block = null;
    if (block) this.readLoosely(block.buffer.subarray(0, block.bytes), block.firstLine);
  }

  private hand(record: Json | typeof TOO_LARGE, line: number): void {
    if (record !== TOO_LARGE) this.listener.record(record, line);
    else this.listener.parseError({ line, reason: "the record is too large for the memory at hand", lost: "bytes" });
  }

  private readLoosely(bytes: Buffer, firstLine: number): void {
    const { found, rest } = salvage(bytes, (object) => parseRecord(object, this.options));
    const lineAt = lineCounter(bytes, firstLine);
    for (const { value, offset } of found) this.hand(value, lineAt(offset));

    const leftovers = rest
      .map(({ bytes, offset }) => ({ offset, text: bytes.toString("utf8", 0, SAMPLE_BYTES) }))
      .filter(({ text }) => !PUNCTUATION.test(text));
    const damage = leftovers.find(({ text }) => NOT_PROSE.test(text));
    const line = lineCounter(bytes, firstLine)((damage ?? leftovers[0])?.offset ?? 0);
    if (damage) {
      const saved = found.length > 0 ? "; the whole records in it were read" : "";
      this.listener.parseError({ line, reason: `the line is damaged or cut off${saved}`, lost: "bytes" });
    } else if (leftovers.length > 0)
      this.listener.parseError({ line, reason: "the line is text, not a record", lost: "text" });
    else if (found.length > 1 && found[0]?.offset === 0 && !bytes.includes(0x0a)) {
      this.listener.parseError({ line, reason: SHARED_LINE, lost: "nothing" });
    }
  }
}
