/**
 * Checks a line of compact JSON, and removes the listed members from it in place. This is AssemblyScript, compiled to
 * WebAssembly, where a string is searched 16 bytes at a time. ../member-filter.ts is its only caller.
 */

const QUOTE: u32 = 0x22;
const BACKSLASH: u32 = 0x5c;
const COMMA: u32 = 0x2c;
const COLON: u32 = 0x3a;
const OPEN_OBJECT: u32 = 0x7b;
const CLOSE_OBJECT: u32 = 0x7d;
const OPEN_ARRAY: u32 = 0x5b;
const CLOSE_ARRAY: u32 = 0x5d;
/** As four bytes in memory. */
const TRUE: u32 = 0x65757274;
const NULL: u32 = 0x6c6c756e;
const ALSE: u32 = 0x65736c61;
const MAX_DEPTH = 100;

/** Each `read` function returns the address after what it read, or this. The byte here is 0, which nothing accepts. */
const INVALID: usize = 0;

export const CAPACITY: usize = 2 * 1024 * 1024;
/** The caller writes here. There is room for a closing 0, and for a 16-byte read that starts on it. */
export const LINE: usize = heap.alloc(CAPACITY + 16);

const BUCKETS: usize = 64;

/** One name in the tree of paths. One with no children is removed. */
class Member {
  hasChildren: bool = false;
  /** A hash table, whose buckets are linked by `next`. */
  readonly children: StaticArray<Member | null> = new StaticArray<Member | null>(<i32>BUCKETS);

  constructor(
    readonly name: usize,
    readonly length: usize,
    readonly next: Member | null,
  ) {}
}

export const ROOT = new Member(0, 0, null);

function bucketOf(name: usize, length: usize): i32 {
  return <i32>((length * 7 + byteAt(name)) % BUCKETS);
}

function isNamed(member: Member, name: usize, length: usize): bool {
  if (member.length !== length) return false;
  let same: usize = 0;
  for (let from: usize = 0; same === from && from < length; from += 8)
    same += <usize>ctz(load<u64>(member.name + from) ^ load<u64>(name + from)) / 8;
  return same >= length;
}

function childOf(parent: Member, name: usize, length: usize): Member | null {
  let child = unchecked(parent.children[bucketOf(name, length)]);
  while (child && !isNamed(child, name, length)) child = child.next;
  return child;
}

/** The name is at `LINE`. */
export function addMember(parent: Member, length: usize): Member {
  const known = childOf(parent, LINE, length);
  if (known) return known;
  const bucket = bucketOf(LINE, length);
  const member = new Member(heap.alloc(length), length, parent.children[bucket]);
  memory.copy(member.name, LINE, length);
  parent.children[bucket] = member;
  parent.hasChildren = true;
  return member;
}

/** The result so far ends at `written`. The bytes from `pending` on have not been moved there yet. */
let written: usize = 0;
let pending: usize = 0;

function remove(from: usize, to: usize): void {
  if (written !== pending && from !== pending) memory.copy(written, pending, from - pending);
  written += from - pending;
  pending = to;
}

function byteAt(at: usize): u32 {
  return load<u8>(at);
}

function isDigit(byte: u32): bool {
  return byte - 0x30 < 10;
}

function isHex(byte: u32): bool {
  return isDigit(byte) || (byte | 0x20) - 0x61 < 6;
}

/** `at` is after the backslash. */
function readEscape(at: usize): usize {
  const byte = byteAt(at);
  // n " \ t r / b f, and then u.
  if (byte === 0x6e || byte === QUOTE || byte === BACKSLASH || byte === 0x74) return at + 1;
  if (byte === 0x72 || byte === 0x2f || byte === 0x62 || byte === 0x66) return at + 1;
  if (byte !== 0x75) return INVALID;
  for (let digit: usize = 1; digit <= 4; digit++) if (!isHex(byteAt(at + digit))) return INVALID;
  return at + 5;
}

function equals(bytes: v128, byte: u32): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>byte));
}

