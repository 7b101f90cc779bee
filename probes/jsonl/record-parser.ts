import { sumOf } from "../util/collections.ts";
import { isObject, type Json, parseJson } from "../util/json.ts";
import { skim } from "./skim.ts";

/** Below this, skimming costs more than it saves. */
const WORTH_SKIMMING = 4096;

export interface ParseOptions {
  /** Whether a decoder reads no more of this record than the openings of its strings. */
  openingsSuffice: (record: Json) => boolean;
  /** The most JSON to parse at once, so that one record cannot exhaust the heap. */
  maxParsedBytes: number;
}

export const TOO_LARGE = Symbol("too large");

/** Secret scrubbers take token counts for secrets, and some leave a mask that is not JSON. */
const MASKED_COUNT = /(tokens?"\s*:\s*)(?:\[[a-z_ *]+\]|<[a-z_ *]+>|\*+|redacted)(?=\s*[,}])/gi;

/** Python writes these where JSON has no number. */
const NOT_A_NUMBER = /([:,[]\s*)(NaN|-?Infinity)(?=\s*[,}\]])/g;

const utf8 = new TextDecoder();

function parseObject(bytes: Buffer): Json | undefined {
  const source = utf8.decode(bytes);
  let value = parseJson(source);
  if (value === undefined) {
    const repaired = source
      .replace(MASKED_COUNT, "$1null")
      .replace(NOT_A_NUMBER, (_, before, word) => before + "0".padEnd(word.length));
    if (repaired !== source) value = parseJson(repaired);
  }
  return isObject(value) ? value : undefined;
}

/** The object that the bytes spell, or undefined when they spell none. */
export function parseRecord(bytes: Buffer, options: ParseOptions): Json | typeof TOO_LARGE | undefined {
  // Brackets and short strings cost far more heap for each byte than long strings do.
  const maxDenseBytes = options.maxParsedBytes / 8;
  if (bytes.length < WORTH_SKIMMING) return parseObject(bytes);
  // A crash can leave NULs inside a payload, where skimming would not look.
  const pieces = bytes.includes(0) ? null : skim(bytes);
  if (!pieces) return undefined;
  if (sumOf(pieces, (piece) => piece.length) > maxDenseBytes) return TOO_LARGE;
  const skimmed = parseObject(Buffer.concat(pieces));
  if (!skimmed || pieces.length === 1 || options.openingsSuffice(skimmed)) return skimmed;
  return bytes.length > options.maxParsedBytes ? TOO_LARGE : parseObject(bytes);
}
