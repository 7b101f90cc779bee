import fc from "fast-check";
import { expect, test } from "vitest";
import { filterFor } from "../../daemon/scan/member-filters.ts";
import { unreadMembers } from "../../probes/clients/claude-code/unread-members.ts";
import { RunDecoder } from "../../probes/harnesses/run-decoder.ts";
import { FileDecoder } from "../../probes/jsonl/file-decoder.ts";
import { isObject, parseJson } from "../../probes/util/json.ts";
import { RUNS, readTree } from "../support/pipeline.ts";
import { playSession, sessionEvents } from "../support/random-session.ts";
import { jsonLines } from "../support/sandbox.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";

const PROPERTY_RUNS = Number(process.env.SWAPWATCH_PROPERTY_RUNS ?? 60);

const PATHS = ["a", "b.a", "b.b.longer_than_eight", "exactly8"];
const filter = (text) => filterFor(PATHS)(Buffer.from(text));

function without(value, path = "") {
  if (Array.isArray(value)) return value.map((item) => without(item, path));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(([key]) => !PATHS.includes(path + key));
  return Object.fromEntries(kept.map(([key, item]) => [key, without(item, `${path}${key}.`)]));
}

const key = fc.constantFrom("a", "b", "b", "aa", "", "longer_than_eight", "longer_than_eighT", "exactly8", "exactly9");
const string = fc.string({ unit: fc.constantFrom(...'\\\\"\n\tnu/x\u0001é😀,}'), maxLength: 60, size: "max" });
const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    string,
    fc.jsonValue({ maxDepth: 0 }),
    tie("object"),
    fc.array(tie("value"), { maxLength: 3 }),
  ),
  object: fc.dictionary(key, tie("value"), { maxKeys: 4, noNullPrototype: true }),
}));

test("the filter removes the listed members and nothing else", () => {
  const property = fc.property(object, (value) => {
    expect(filter(JSON.stringify(value))).toBe(JSON.stringify(without(value)));
  });
  fc.assert(property, { seed: 1, numRuns: PROPERTY_RUNS * 10 });
});

test("the filter takes no line that JSON.parse refuses, so damage in a removed member is still reported", () => {
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...'"\\,:{}[]0-+.eEu\0\n\x1f'));
  let refused = 0;
  const property = fc.property(object, edit, (value, [position, removed, added]) => {
    const text = JSON.stringify({ a: value });
    const at = position % text.length;
    const damaged = text.slice(0, at) + added + text.slice(at + removed);
    const isJson = parseJson(damaged) !== undefined;
    if (!isJson) refused++;
    if (!isJson || added !== "\n") expect(filter(damaged) !== undefined, damaged).toBe(isJson);
  });
  fc.assert(property, { seed: 1, numRuns: PROPERTY_RUNS * 30 });
  expect(refused).toBeGreaterThan(PROPERTY_RUNS);
});

const isMisjudged = (line) => (filter(line) === "{}") !== (parseJson(line) !== undefined);

test("every escape is judged as JSON.parse judges it, wherever it falls among 16 bytes", () => {
  const characters = Array.from({ length: 128 }, (_, code) => String.fromCharCode(code));
  const pieces = ["", "\\", "\\\\", "\\\\\\", "\\u00e"].flatMap((start) => characters.map((it) => start + it));
  const lines = pieces.flatMap((piece) => Array.from({ length: 34 }, (_, n) => `{"a":"${"x".repeat(n)}${piece}"}`));
  expect(lines.filter(isMisjudged)).toEqual([]);
});

test("every short number, and every word, is judged as JSON.parse judges it", () => {
  const spellings = (length) =>
    length === 0 ? [""] : spellings(length - 1).flatMap((it) => [..."-+01.eE"].map((next) => it + next));
  const words = "true false null tru fals nul truee False NaN".split(" ");
  const lines = [...[0, 1, 2, 3, 4].flatMap(spellings), ...words].map((value) => `{"a":${value}}`);
  expect(lines.filter(isMisjudged)).toEqual([]);
});

