import fc from "fast-check";
import { expect, test } from "vitest";
import { RecordReader } from "../../probes/jsonl/record-reader.ts";
import { examineAll, RUNS, readTree } from "../support/pipeline.ts";
import { jsonLines, toLines } from "../support/sandbox.ts";
import { decode, Transcript, toolUse } from "../support/transcript.ts";

const PROPERTY_RUNS = Number(process.env.SWAPWATCH_PROPERTY_RUNS ?? 60);

function read(text, maxParsedBytes = 2 ** 28) {
  const [records, parseErrors] = [[], []];
  const listener = {
    record: ({ n }, line) => records.push(`${n}@${line}`),
    parseError: ({ line, lost }) => parseErrors.push(`${lost}@${line}`),
  };
  const reader = new RecordReader({ offset: 0, line: 0 }, listener, { maxParsedBytes, openingsSuffice: () => false });
  reader.push(Buffer.from(text));
  reader.end();
  return { records, parseErrors };
}

test.for([
  ["blank lines, CRLF and a byte-order mark", '\ufeff{"n":1}\r\n\r\n  {"n":2}', ["1@1", "2@3"], []],
  ["a line separator inside a string", '{"n":1,"t":"a\u2028b"}\n', ["1@1"], []],
  ["joined records", '{"n":1}{"n":2}\n', ["1@1", "2@1"], ["nothing@1"]],
  ["a torn record before a whole one", '{"n":1,"t":"ab{"n":2}\n{"n":3}\n', ["2@1", "3@2"], ["bytes@1"]],
  ["a tear right after a colon", '{"n":1,"t":{"n":2}\n', ["2@1"], ["bytes@1"]],
  ["a whole record between two tears", '{"t":"a{"n":2}{"t":"b\n', ["2@1"], ["bytes@1"]],
  ["an object nested in a torn record", '{"n":1,"copy":{"n":9},"t":"ab\n', [], ["bytes@1"]],
  ["NUL padding", '\0\0\0{"n":1}\n', ["1@1"], ["bytes@1"]],
  ["NULs inside a long string", `{"n":1,"t":"${"a".repeat(5000)}\0${"a".repeat(5000)}"}\n`, [], ["bytes@1"]],
  ["a line of stderr", '[warn] slow network\n{"n":1}\n', ["1@2"], ["text@1"]],
  ["an array on one line", '[{"n":1},{"n":2}]', ["1@1", "2@1"], []],
  ["an array with a record a line", '[\n{"n":1},\n{"n":2}\n]\n', ["1@2", "2@3"], []],
  ["a pretty-printed array", JSON.stringify([{ n: 1, in: [{ n: 9 }] }, { n: 2 }], null, 2), ["1@2", "2@10"], []],
  ["pretty-printed records in a row", '{\n  "n": 1\n}\n{\n  "n": 2\n}\n', ["1@1", "2@4"], []],
  ["a pretty-printed array that is cut off", '[\n  {\n    "n": 1\n  },\n  {\n    "n', ["1@2"], ["bytes@4"]],
])("%s", ([, text, records, parseErrors]) => {
  expect(read(text)).toEqual({ records, parseErrors });
});

test("a record too large for the heap is refused, and reading goes on", () => {
  expect(read(`{"n":1,"deep":${"[".repeat(50_000)}${"]".repeat(50_000)}}\n{"n":2}\n`, 100_000)).toEqual({
    records: ["2@2"],
    parseErrors: ["bytes@1"],
  });
});

const RECORDED = Object.entries(readTree(RUNS));

test("any chunking of the same bytes gives the same facts", () => {
  const property = fc.property(fc.constantFrom(...RECORDED), fc.array(fc.nat(3000)), ([file, text], sizes) => {
    let rest = Buffer.from(`é${text}`);
    const chunks = sizes.map((size) => {
      const chunk = rest.subarray(0, size);
      rest = rest.subarray(size);
      return chunk;
    });
    expect(decode("", { file, chunks: [...chunks, rest] })).toEqual(decode(`é${text}`, { file }));
  });
  fc.assert(property, { seed: 1, numRuns: PROPERTY_RUNS });
});

function shuffleKeys(value, random) {
  if (Array.isArray(value)) return value.map((item) => shuffleKeys(item, random));
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value).map(([key, item]) => [random.next().value, key, shuffleKeys(item, random)]);
  return Object.fromEntries(entries.sort(([a], [b]) => a - b).map(([, key, item]) => [key, item]));
}

