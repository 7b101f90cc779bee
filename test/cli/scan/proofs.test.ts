import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { scan } from "../../../cli/library.ts";
import { sameModel } from "../../../probes/clients/models.ts";
import { toLines } from "../../support/sandbox.ts";
import {
  completion,
  events,
  exchange,
  FORMATS,
  inspectLog,
  inspectOutput,
  inspectSample,
  message,
  piOutput,
  REFUSAL,
  response,
  tar,
  trajectory,
} from "../../support/saved-runs.ts";
import { scanFiles } from "../../support/scan-files.ts";
import { FABLE, OPUS } from "../../support/scenarios.ts";
import { test } from "../../support/test.ts";
import { Transcript } from "../../support/transcript.ts";

const EXPECT = { expect: FABLE };
const reasons = ({ runs }) => runs.map((run) => run.unusableBecause);
const withResult = (fields) => events(1, FABLE).map((it) => (it.result ? { ...it, ...fields } : it));
const sample = (fields) => [inspectLog([inspectSample(1, FABLE, fields)])];
const trial = (fields = {}) => ({ trial_name: "t", config: { agent: { model_name: FABLE } }, ...fields });

const STOPPING = {
  Messages: (stop_reason) => [message(1, FABLE, { stop_reason })],
  "Chat Completions": (finish_reason) => [completion(1, FABLE, { finish_reason })],
  Responses: (reason) => [{ ...response(1, FABLE), status: "incomplete", incomplete_details: { reason } }],
  Inspect: (stop_reason) => sample({ output: inspectOutput(FABLE, { stop_reason }) }),
  pi: (stopReason) => piOutput(1, FABLE, { stopReason }),
  "a client's message": (stop_reason) => events(1, FABLE, { reply: { stop_reason } }),
  "a client's result": (terminal_reason) => withResult({ terminal_reason }),
  "the journal": (stop) => [exchange(1, FABLE, {}, { stop })],
};

test.for(Object.keys(STOPPING))(
  "in %s, a stop reason that does not mean finished is no pass",
  async (format, { box }) => {
    for (const stop of ["max_tokens", "a_reason_of_next_year"]) {
      const report = await scanFiles(box, { "run.jsonl": STOPPING[format](stop) }, EXPECT);
      expect(report).toMatchObject({ exitCode: 3, runs: [{ unusableBecause: ["stopped-early"], stopReason: stop }] });
    }
  },
);

test.for([
  ["a reply with no stop reason", [message(1, FABLE, { stop_reason: undefined })], "stopped-early"],
  ["a result of an unknown kind", withResult({ subtype: "paused" }), "no-answer"],
  ["a sample that met a limit", sample({ limit: { type: "token" } }), "harness-error"],
  ["an output made of an error", sample({ output: { ...inspectOutput(FABLE), error: "too long" } }), "no-answer"],
  [
    "a sample tried again after a refusal",
    sample({ error_retries: [{ events: [{ output: inspectOutput(FABLE, { stop_reason: "content_filter" }) }] }] }),
    "refused",
  ],
  [
    "a provider that copies the request",
    sample({ events: [{ event: "model", model: `bedrock/${FABLE}`, output: inspectOutput(FABLE) }] }),
    "unverified",
  ],
  ["pi's message with no responseModel", piOutput(1, undefined), "unverified"],
  ["a completion's own refusal", [completion(1, FABLE, { message: { refusal: "No." } })], "refused"],
  [
    "a stream that ends in a policy error",
    [FORMATS["a Responses stream"](1, FABLE)[0], { type: "error", code: "bio_policy" }],
    "refused",
  ],
  [
    "a refusal that the Python SDK keeps as a notice",
    FORMATS["an SDK dump"](1, FABLE).toSpliced(1, 0, {
      subtype: "informational",
      data: { content: "Fable 5's safeguards stopped the response above" },
    }),
    "refused",
  ],
])("%s is not usable", async ([, records, reason], { box }) => {
  expect(reasons(await scanFiles(box, { "run.jsonl": records }, EXPECT))).toEqual([[reason]]);
});

test.for([
  ["AgentSafetyRefusalError", ["refused"]],
  ["AnErrorOfNextYear", ["no-answer", "harness-error"]],
  ["VerifierTimeoutError", ["harness-error"]],
])("a Harbor trial with an %s is not usable", async ([exception_type, why], { box }) => {
  const files = {
    "t/result.json": trial({ exception_info: { exception_type } }),
    "t/agent/trajectory.json": trajectory(1, FABLE),
  };
  expect(reasons(await scanFiles(box, files))).toEqual([why]);
});

