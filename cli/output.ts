/** What commands print goes through here, so that text from a transcript stays text. */

import { painterFor } from "../notifier/colour.ts";
import { sanitize, toJson } from "../probes/util/text.ts";

export const paint = painterFor(process.stdout);

const PROGRESS_EVERY_MS = 200;

/** The lines are already plain, but for colours of our own. */
export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(""));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${toJson(value, 2)}\n`);
}

/** `events.once` would listen for errors too, and take a closed pipe from the handler in main.ts. */
function drained(): Promise<void> {
  return new Promise((resolve) => process.stdout.once("drain", resolve));
}

/** For output that may be larger than memory. */
export async function printPieces(pieces: Iterable<string>): Promise<void> {
  let batch = "";
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < 65_536) continue;
    if (!process.stdout.write(batch)) await drained();
    batch = "";
  }
  process.stdout.write(batch);
}

export function* jsonArray(items: Iterable<unknown>, before = "", after = ""): Generator<string> {
  let separator = "";
  yield `${before}[`;
  for (const item of items) {
    yield `${separator}\n  ${toJson(item)}`;
    separator = ",";
  }
  yield `${separator && "\n"}]${after}\n`;
}

/** What `printJson` prints, with each item of a list in a piece of its own. */
export function* jsonPieces(value: object): Generator<string> {
  const indented = (it: unknown, depth: string): string => toJson(it, 2).replaceAll("\n", `\n${depth}`);
  for (const [place, [key, member]] of Object.entries(value).entries()) {
    yield `${place === 0 ? "{" : ","}\n  ${toJson(key)}: `;
    if (Array.isArray(member) && member.length > 0) {
      for (const [index, item] of member.entries()) yield `${index === 0 ? "[" : ","}\n    ${indented(item, "    ")}`;
      yield "\n  ]";
    } else yield indented(member, "  ");
  }
  yield "\n}\n";
}

/** A remark for the person, apart from the result. */
export function note(message: string): void {
  process.stderr.write(`${sanitize(message)}\n`);
}

/** One line that rewrites itself on a terminal, once the work has taken long enough to need it. */
export function progressLine(): { update(message: string): void; clear(): void } {
  let [shownAt, shown] = [performance.now(), false];
  return {
    update(message) {
      if (!process.stderr.isTTY || performance.now() - shownAt < PROGRESS_EVERY_MS) return;
      // The cursor goes back to the start, so that other output overwrites the line.
      process.stderr.write(`\x1b[K${message}\r`);
      [shownAt, shown] = [performance.now(), true];
    },
    clear() {
      if (shown) process.stderr.write("\x1b[K");
      shown = false;
    },
  };
}
