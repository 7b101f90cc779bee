import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect } from "vitest";
import { RUNS } from "../../support/pipeline.ts";
import { jsonLines, toLines } from "../../support/sandbox.ts";
import {
  ANSWER,
  events,
  exchange,
  FORMATS,
  inspectLog,
  inspectOutput,
  inspectSample,
  message,
  REFUSAL,
  tar,
  trajectory,
  UNKNOWN_FORMATS,
  zip,
} from "../../support/saved-runs.ts";
import { scanFiles } from "../../support/scan-files.ts";
import { FABLE, OPUS, SONNET } from "../../support/scenarios.ts";
import { test } from "../../support/test.ts";
import { Transcript } from "../../support/transcript.ts";

const verdicts = ({ runs }) => runs.map((run) => run.verdict);
const write = { type: "tool_use", id: "toolu_1", name: "Write", input: { file_path: "/shop/a.py", content: "" } };

test.for(Object.keys(FORMATS))("%s names who answered", async (format, { box }) => {
  const files = { "a.jsonl": FORMATS[format](1, FABLE), "b.jsonl": FORMATS[format](2, OPUS) };
  expect(await scanFiles(box, files, { expect: FABLE })).toMatchObject({
    exitCode: 1,
    coverage: { complete: true, problems: [] },
    runs: [
      { verdict: "as-requested", usable: true },
      { verdict: "substituted", usable: false, unusableBecause: ["substituted"], requestedModel: FABLE },
    ],
  });
});

describe("a pass is earned", () => {
  test.for([
    ...Object.entries(UNKNOWN_FORMATS).map(([name, records]) => [
      name,
      "other.dat",
      records(2, OPUS),
      "unknown format",
    ]),
    [
      "Python's repr",
      "other.log",
      `AssistantMessage(content=[TextBlock(text='7')], model='${OPUS}')`,
      "unknown format",
    ],
    [
      "Python's repr in JSON",
      "other.dat",
      { log: [`AssistantMessage(content=[], model='${OPUS}')`] },
      "unknown format",
    ],
    [
      "a run after megabytes of log",
      "other.log",
      `${"working ".repeat(1000)}\n`.repeat(700) + toLines(events(2, OPUS)),
      "unknown format",
    ],
    ["a 7z archive", "more", Buffer.from("377abcaf271c0004", "hex"), "7z file, which is not opened"],
    ["a zip that is cut off", "more.zip", zip({ a: "a" }).subarray(0, 40), "could not be read"],
    ["a Brotli file", "more.br", "\x1b\x03", "named like an archive"],
    ["a failed run in the harness's own words", "run-2.jsonl", [{ error: "timeout" }], "unknown format"],
  ])("%s is named, and the scan is incomplete", async ([, name, content, reason], { box }) => {
    expect(await scanFiles(box, { "run-1.jsonl": events(1, FABLE), [name]: content })).toMatchObject({
      exitCode: 3,
      coverage: {
        complete: false,
        problems: [{ file: expect.stringContaining(name), reason: expect.stringContaining(reason) }],
      },
    });
  });

  test("an unknown format is named with the formats that are read", async ({ box }) => {
    const { code, stdout } = await box.run(["scan", box.write("a.json", '{"grade": 7}')]);
    expect([code, stdout]).toEqual([3, expect.stringMatching(/unknown format\n.*Inspect logs, Harbor jobs/)]);
  });

  test("logs, licences, settings, code, requests and an earlier report are no runs", async ({ box }) => {
    const files = {
      "run-1.txt": events(1, FABLE),
      "LICENSE.txt": "MIT",
      "logs/today.txt": "started",
      "config.json": { model: FABLE, output: "runs/out", cases: 19 },
      "requests.jsonl": [{ custom_id: "a", params: { model: FABLE, messages: [{ role: "assistant", content: "{" }] } }],
      "harness.py": 'history.append({"role": "assistant"})',
    };
    const earlier = await scanFiles(box, files);
    expect(await scanFiles(box, { "audit.json": earlier })).toMatchObject({ exitCode: 0, summary: { runs: 1 } });
  });

  test("a client's own side files and its hooks' input are no runs", async ({ box }) => {
    const files = {
      "s.jsonl": new Transcript().turn().text,
      "s/workflows/wf_1.json": { model: FABLE, result: ANSWER },
      "hooks.log": [{ hook_event_name: "PostToolUse", model: FABLE, content: ANSWER }],
    };
    expect(await scanFiles(box, files, { expect: FABLE })).toMatchObject({ exitCode: 0, summary: { runs: 1 } });
  });

  test("a transcript that a judge was given to grade is no run", async ({ box }) => {
    const saved = { prompt: toLines(events(2, OPUS)), events: events(1, FABLE) };
    expect(await scanFiles(box, { "a.json": saved })).toMatchObject({ exitCode: 0, summary: { runs: 1 } });
  });

  test("another client's look-alike output is unverified", async ({ box }) => {
    const [{ claude_code_version, ...init }, ...rest] = events(1, FABLE);
    const report = await scanFiles(box, { "a.jsonl": [{ ...init, qwen_code_version: "1" }, ...rest] });
    expect(report).toMatchObject({ exitCode: 3, sessions: [{ client: "qwen-code", verdict: "unverified" }] });
  });

  test("events on one line keep their order, whatever their ids", async ({ box }) => {
    const [init, answer, result] = events(1, OPUS);
    const first = { ...answer, uuid: "first", message: message("z", FABLE) };
    const report = await scanFiles(box, { "a.json": JSON.stringify([init, first, answer, result]) });
    expect(report.sessions).toMatchObject([{ verdict: "substituted", findings: [{ evidence: [{ line: 1 }] }] }]);
  });

  test("of the runs in one file, only the one that was cut off is unfinished", async ({ box }) => {
    const report = await scanFiles(box, { "all.jsonl": [...events(1, FABLE).slice(0, -1), ...events(2, FABLE)] });
    expect(report.runs.map((run) => run.unfinished)).toEqual([true, false]);
  });

  test.for([
    ["refusal", exchange(1, FABLE, {}, { refused: true })],
    ["overload", exchange(1, FABLE, { status: 529, reply: undefined })],
  ])(
    "a judge with no tools that falls back after a %s is substituted on the wire alone",
    async ([cause, first], { box }) => {
      const wire = [first, exchange(2, OPUS, { requested: OPUS })].map((entry) => ({ ...entry, session: "judge" }));
      expect(await scanFiles(box, { wire })).toMatchObject({
        exitCode: 1,
        runs: [{ verdict: "substituted", requestedModel: FABLE, switchCause: cause }],
      });
    },
  );

  test("a side request on another model, beside a judge with no tools, is no switch", async ({ box }) => {
    const wire = [exchange(1, SONNET, { requested: SONNET }), exchange(2, FABLE)].map((it) => ({
      ...it,
      session: "judge",
    }));
    expect(await scanFiles(box, { wire }, { expect: FABLE })).toMatchObject({
      exitCode: 0,
      runs: [{ requestedModel: FABLE }],
    });
  });
});