/** Goes to the next quote, control character or escape. It passes \n and \", which tool output has in every line. */
function skipPlainText(start: usize): usize {
  let at = start;
  let stops = 0;
  for (; ; at += 16) {
    const bytes = v128.load(at);
    const escaped = equals(v128.load(at - 1), BACKSLASH);
    const quoteOrNewline = v128.or(equals(bytes, QUOTE), v128.and(escaped, equals(bytes, 0x6e)));
    // `bitmask` takes each byte's top bit, which this leaves set for a byte below 0x20.
    const controls = i8x16.sub_sat_u(i8x16.splat(<i8>0x9f), bytes);
    stops = i8x16.bitmask(v128.or(v128.xor(quoteOrNewline, escaped), controls));
    if (stops !== 0) break;
  }
  at += ctz(stops);
  return byteAt(at - 1) === BACKSLASH ? at - 1 : at;
}

function readString(quote: usize): usize {
  for (let at = quote + 1; at !== INVALID; ) {
    // After an escaped backslash, `skipPlainText` would take the next byte for escaped too.
    if (byteAt(at - 1) !== BACKSLASH) at = skipPlainText(at);
    const byte = byteAt(at);
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20) return INVALID;
    at = byte === BACKSLASH ? readEscape(at + 1) : at + 1;
  }
  return INVALID;
}

function readDigits(start: usize): usize {
  let at = start;
  while (isDigit(byteAt(at))) at++;
  return at === start ? INVALID : at;
}

/** In turn: - 0 . e + - */
function readNumber(start: usize): usize {
  let at = byteAt(start) === 0x2d ? start + 1 : start;
  at = byteAt(at) === 0x30 ? at + 1 : readDigits(at);
  if (byteAt(at) === 0x2e) at = readDigits(at + 1);
  if ((byteAt(at) | 0x20) !== 0x65) return at;
  return readDigits(byteAt(at + 1) === 0x2b || byteAt(at + 1) === 0x2d ? at + 2 : at + 1);
}

/** A path goes through an array, to each item. */
function readArray(open: usize, member: Member | null, depth: i32): usize {
  if (byteAt(open + 1) === CLOSE_ARRAY) return open + 2;
  let at = open;
  do at = readValue(at + 1, member, depth + 1);
  while (byteAt(at) === COMMA);
  return byteAt(at) === CLOSE_ARRAY ? at + 1 : INVALID;
}

function readObject(open: usize, member: Member | null, depth: i32): usize {
  if (byteAt(open + 1) === CLOSE_OBJECT) return open + 2;
  let at = open;
  let hasKept = false;
  do {
    const key = at + 1;
    const colon = byteAt(key) === QUOTE ? readString(key) : INVALID;
    if (byteAt(colon) !== COLON) return INVALID;
    const child = member ? childOf(member, key + 1, colon - key - 2) : null;
    at = readValue(colon + 1, child, depth + 1);
    if (at === INVALID) return INVALID;
    // A removed member takes the comma before it along, or the one after it while it is the first.
    if (!child || child.hasChildren) hasKept = true;
    else if (hasKept) remove(key - 1, at);
    else remove(key, byteAt(at) === COMMA ? at + 1 : at);
  } while (byteAt(at) === COMMA);
  return byteAt(at) === CLOSE_OBJECT ? at + 1 : INVALID;
}

function readValue(at: usize, member: Member | null, depth: i32): usize {
  const byte = byteAt(at);
  if (byte === QUOTE) return readString(at);
  if (depth > MAX_DEPTH) return INVALID;
  if (byte === OPEN_OBJECT) return readObject(at, member, depth);
  if (byte === OPEN_ARRAY) return readArray(at, member, depth);
  if (load<u32>(at) === TRUE || load<u32>(at) === NULL) return at + 4;
  return byte === 0x66 && load<u32>(at + 1) === ALSE ? at + 5 : readNumber(at);
}

/** The new length of the line at `LINE`, or 0 unless it is valid JSON with no white space between its tokens. */
export function filter(length: usize): usize {
  const end = LINE + length;
  store<u8>(end, 0);
  written = LINE;
  pending = LINE;
  if (readValue(LINE, ROOT, 0) !== end) return 0;
  remove(end, end);
  return written - LINE;
}