test("skimming gives the facts of a full parse, with keys in any order and decoy records inside payloads", () => {
  const decoy = new Transcript().prompt().fallback().reply().text;
  const piece = fc.oneof(
    fc.constantFrom(decoy, "\\", '"', '\\"', "\\\\", "\u0001", "é😀", "The user doesn't want to proceed"),
    fc.string({ unit: "binary" }),
  );
  const payload = fc
    .tuple(fc.array(piece, { minLength: 1 }), fc.integer({ min: 1, max: 40 }))
    .map(([pieces, times]) => pieces.join("").repeat(times));
  const property = fc.property(
    fc.array(payload, { minLength: 4, maxLength: 4 }),
    fc.boolean(),
    fc.infiniteStream(fc.nat()),
    ([a, b, c, d], isError, random) => {
      const use = toolUse("Write", { file_path: "a", content: a });
      const session = new Transcript(undefined, undefined, { cwd: isError ? "/work" : d })
        .prompt(b)
        .reply(undefined, [{ type: "thinking", thinking: a, signature: b }, c, use])
        .result(use, isError ? a : [{ type: "text", text: a }], {
          isError,
          toolUseResult: { prompt: b, agentId: c, [d]: JSON.parse(decoy.split("\n")[1]) },
        })
        .row({ type: "attachment", attachment: { type: "model", identity: { modelId: b }, text: a } })
        .row({ type: "progress", data: { message: JSON.parse(decoy.split("\n")[2]), output: a } });
      const text = toLines(shuffleKeys(session.rows, random));
      expect(decode(text)).toEqual(decode(text, { thorough: true }));
    },
  );
  fc.assert(property, { seed: 1, numRuns: PROPERTY_RUNS * 3 });
});

function pathsIn(value, path = []) {
  const children =
    value !== null && typeof value === "object"
      ? Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))
      : [];
  return [...(path.length > 1 ? [path] : []), ...children];
}

test("no value in any field of any format makes a decoder or a probe throw", () => {
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("__proto__", "constructor", "", 1e308, -1, "+275760-09-13T00:00:00Z", [null], [[]]),
  );
  const property = fc.property(
    fc.constantFrom(...RECORDED),
    fc.array(fc.tuple(fc.nat(), odd), { minLength: 10, maxLength: 80 }),
    ([file, text], edits) => {
      const records = jsonLines(text);
      const paths = pathsIn(records);
      for (const [index, value] of edits) {
        const path = paths[index % paths.length];
        const parent = path.slice(0, -1).reduce((inner, key) => inner?.[key], records);
        if (parent !== null && typeof parent === "object") parent[path.at(-1)] = structuredClone(value);
      }
      expect(() => examineAll({ [file]: toLines(records) })).not.toThrow();
    },
  );
  fc.assert(property, { seed: 1, numRuns: PROPERTY_RUNS * 10 });
});

test("junk spliced into a file costs no record on a later line", () => {
  const { text } = new Transcript().turn().prompt().fallback();
  const property = fc.property(
    fc.nat(text.lastIndexOf("\n", text.length - 2)),
    fc.uint8Array({ maxLength: 300 }),
    (at, junk) => {
      const bytes = Buffer.concat([Buffer.from(text.slice(0, at)), junk, Buffer.from(text.slice(at))]);
      expect(decode(bytes).facts.filter(({ kind }) => kind === "fallback")).toHaveLength(1);
    },
  );
  fc.assert(property, { seed: 1, numRuns: PROPERTY_RUNS * 10 });
});

test.for([
  ["nothing new", {}, []],
  ["another session", { sessionId: "other" }, ["session"]],
  ["another version", { version: "2.1.359" }, ["restart", "session"]],
  ["an agent", { isSidechain: true, agentId: "a1" }, ["agent"]],
  ["a resume", { data: { hookName: "SessionStart:resume" } }, ["restart"]],
])("a progress row that shows %s", ([, fields, kinds]) => {
  const session = new Transcript().turn();
  const before = decode(session.text).facts.length;
  const { facts } = decode(session.row({ type: "progress", ...fields }).text);
  expect(facts.slice(before).map(({ kind }) => kind)).toEqual(kinds);
});