describe("one run for each call", () => {
  test("direct API calls, though the server repeats an id; an attempt that the SDK made again is none", async ({
    box,
  }) => {
    const failed = { status: 529, reply: undefined };
    const wire = [
      exchange(1, FABLE, {}, { refused: true, category: "cyber" }),
      exchange(1, FABLE),
      exchange(2, FABLE, failed),
      exchange(3, FABLE, { retry: true, offersTools: true }, { chars: 0, hasCalls: true }),
      exchange(4, FABLE, failed),
    ];
    const report = await scanFiles(box, { wire });
    expect(verdicts(report)).toEqual(["refused", "as-requested", "as-requested", "no-answer"]);
    expect(report.runs[0]).toMatchObject({ refusalCategory: "cyber", unusableBecause: ["refused"] });
    expect(report.sessions).toMatchObject([{ findings: [{ kind: "refusal", outcome: "unanswered" }] }]);
  });

  test("a saved reply and the proxy's record of it are one run", async ({ box }) => {
    const id = "msg_01AbCdEfGhIjKlMn";
    const files = { wire: [exchange(1, FABLE, {}, { id })], "reply.json": message(1, FABLE, { id }) };
    expect(await scanFiles(box, files)).toMatchObject({ exitCode: 0, summary: { runs: 1 } });
  });

  test("batch entries, by their names, also those with no reply", async ({ box }) => {
    const results = [
      { custom_id: "a", result: { type: "succeeded", message: message(1, FABLE, REFUSAL) } },
      { custom_id: "b", result: { type: "expired" } },
      { custom_id: "c", result: { type: "succeeded", message: message(1, FABLE, { content: [write] }) } },
    ];
    expect((await scanFiles(box, { results }, { expect: FABLE })).runs).toMatchObject([
      { name: "a", verdict: "refused", refusalCategory: "bio" },
      { name: "b", verdict: "no-answer" },
      { name: "c", usable: true },
    ]);
  });

  test("a saved reply names no request, unless the harness kept that beside it", async ({ box }) => {
    const files = { a: message(1, FABLE), b: { request: { model: FABLE }, response: message(2, OPUS) } };
    expect(verdicts(await scanFiles(box, files))).toEqual(["unverified", "substituted"]);
  });

  test("outputs that share a session id, but not copies of one output", async ({ box }) => {
    const [first, second] = [1, 2].map((n) =>
      events(n, FABLE, { session_id: "shared", reply: n === 2 ? REFUSAL : {} }),
    );
    const report = await scanFiles(box, { "1.jsonl": first, "1.result.json": first.at(-1), "2.jsonl": second });
    expect([report.sessions.length, verdicts(report)]).toEqual([1, ["as-requested", "refused"]]);
  });

  test("outputs that share every id and differ in their author", async ({ box }) => {
    expect(verdicts(await scanFiles(box, { a: events(1, FABLE), b: events(1, OPUS) }))).toEqual([
      "as-requested",
      "substituted",
    ]);
  });

  test("each output takes its own turn of the transcript, and a turn with no output is a run too", async ({ box }) => {
    const session = new Transcript().turn().turn().turn(OPUS);
    const [first, second] = session.rows
      .filter(({ type }) => type === "assistant")
      .map((row, n) => events(n, FABLE, { session_id: session.session, reply: { id: row.message.id } }));
    const { runs } = await scanFiles(box, { first, second, transcript: session.text }, { expect: FABLE });
    expect(runs.map(({ usable, files }) => [usable, files.length])).toEqual([
      [true, 2],
      [true, 2],
      [false, 1],
    ]);
  });

  test("a resumed run that stays on the fallback model is not usable", async ({ box }) => {
    const fallback = jsonLines(readFileSync(join(RUNS, "claude-2.1.358/fallback/stdout.jsonl"), "utf8"));
    const resumed = events(2, OPUS, { session_id: fallback[0].session_id, asked: OPUS });
    const { runs } = await scanFiles(box, { 1: fallback, 2: resumed });
    expect(runs).toMatchObject([{ switchCause: "refusal" }, { unusableBecause: ["unexpected-model"] }]);
  });

  test.for([
    [write, ["other-model-calls"]],
    [{ ...write, name: "Read" }, []],
  ])("another model's call %# counts against a run unless it only reads", async ([call, unusableBecause], { box }) => {
    const [init, answer, result] = events(1, FABLE);
    const step = { ...answer, uuid: "step", message: message(0, SONNET, { content: [call] }) };
    expect((await scanFiles(box, { a: [init, step, answer, result] })).runs).toMatchObject([
      { verdict: "as-requested", unusableBecause },
    ]);
  });

  test("a structured answer beside another call is an answer", async ({ box }) => {
    const content = [{ type: "tool_use", id: "toolu_2", name: "StructuredOutput", input: { grade: 7 } }, write];
    const report = await scanFiles(box, { a: events(1, FABLE, { reply: { content } }) });
    expect(report).toMatchObject({ exitCode: 0, runs: [{ answerChars: { [FABLE]: 11 } }] });
  });
});

