/** Turns a file that a person saved into text. A byte-order mark names the encoding; with none it is UTF-8. */

import { readFileSync } from "node:fs";
import { codeOf, reasonOf, UserError } from "../../probes/util/errors.ts";

const MARKS = { "utf-8": "efbbbf", "utf-16le": "fffe", "utf-16be": "feff" };
const UNMARKED_UTF16 = /^(?:(?:[\s -~]\0){2}|(?:\0[\s -~]){2})/;

function markedEncoding(head: Buffer): string | undefined {
  return Object.entries(MARKS).find(([, mark]) => head.toString("hex", 0, 3).startsWith(mark))?.[0];
}

export function encodingOf(head: Buffer): string {
  if (UNMARKED_UTF16.test(head.toString("utf8", 0, 4)))
    throw new Error("it is UTF-16 with no byte-order mark, and must be saved as UTF-8");
  return markedEncoding(head) ?? "utf-8";
}

/** The mark is no part of the text. */
export function decodeText(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** New content for a file, with the encoding and the mark that it had. */
export function encodeLike(original: Buffer, text: string): Buffer {
  const encoding = markedEncoding(original);
  const bytes = Buffer.from(encoding ? `\ufeff${text}` : text, encoding?.startsWith("utf-16") ? "utf16le" : "utf8");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

export function readText(path: string): string {
  return decodeText(readFileSync(path));
}

/** Undefined when there is no such file. */
export function readTextIfPresent(path: string): string | undefined {
  try {
    return readText(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw new UserError(`Cannot read ${path} (${reasonOf(error)}); fix that and try again.`);
  }
}

export function readOrEmpty(path: string): string {
  try {
    return readText(path);
  } catch {
    return "";
  }
}
