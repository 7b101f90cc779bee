import fc from "fast-check";
import { expect, test } from "vitest";
import { patchJson } from "../../../cli/setup/json-patch.ts";

test("any settings, in any layout, can be patched into any others", () => {
  const settings = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.jsonValue({ maxDepth: 3 }));
  fc.assert(
    fc.property(settings, settings, fc.constantFrom("", "  ", "\t"), (from, to, indent) => {
      const wanted = JSON.parse(JSON.stringify(to));
      expect(JSON.parse(patchJson(JSON.stringify(from, null, indent), wanted))).toEqual(wanted);
    }),
    { seed: 2, examples: [[{ a: { valueOf: "" } }, { a: {} }, ""]] },
  );
});

test("what does not change keeps its layout, and what is added follows the file's", () => {
  const source = '{\r\n\t"a": [1,   2],\r\n\t"b": 1\r\n}\r\n';
  expect(patchJson(source, { a: [1, 2], b: 1, c: { d: 1 } })).toBe(
    '{\r\n\t"a": [1,   2],\r\n\t"b": 1,\r\n\t"c": {\r\n\t\t"d": 1\r\n\t}\r\n}\r\n',
  );
});

test("a key that is given twice ends with the new value", () => {
  expect(JSON.parse(patchJson('{"a":1,"a":2}', { a: 3 }))).toEqual({ a: 3 });
});