describe("Harbor", () => {
  const trial = (name, files) =>
    Object.fromEntries(
      Object.entries({
        "result.json": {
          trial_name: name,
          config: { agent: { name: "claude-code", model_name: `anthropic/${FABLE}` } },
        },
        "agent/command-0/stdout.txt": "",
        "agent/sessions/todos/a.json": "[]",
        "verifier/reward.txt": "1",
        "trial.log": "done",
        ...files,
      }).map(([path, content]) => [`${name}/${path}`, content]),
    );

  test("a trial is one run, however many files tell of it", async ({ box }) => {
    const stream = events(1, FABLE);
    const report = await scanFiles(box, {
      "result.json": { n_total_trials: 2, stats: {} },
      ...trial("a", {
        "agent/claude-code.txt": stream,
        "agent/command-1/stdout.txt": stream,
        "agent/trajectory.json": trajectory(1, FABLE),
      }),
      ...trial("b", {
        "agent/trajectory.json": trajectory(2, FABLE, {
          steps: [{ source: "agent", model_name: SONNET, message: "Found it", extra: { is_sidechain: true } }],
        }),
      }),
    });
    expect(report).toMatchObject({ exitCode: 0, summary: { runs: 2 }, coverage: { problems: [] } });
  });

  test.for([
    ["started on another model", { "agent/claude-code.txt": events(1, OPUS, { asked: OPUS }) }, "substituted", 1],
    ["has only a trajectory", { "agent/trajectory.json": trajectory(1, OPUS) }, "substituted", 1],
    [
      "ran an agent that names no author",
      { "agent/trajectory.json": trajectory(1, FABLE, { agent: "codex" }) },
      "unverified",
      3,
    ],
    [
      "ran an agent whose steps name another model",
      { "agent/trajectory.json": trajectory(1, OPUS, { agent: "terminus-2" }) },
      "substituted",
      1,
    ],
    ["never started", { "agent/claude-code.txt": "" }, "no-answer", 3],
  ])("a trial that %s", async ([, files, verdict, exitCode], { box }) => {
    expect(await scanFiles(box, trial("a", files))).toMatchObject({
      exitCode,
      runs: [{ verdict, requestedModel: FABLE }],
    });
  });
});

