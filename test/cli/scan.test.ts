import { cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Ajv } from "ajv";
import { expect } from "vitest";
import { scan } from "../../cli/library.ts";
import schema from "../../docs/report.schema.json" with { type: "json" };
import { proportion } from "../../probes/reports/tally.ts";
import { RUNS } from "../support/pipeline.ts";
import { LUNA, SOL } from "../support/responses-api.ts";
import { BIN, jsonLines, toLines } from "../support/sandbox.ts";
import { message, REFUSAL } from "../support/saved-runs.ts";
import { FABLE, OPUS, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { Transcript } from "../support/transcript.ts";

const output = (run) => readFileSync(join(RUNS, run, "stdout.jsonl"), "utf8");
const [CLEAN, FALLBACK] = [output("claude-2.1.358/clean"), output("claude-2.1.358/fallback")];
const asRun = (text, n) => text.replaceAll(jsonLines(text)[0].session_id, `run-${n}`);

/** A zstd frame that stores the bytes in raw blocks. */
function zstdFrame(bytes) {
  const blocks = [];
  for (let at = 0; at < bytes.length; at += 1000) {
    const [block, header] = [bytes.subarray(at, at + 1000), Buffer.alloc(3)];
    header.writeUIntLE(block.length * 8 + Number(at + 1000 >= bytes.length), 0, 3);
    blocks.push(header, block);
  }
  return Buffer.concat([Buffer.from("28b52ffd0038", "hex"), ...blocks]);
}

test.for([
  ["claude-2.1.358/clean", { verdict: "as-requested", refused: false, answerChars: { [FABLE]: 26 } }, 0],
  ["claude-2.1.358/fallback", { verdict: "substituted", refused: true, answerChars: { [OPUS]: 27 } }, 1],
  ["claude-2.1.251/fallback", { verdict: "substituted", refused: true, answerChars: { [OPUS]: 27 } }, 1],
  ["claude-2.1.358/refused", { verdict: "refused", refused: true, answerChars: {} }, 1],
  ["claude-2.1.251/overload", { verdict: "mixed", refused: false, answerChars: { [SONNET]: 29, [FABLE]: 26 } }, 1],
  ["claude-2.1.251/substituted", { verdict: "substituted", requestedModel: FABLE }, 1],
  ["codex-0.177.3/clean", { verdict: "unverified", client: "codex", calls: { ran: 1, recorded: 1 } }, 3],
  ["codex-0.177.3/rerouted", { verdict: "substituted", requestedModel: SOL, answerChars: { [LUNA]: 8 } }, 1],
  ["codex-0.177.3/refused", { verdict: "refused", refused: true }, 1],
])("%s has one verdict from its output alone and with its transcript", async ([run, expected, exitCode]) => {
  for (const path of [join(RUNS, run, "stdout.jsonl"), join(RUNS, run)]) {
    const report = await scan([path]);
    expect(report).toMatchObject({ exitCode, coverage: { complete: true }, sessions: [expected] });
    expect(report.sessions[0].answerChars).toEqual(expected.answerChars ?? report.sessions[0].answerChars);
  }
});

test("--expect supplies the request where the files name none", async () => {
  const transcripts = [join(RUNS, "claude-2.1.251/substituted/projects")];
  const verdicts = await Promise.all(
    [undefined, FABLE, "sonnet"].map(async (model) => (await scan(transcripts, { expect: model })).sessions[0].verdict),
  );
  expect(verdicts).toEqual(["unverified", "substituted", "as-requested"]);
});

test("a result alone proves no author, whatever its usage summary says", async ({ box }) => {
  const { sessions } = await scan([box.write("run.json", FALLBACK.trim().split("\n").at(-1))], { expect: FABLE });
  expect(sessions).toMatchObject([{ verdict: "unverified", refused: true, unattributedChars: 27 }]);
});

test("text before a server-side handover is the first model's", async ({ box }) => {
  const handover = { type: "fallback", from: { model: FABLE }, to: { model: OPUS } };
  const { sessions } = await scan([
    box.write("a.jsonl", new Transcript().prompt().reply(FABLE, ["One. ", handover, "And two."]).text),
  ]);
  expect(sessions).toMatchObject([{ verdict: "mixed", refused: true, answerChars: { [FABLE]: 5, [OPUS]: 8 } }]);
});

test.for([
  ["UTF-16 from PowerShell", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["a byte-order mark and blank lines", (text) => `\ufeff${text.replaceAll("\n", "\n\n")}`],
  ["a pretty-printed array", (text) => JSON.stringify(jsonLines(text), null, 2)],
  [
    "pretty-printed records",
    (text) =>
      jsonLines(text)
        .map((record) => JSON.stringify(record, null, "\t"))
        .join("\n"),
  ],
  ["redacted token counts", (text) => text.replace(/(_tokens"):\d+/g, '$1:"[REDACTED]"')],
  ["token counts redacted with no quotes", (text) => text.replace(/(_tokens"):\d+/g, "$1:[REDACTED]")],
  ["gzip", (text) => gzipSync(text)],
  ["gzipped UTF-16", (text) => gzipSync(Buffer.from(`\ufeff${text}`, "utf16le"))],
  ["zstd", (text) => zstdFrame(Buffer.from(text))],
])("output saved as %s gives the clean file's result", async ([, save], { box }) => {
  box.write("résultats 1/run.out", save(FALLBACK));
  expect(await scan([box.home])).toMatchObject({
    coverage: { complete: true, problems: [] },
    sessions: [{ verdict: "substituted", answerChars: { [OPUS]: 27 }, findings: [{ cause: "refusal" }] }],
  });
});

test("UTF-16 with no byte-order mark is refused by name", async ({ box }) => {
  const { code, stdout, stderr } = await box.run(["scan", box.write("run.jsonl", Buffer.from(FALLBACK, "utf16le"))]);
  expect([code, stdout + stderr]).toEqual([3, expect.stringContaining("UTF-16 with no byte-order mark")]);
});

test("a reroute is found in Codex output that is cut off", async ({ box }) => {
  const file = box.write("run.jsonl", toLines(jsonLines(output("codex-0.177.3/rerouted")).slice(0, -1)));
  expect((await scan([file])).sessions).toMatchObject([{ unfinished: true, findings: [{ from: SOL, to: LUNA }] }]);
});

test("a line of stderr is reported and changes nothing else", async ({ box }) => {
  const file = box.write("run.jsonl", `Warning: no stdin data received\n${CLEAN}`);
  expect(await scan([file])).toMatchObject({
    exitCode: 0,
    coverage: { complete: true, problems: [{ file, line: 1 }] },
  });
});

test.for([
  ["empty", ""],
  ["only stderr", "Error: invalid API key\n"],
  ["cut inside a line", CLEAN.slice(0, -50)],
  ["cut before its result", toLines(jsonLines(CLEAN).slice(0, -1))],
  ["a cut gzip", gzipSync(CLEAN).subarray(0, 600)],
  ["a cut zstd", zstdFrame(Buffer.from(CLEAN)).subarray(0, 1500)],
  ["binary junk", Buffer.from(Array.from({ length: 999 }, (_, i) => (i * 7) % 256))],
])("a run that is %s is counted and named, and the scan does not pass", async ([, content], { box }) => {
  box.write("runs/good.jsonl", asRun(CLEAN, 1));
  const file = box.write("runs/bad.jsonl", content);
  const report = await scan([join(box.home, "runs")]);
  expect(report).toMatchObject({ exitCode: 3, summary: { runs: 2, verdicts: { "as-requested": 1, "no-answer": 1 } } });
  expect(report.coverage.problems[0].file).toBe(file);
});

test("other files are skipped by name, a link loop ends, and a file counts once", async ({ box }) => {
  const run = box.write("runs/run.jsonl", CLEAN);
  const others = [
    box.write("runs/config.json", '{"cases": 19}'),
    box.write("runs/notes.md", "# Notes"),
    box.write("runs/run.stderr", ""),
  ];
  box.write("runs/x/tool-results/quoted.txt", FALLBACK);
  symlinkSync(join(box.home, "runs"), join(box.home, "runs/again"));
  const { exitCode, coverage } = await scan([join(box.home, "runs"), run]);
  expect({ exitCode, folders: coverage.folders }).toEqual({
    exitCode: 0,
    folders: [{ path: join(box.home, "runs"), files: 1, bytes: Buffer.byteLength(CLEAN) }],
  });
  expect(coverage.skipped.map(({ file }) => file)).toEqual(expect.arrayContaining(others));
});

test("a run that has not ended and was just written is still in progress", async ({ box }) => {
  const session = new Transcript().turn().prompt();
  expect(await scan([box.write("a.jsonl", session.text)])).toMatchObject({
    exitCode: 3,
    coverage: { inProgress: [session.session] },
  });
});

test("three fallbacks among 190 runs show as all in one of 19 cases", async ({ box }) => {
  for (let n = 0; n < 190; n++)
    box.write(`shop/runs/case-${Math.floor(n / 10)}/${n}.jsonl`, asRun([72, 75, 78].includes(n) ? FALLBACK : CLEAN, n));
  const args = ["scan", "runs", "--group-by", "case-(\\d+)"];
  const report = await box.json(args);
  expect(report.summary).toEqual({ runs: 190, refused: 3, verdicts: { "as-requested": 187, substituted: 3 } });
  expect(report.groups).toHaveLength(19);
  expect(report.groups.filter(({ refused }) => refused > 0)).toEqual([
    { key: "7", runs: 10, refused: 3, verdicts: { "as-requested": 7, substituted: 3 } },
  ]);
  const { code, stdout } = await box.run(args);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^FAIL {2}190 runs: 187 as-requested, 3 substituted/);
  expect(stdout).toContain("Another model answered in 3 of 190 runs, all among the 10 of group 7.");
  expect(stdout).toContain("3 of 10  30.0% (10.8% to 60.3%)");
});

test("the interval is Wilson's, also at the ends", () => {
  expect([proportion(3, 190), proportion(0, 10)].map(({ interval }) => interval.map((end) => end.toFixed(4)))).toEqual([
    ["0.0054", "0.0454"],
    ["0.0000", "0.2775"],
  ]);
});

test("an unverified run does not count as one that the requested model answered", async () => {
  const { rates } = await scan(["clean", "rerouted"].map((run) => join(RUNS, "codex-0.177.3", run)));
  expect(rates.overall).toMatchObject({ otherModel: { count: 1, of: 1 }, refused: { count: 0, of: 2 } });
});

test("a refusal rate above the limit names its model, even when the switch is accepted", async ({ box }) => {
  box.settings({ acceptedSwitches: [{ from: FABLE, to: OPUS }] });
  for (const [n, text] of [CLEAN, CLEAN, CLEAN, FALLBACK].entries()) box.write(`shop/${n}.jsonl`, asRun(text, n));
  const [above, at] = await Promise.all(
    ["0.05", "0.25"].map((rate) => box.run(["scan", ".", "--max-refusal-rate", rate])),
  );
  expect([above.code, at.code]).toEqual([1, 3]);
  expect(above.stdout).toContain(`The refusal rate of ${FABLE} is 25.0%, above the limit of 5.0%.`);
});

test("standard input is read, compressed or not", async ({ box }) => {
  expect(await box.json(["scan", "-"], { input: gzipSync(FALLBACK) })).toMatchObject({
    sessions: [{ verdict: "substituted", files: ["-"] }],
  });
});

test("a manifest shows what was added, changed or gone since", async ({ box }) => {
  for (const n of [1, 2, 3]) box.write(`shop/runs/${n}.jsonl`, asRun(CLEAN, n));
  await box.run(["scan", "runs", "--manifest", "runs/manifest.json"]);
  cpSync(join(box.project, "runs"), join(box.project, "moved"), { recursive: true });
  expect((await box.run(["scan", "--verify", "moved/manifest.json"])).code).toBe(0);
  box.write("shop/runs/1.jsonl", asRun(CLEAN, 9));
  box.write("shop/runs/4.jsonl", CLEAN);
  rmSync(join(box.project, "runs/2.jsonl"));
  const { code, stdout } = await box.run(["scan", "--verify", "runs/manifest.json", "--json"]);
  expect([code, JSON.parse(stdout)]).toEqual([
    1,
    { unchanged: 1, added: ["runs/4.jsonl"], changed: ["runs/1.jsonl"], gone: ["runs/2.jsonl"] },
  ]);
});

test("the report follows its schema, and no form of it holds answer text", async ({ box }) => {
  const forms = await Promise.all(
    [["--json", "--manifest", "m.json", "--group-by", "runs/([^/]+)"], ["--csv"], ["--all"]].map((flags) =>
      box.run(["scan", RUNS, ...flags]),
    ),
  );
  const validate = new Ajv({ allowUnionTypes: true }).compile(
    JSON.parse(JSON.stringify(schema).replaceAll('"required":', '"additionalProperties":false,"required":')),
  );
  validate(JSON.parse(forms[0].stdout));
  expect(validate.errors).toBeNull();
  expect(forms[1].stdout.trim().split("\n")).toHaveLength(JSON.parse(forms[0].stdout).summary.runs + 1);
  expect(forms.map(({ stdout }) => stdout).join() + box.read("shop/m.json")).not.toMatch(/Written by|Grade: /);
  expect(box.read(join(box.state, "swapwatch.db"))).toBe("");
});

test.for([
  [["missing"], "Cannot read missing"],
  [["."], "Found no Claude Code, Codex or Copilot CLI runs"],
  [[".", "--group-by", "("], "not a regular expression"],
  [[".", "--max-refusal-rate", "5"], "from 0 to 1"],
  [["--verify", "none.json"], "Cannot read none.json"],
  [[], "Give the files or folders"],
])("scan %j is wrong usage", async ([args, words], { box }) => {
  expect(await box.run(["scan", ...args])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(words),
  });
});

test("a manifest replaces an earlier manifest, and never a run", async ({ box }) => {
  const { text } = new Transcript().turn();
  const [first, second] = ["a", "b"].map((name) => box.write(`shop/${name}.jsonl`, text));
  expect(await box.run(["scan", "--manifest", first, second])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is not a manifest"),
  });
  expect(box.read(first)).toBe(text);
  for (const run of [first, second]) expect((await box.run(["scan", "--manifest", "m.json", run])).code).toBe(0);
});

test("output that cannot be written is one sentence, and no finding", async ({ box }) => {
  const run = box.write("run.jsonl", new Transcript().turn().text);
  const { code, stderr } = await box.exec("sh", ["-c", '"$@" 1</dev/null', "sh", process.execPath, BIN, "scan", run]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^swapwatch: Cannot write the output .*\n$/)]);
});

test("a batch entry is named by its id, even one that is part of the file's name", async ({ box }) => {
  const entry = { custom_id: "7", result: { type: "succeeded", message: message(1, FABLE, REFUSAL) } };
  const { stdout } = await box.run(["scan", box.write("batch-7.jsonl", toLines([entry]))]);
  expect(stdout).toContain("batch-7.jsonl#7  refused");
});