test("a Harbor job passes with each step of each trial, and not when it stopped short", async ({ box }) => {
  const job = (done) => ({ n_total_trials: 1, finished_at: "2026-12-01", stats: { n_completed_trials: done } });
  const files = {
    "t/config.json": { trial_name: "t", agent: { model_name: FABLE } },
    "t/result.json": trial({ step_results: [{ step_name: "one" }, { step_name: "two" }] }),
    "t/steps/one/agent/claude-code.txt": events(1, FABLE),
  };
  expect((await scanFiles(box, { ...files, "result.json": job(1) })).exitCode).toBe(3);
  expect((await scanFiles(box, { "t/steps/two/agent/claude-code.txt": events(2, FABLE) })).exitCode).toBe(0);
  expect((await scanFiles(box, { "result.json": job(0) })).exitCode).toBe(3);
});

test("a trajectory's summaries and its continuation are one run", async ({ box }) => {
  const part = (suffix, model, tool, second) => ({
    ...trajectory(1, model),
    session_id: `s${suffix}`,
    steps: [
      {
        source: "agent",
        model_name: model,
        timestamp: `2026-12-01T00:00:0${second}Z`,
        message: "On",
        tool_calls: [{ function_name: tool }],
      },
    ],
  });
  const report = await scanFiles(box, {
    "t/result.json": trial(),
    "t/agent/trajectory.json": part("", FABLE, "Read", 1),
    "t/agent/trajectory.summarization-1-summary.json": part("-summarization-1-summary", FABLE, "Read", 2),
    "t/agent/trajectory.cont-1.json": part("-cont-1", OPUS, "mark_task_complete", 3),
  });
  expect(report.runs.map(({ verdict }) => verdict)).toEqual(["substituted"]);
});

const [MAY, NOVEMBER] = ["gpt-4o-2024-05-13", "gpt-4o-2024-11-20"];

test.for([
  ["--expect", (served) => [completion(1, served)], { expect: MAY }],
  ["a request beside the reply", (served) => [{ request: { model: MAY }, reply: completion(1, served) }], {}],
  ["the client's first event", (served) => events(1, served, { asked: MAY }), {}],
  ["the journal", (served) => [exchange(1, served, { requested: MAY })], {}],
])("a date that %s names is met only by that date", async ([, records, options], { box }) => {
  const outcome = async (served) => {
    const { exitCode, runs } = await scanFiles(box, { "run.jsonl": records(served) }, options);
    return [exitCode, runs[0].verdict, runs[0].requestedModel, runs[0].exactModel];
  };
  expect(await outcome(MAY)).toEqual([0, "as-requested", "gpt-4o", MAY]);
  expect(await outcome(NOVEMBER)).toEqual([1, "substituted", "gpt-4o", NOVEMBER]);
});

test.for([
  ["gpt-5.6", "gpt-5.6-sol", true],
  ["gpt-5.6", "gpt-5.6-luna", false],
  ["google/gemini-2.0-flash", "gemini-2.0-flash-001", true],
  ["gemini-2.0-flash-001", "gemini-2.0-flash-002", false],
  ["gemini-2.0-flash", "gemini-2.0-flash-lite-001", false],
  ["mistral-large-latest", "mistral-large-2411", true],
  ["mistral-large-latest", "mistral-small-2411", false],
  ["deepseek/deepseek-r1:free", "deepseek/deepseek-r1", true],
  ["llama3:8b", "llama3:70b", false],
])("%s and %s can be one model: %s", ([alias, snapshot, same]) => {
  expect(sameModel(alias, snapshot)).toBe(same);
});

const million = { input_tokens: 1_000_000, output_tokens: 0 };
const refusal = (category) => message(1, FABLE, { ...REFUSAL, stop_details: { category }, usage: million });

test.for([
  [
    "a batch entry",
    { custom_id: "a", result: { type: "succeeded", message: message(1, FABLE, { usage: million }) } },
    5,
  ],
  ["a cyber refusal before any output", refusal("cyber"), 0],
  ["a bio refusal", refusal("bio"), 10],
  [
    "a write to OpenAI's cache",
    {
      ...response(1, "gpt-6.2-sol"),
      usage: { input_tokens: 100_000, input_tokens_details: { cache_write_tokens: 100_000 } },
    },
    0.25,
  ],
  [
    "a completion",
    { ...completion(1, "gpt-6.2-sol"), usage: { prompt_tokens: 100_000, completion_tokens: 10_000 } },
    0.3,
  ],
])("%s has its price", async ([, record, usd], { box }) => {
  expect((await scanFiles(box, { "run.jsonl": [record] })).runs[0].costUsd).toBeCloseTo(usd);
});