describe("Inspect", () => {
  const evalFile = (samples, { header = true, total = samples.length } = {}) => {
    const members = {
      "_journal/start.json": inspectLog(undefined, { status: undefined }),
      ...Object.fromEntries(samples.map((it) => [`samples/${it.id}_epoch_1.json`, it])),
      "summaries.json": samples.map(({ id }) => ({
        id,
        epoch: 1,
        target: "",
        model_usage: {},
        scores: { a: { answer: ANSWER } },
      })),
      ...(header && { "header.json": inspectLog(undefined, { results: { total_samples: total } }) }),
    };
    return zip(Object.fromEntries(Object.entries(members).map(([name, it]) => [name, JSON.stringify(it)])), {
      method: 93,
    });
  };
  const clean = inspectSample(1, FABLE, { events: [] });

  test("an .eval has a run for each sample, and its header names the request", async ({ box }) => {
    const refused = inspectSample(2, FABLE, { output: inspectOutput(FABLE, { stop_reason: "content_filter" }) });
    const report = await scanFiles(box, {
      "a.eval": evalFile([clean, refused, inspectSample(3, OPUS, { events: [] })]),
    });
    expect([verdicts(report), report.coverage.problems]).toEqual([["as-requested", "refused", "substituted"], []]);
  });

  test.for([
    ["is whole", evalFile([clean]), 0],
    ["is still being written", evalFile([clean], { header: false }), 3],
    ["lacks a sample", evalFile([clean], { total: 2 }), 3],
    ["was cancelled", inspectLog([clean], { status: "cancelled" }), 3],
    ["has a sample that failed", inspectLog([{ ...clean, error: { message: "lost" } }]), 3],
    [
      "has a score that is not a number",
      JSON.stringify(inspectLog([{ ...clean, score: 0.5 }])).replace("0.5", "NaN"),
      0,
    ],
    ["records a fallback", inspectLog([{ ...clean, model_fallbacks: [{ model: FABLE, fallback_model: OPUS }] }]), 1],
  ])("a log that %s", async ([, log, exitCode], { box }) => {
    expect(await scanFiles(box, { log })).toMatchObject({ exitCode, summary: { runs: 1 } });
  });

  test.for([
    ["answers", inspectOutput(SONNET), 0],
    ["is replaced", inspectOutput(OPUS), 1],
    ["is refused", inspectOutput(SONNET, { stop_reason: "content_filter" }), 1],
  ])("a grader that %s is checked apart from the sample", async ([, output, exitCode], { box }) => {
    const sample = inspectSample(1, FABLE);
    sample.events.push({ event: "span_begin", type: "scorers" }, { event: "model", model: SONNET, output });
    expect(await scanFiles(box, { log: inspectLog([sample]) })).toMatchObject({
      exitCode,
      runs: [{ verdict: "as-requested" }],
    });
  });
});

describe("archives", () => {
  const zeros = gzipSync(Buffer.alloc(8 * 1024 * 1024));

  test.for([
    ["a zip that says so", () => zip({ a: "a" }, { size: 2 ** 31 })],
    ["a zip that does not", () => zip({ a: Buffer.alloc(70 * 1024 * 1024, "x") }, { size: 1 })],
    ["gzip", () => Buffer.concat(Array(1000).fill(zeros))],
    ["gzip in a tar", async () => gzipSync(await tar({ a: Buffer.concat(Array(1000).fill(zeros)) }))],
    ["zips within zips", () => [1, 2, 3, 4].reduce((inner) => zip({ inner }), "")],
  ])("%s is refused past the limit", async ([, pack], { box }) => {
    expect(await scanFiles(box, { "a.jsonl": events(1, FABLE), packed: await pack() })).toMatchObject({
      exitCode: 3,
      coverage: { complete: false, problems: [{ reason: expect.stringMatching(/more than (64 MiB|3 deep)/) }] },
    });
  });

  test("a tar that is cut off does not pass", async ({ box }) => {
    const packed = await tar({ a: toLines(events(1, FABLE)), b: toLines(events(2, OPUS)) });
    for (const cut of [packed.subarray(0, 1700), gzipSync(packed).subarray(0, -30)])
      expect(await scanFiles(box, { cut })).toMatchObject({ coverage: { complete: false } });
  });
});
