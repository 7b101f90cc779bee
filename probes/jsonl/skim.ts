/** Most bytes of a transcript are tool output that no probe reads. Skimming cuts long strings down before parsing. */

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LONG_STRING = 1024;

/** Decoders that accept a skimmed record read no further into a string than this. */
export const OPENING_CHARS = 120;

/** The index of the quote that closes the string opened at `open`, or -1. */
export function closingQuote(bytes: Buffer, open: number): number {
  for (let at = bytes.indexOf(QUOTE, open + 1); at !== -1; at = bytes.indexOf(QUOTE, at + 1)) {
    let before = at - 1;
    while (bytes[before] === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return -1;
}

/** Where to cut the string that starts at `start`, without splitting an escape or a character. */
function endOfOpening(bytes: Buffer, start: number): number {
  let at = start;
  for (let chars = 0; chars < OPENING_CHARS + 8; chars++) {
    const byte = bytes[at] ?? 0;
    if (byte === BACKSLASH) at += bytes[at + 1] === 0x75 ? 6 : 2;
    else for (let rest = at++ + 3; at <= rest && ((bytes[at] ?? 0) & 0xc0) === 0x80; ) at++;
  }
  return at;
}

/** The same JSON with every long string cut to its opening, as slices of `line`. Null when a string never closes. */
export function skim(line: Buffer): Buffer[] | null {
  const kept: Buffer[] = [];
  let keepFrom = 0;
  for (let open = line.indexOf(QUOTE); open !== -1; ) {
    const close = closingQuote(line, open);
    if (close === -1) return null;
    if (close - open > LONG_STRING) {
      kept.push(line.subarray(keepFrom, endOfOpening(line, open + 1)));
      keepFrom = close;
    }
    open = line.indexOf(QUOTE, close + 1);
  }
  kept.push(line.subarray(keepFrom));
  return kept;
}
