/** Rewrites a JSON text to hold a new value, and leaves alone the layout of what does not change. */

import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { own, unique } from "../../probes/util/collections.ts";
import { isObject, parseJson } from "../../probes/util/json.ts";

type Change = [path: JSONPath, value: unknown];

function changesBetween(from: unknown, to: unknown, path: JSONPath): Change[] {
  if (isDeepStrictEqual(from, to)) return [];
  if (isObject(from) && isObject(to)) {
    return unique([...Object.keys(from), ...Object.keys(to)]).flatMap((key) =>
      changesBetween(own(from, key), own(to, key), [...path, key]),
    );
  }
  if (Array.isArray(from) && Array.isArray(to) && isDeepStrictEqual(from, to.slice(0, from.length))) {
    return to.slice(from.length).map((item): Change => [[...path, -1], item]);
  }
  return [[path, to]];
}

export function patchJson(source: string, value: unknown): string {
  const body = source.trim() === "" ? "{}\n" : source;
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent[0] === " " ? indent.length : 4 };
  const patched = changesBetween(parseJson(body), value, []).reduce(
    (text, [path, item]) => applyEdits(text, modify(text, path, item, { formattingOptions })),
    body,
  );
  // A key that is given twice can defeat an edit in place.
  return isDeepStrictEqual(parseJson(patched), value) ? patched : `${JSON.stringify(value, null, indent)}\n`;
}