test.for(["stream-json", "a Messages reply", "an Inspect log"])(
  "beside %s, the journal adds no run, and shows one that was lost",
  async (format, { box }) => {
    const session = (n) => (format === "stream-json" ? { session: `session-${n}`, class: "turn" } : {});
    const journal = (count) => Array.from({ length: count }, (_, n) => exchange(n, FABLE, session(n)));
    const saved = { "case-0/run.jsonl": FORMATS[format](0, FABLE), "wire.jsonl": journal(1) };
    expect(await scanFiles(box, saved, { groupBy: /case-(\d)/ })).toMatchObject({
      exitCode: 0,
      runs: [{ group: "0" }],
    });
    const report = await scanFiles(box, { "wire.jsonl": journal(3) }, { expectRuns: 3 });
    expect([report.exitCode, report.runs.length, report.unsaved.length]).toEqual([3, 1, 2]);
  },
);

test("a gateway's word in the journal beats the name in the client's own output", async ({ box }) => {
  const journal = [exchange(1, FABLE, { session: "session-1", class: "turn" }, { routedTo: OPUS })];
  const report = await scanFiles(box, { "run.jsonl": events(1, FABLE), "wire.jsonl": journal });
  expect(report).toMatchObject({ exitCode: 1, runs: [{ verdict: "substituted", exactModel: OPUS }] });
});

test.for([
  ["an earlier job's reply", message(7, FABLE), 3],
  ["a reply that a library gave an id of its own", completion(7, FABLE), 0],
])("with a call that no file has by its id, the journal beside %s exits %i", async ([, saved, exitCode], { box }) => {
  const report = await scanFiles(box, { "run.json": saved, "wire.jsonl": [exchange(1, FABLE)] }, EXPECT);
  expect([report.exitCode, report.runs.length]).toEqual([exitCode, 1]);
});

test("refusals that a harness did not keep count against the limit", async ({ box }) => {
  const journal = [exchange(0, FABLE, {}, { refused: true }), exchange(1, FABLE)];
  const options = { maxRefusalRate: 0.1, allowRefusals: true };
  const report = await scanFiles(box, { "run.json": message(1, FABLE), "wire.jsonl": journal }, options);
  expect(report).toMatchObject({ exitCode: 1, refusalLimitExceeded: [FABLE] });
});

test("a journal does not stand in for an empty folder of runs", async ({ box }) => {
  const journal = box.write("wire.jsonl", toLines([exchange(1, FABLE)]));
  expect([(await scan(journal)).exitCode, (await scan([box.project, journal])).exitCode]).toEqual([0, 3]);
});

test("the saved replies of one tool loop are one run, in which another model's step shows", async ({ box }) => {
  const calling = { hasCalls: true, calls: [{ id: "call_1", tool: "save", effect: "unknown" }] };
  const report = await scanFiles(box, {
    "loop.jsonl": [message(1, OPUS, { stop_reason: "tool_use" }), message(2, FABLE)],
    "wire.jsonl": [
      exchange(1, OPUS, { offersTools: true }, calling),
      exchange(2, FABLE, { offersTools: true, follows: "call_1" }),
    ],
  });
  expect([report.exitCode, reasons(report)]).toEqual([1, [["other-model-calls"]]]);
});

test("in a scan that is split among threads, a saved reply and its journal are still one run", async ({ box }) => {
  const padding = toLines(Array(50).fill({ note: "x".repeat(1 << 20) }));
  const files = { "a/run.json": message(1, FABLE), "b/wire.jsonl": [exchange(1, FABLE)], "c/notes.dat": padding };
  expect(await scanFiles(box, files)).toMatchObject({ exitCode: 0, summary: { runs: 1 } });
});

test("a pretty-printed file of over a million lines is read", async ({ box }) => {
  const report = await scanFiles(
    box,
    { "run.json": { reply: message(1, FABLE), scores: Array(1_200_000).fill(0) } },
    EXPECT,
  );
  expect(report).toMatchObject({ exitCode: 0, summary: { runs: 1 } });
});

test("what a client keeps beside a transcript is no run, after gzip -r too", async ({ box }) => {
  const session = new Transcript().prompt().reply(FABLE);
  const files = {
    [`${session.session}.jsonl.gz`]: gzipSync(toLines(session.rows)),
    [`${session.session}/workflows/wf_1.json.gz`]: gzipSync(JSON.stringify({ model: FABLE, result: "All is well." })),
  };
  expect((await scanFiles(box, files, EXPECT)).exitCode).toBe(0);
});

test("of an archive too large to hold, a run whose files lie far apart is still one", async ({ box }) => {
  const others = Array.from({ length: 1200 }, (_, n) => [`run-${n}.jsonl`, toLines(events(n, FABLE))]);
  const copy = toLines(events(0, FABLE));
  const report = await scanFiles(box, { "runs.tar": await tar({ ...Object.fromEntries(others), "copy.jsonl": copy }) });
  expect(report).toMatchObject({ exitCode: 0, summary: { runs: 1200 }, coverage: { folders: [{ files: 1 }] } });
  expect(report.runs.filter(({ files }) => files.length === 2)).toHaveLength(1);
});