test.for([
  ["spaced", '{"a": 1}'],
  ["nested too deeply", `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`],
  ["too long", `{"a":"${"x".repeat(3_000_000)}"}`],
  ["cut off", '{"c":"'],
])("a line that is %s is left to the parser", ([, line]) => {
  // What this leaves in the filter's memory would complete the line that is cut off.
  expect(filter('{"c":"d"}')).toBe('{"c":"d"}');
  expect(filter(line)).toBeUndefined();
});

function busySession() {
  const calls = [
    toolUse("Bash", { command: "git push --force", description: "Publish" }),
    toolUse("Edit", { file_path: "a.ts", old_string: "a", new_string: "b" }),
    toolUse("NotebookEdit", { file_path: "a.ipynb", content: "a" }),
    toolUse("mcp__mail__send", { to: "ops", content: "Hello", description: "A note" }),
    toolUse("StructuredOutput", { content: "The answer" }),
    review("cart"),
  ];
  const session = new Transcript().prompt().reply(undefined, [{ type: "thinking", thinking: "Hm" }, "Text", ...calls]);
  return session
    .result(calls[0], "The user doesn't want to proceed with this tool use.", { isError: true })
    .result(calls[1], "Done", { toolUseResult: { filePath: "a.ts", originalFile: "a" } })
    .result(calls[5], "Fine", { toolUseResult: { prompt: "Go", agentId: "a1", status: "completed", content: "Fine" } })
    .row({ type: "progress", data: { type: "hook_progress", hookName: "SessionStart:resume", command: "true" } })
    .row({ type: "attachment", attachment: { type: "queued_command", prompt: "Go on", content: "a" } })
    .row({ type: "new-call", snapshot: {}, name: "Bash", input: {} })
    .prompt("A brief for an agent with no id", { isSidechain: true, parentUuid: null })
    .reply(undefined, ["Done."], { isSidechain: true })
    .prompt("A brief for an agent with an id", { isSidechain: true, agentId: "a2", parentUuid: null })
    .pick("Opus 4.8");
}

const TRANSCRIPTS = [
  ...Object.entries(readTree(RUNS)),
  ...Object.entries(busySession().files),
  ...fc.sample(sessionEvents, { seed: 2, numRuns: 20 }).flatMap((events) => Object.entries(playSession(events).files)),
].filter(([file]) => file.endsWith(".jsonl"));

const OPTIONS = { rules: [], maxParsedBytes: 2 ** 28 };

test.for([true, false])("filtering changes no fact, with outlinesCalls %s", (outlinesCalls) => {
  let removedBytes = 0;
  const counting = (paths) => (line) => {
    const filtered = filterFor(paths)(line);
    removedBytes += line.length - Buffer.byteLength(filtered ?? line);
    return filtered;
  };
  const read = (file, text, options) => {
    const given = [];
    const listener = { fact: (fact) => given.push(fact), parseError: (parseError) => given.push(parseError) };
    const decoder = new RunDecoder({ file, listener, options: { ...OPTIONS, outlinesCalls, ...options } });
    decoder.push(Buffer.from(text));
    return [given, decoder.end()];
  };
  for (const [file, text] of TRANSCRIPTS)
    expect(read(file, text, { filterFor: counting }), file).toEqual(read(file, text, { thorough: true }));
  expect(removedBytes).toBeGreaterThan(10_000);
});

/** Notes the path of every member that is asked for, whether or not the record has it. */
function watched(value, asked, path = "") {
  if (Array.isArray(value)) return value.map((item) => watched(item, asked, path));
  if (!isObject(value)) return value;
  return new Proxy(value, {
    get(target, key) {
      asked.add(path + String(key));
      return watched(target[key], asked, `${path}${String(key)}.`);
    },
  });
}

test("the transcript's decoder asks for no member that is listed as unread", () => {
  const asked = new Set();
  for (const [file, text] of TRANSCRIPTS) {
    const listener = { fact() {}, parseError() {} };
    const decoder = new FileDecoder({ file, listener, options: { ...OPTIONS, outlinesCalls: true } });
    for (const record of jsonLines(text)) {
      if (decoder.formatOf(record)?.unreadMembers?.restSuffices(record, true))
        decoder.decodeRecord(watched(record, asked), 1);
    }
  }
  expect([...asked]).toEqual(expect.arrayContaining(["message.content.input.command", "data.hookName"]));
  expect(unreadMembers.paths.filter((path) => asked.has(path))).toEqual([]);
});
