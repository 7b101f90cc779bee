import { join } from "node:path";
import { expect } from "vitest";
import { scan, verifyManifest, writeManifest } from "../../cli/library.ts";
import { toLines } from "../support/sandbox.ts";
import { events, message, REFUSAL, zip } from "../support/saved-runs.ts";
import { FABLE, OPUS, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

/** Two judges, on three cases each. */
function study(box) {
  for (const [judge, model] of Object.entries({ a: FABLE, b: OPUS })) {
    for (const n of [1, 2, 3])
      box.write(`shop/runs/judge-${judge}/case-${n}.jsonl`, toLines(events(judge + n, model, { asked: model })));
  }
  return [join(box.project, "runs")];
}

test.for([
  [{ expect: ["fable-5", "opus-4-8"] }, 0, 6],
  [{ expect: ["judge-a/=fable-5", `judge-b/=${OPUS}`] }, 0, 6],
  [{ expect: ["judge-a/=fable-5", "opus"] }, 0, 6],
  [{ expect: ["judge-b/=fable-5", "judge-a/=opus"] }, 1, 0],
  [{ expect: [FABLE, SONNET] }, 1, 3],
  [{ expect: "gpt-6-luna", include: "judge-a" }, 3, 0],
  [{ expectRuns: 6 }, 0, 6],
  [{ expectRuns: 7 }, 3, 6],
  [{ expectRuns: 5 }, 3, 6],
  [{ expect: FABLE, exclude: "judge-b/" }, 0, 3],
  [{ include: "case-[12].jsonl", exclude: "runs/judge-a/*1.*" }, 0, 3],
])("with the plan %j a study exits %i, with %i usable runs", async ([options, exitCode, usable], { box }) => {
  const report = await scan(study(box), options);
  expect([report.exitCode, report.runs.filter((run) => run.usable).length]).toEqual([exitCode, usable]);
});

test("of two expected models, a reply that names no request proves neither", async ({ box }) => {
  const file = box.write("replies.jsonl", toLines([message(1, OPUS), message(2, SONNET)]));
  const { runs } = await scan([file], { expect: [FABLE, OPUS] });
  expect(runs.map((run) => run.verdict)).toEqual(["unverified", "substituted"]);
});

test.for([
  [{ expect: "judge-c/=opus" }, "matches no run"],
  [{ expect: "(=opus" }, "not a regular expression"],
  [{ allowRefusals: true }, "needs a limit"],
  [{ exclude: "" }, "is empty"],
  [{ expectRun: 6 }, 'no option "expectRun"'],
  [{ maxRefusalRate: "0.05" }, "cannot be a string"],
  [{ plan: "no-such-plan.json" }, "no-such-plan.json"],
  [{ plan: { path: "{judge}/{case}", axes: { judge: ["a"] } } }, "{case}, which is no axis"],
  [{ plan: { path: "{judge}", axes: { judge: ["a"], repeat: 3 } } }, "lacks {repeat}"],
  [{ plan: { path: "{n}", axes: { n: [1, "1"] } } }, "a value twice"],
  [{ plan: { path: "{n}", axes: { n: 0 } } }, "axes.n"],
  [{ plan: { path: "{n}", axes: { n: 1 }, modle: FABLE } }, "modle"],
  [{ plan: { path: "{n}/{m}", axes: { n: 2000, m: 2000 } } }, "more than 1,000,000 cells"],
])("the plan %j is wrong usage", async ([options, words], { box }) => {
  await expect(scan(study(box), options)).rejects.toThrow(words);
});

test("two captures give a table of judges by cases, and the CSV a row for each run", async ({ box }) => {
  study(box);
  box.write("shop/runs/judge-a/case-4.jsonl", toLines(events(4, FABLE, { reply: REFUSAL })));
  const args = ["scan", "runs", "--group-by", "judge-(\\w)/case-(\\d)", "--expect", FABLE, "--expect", OPUS];
  const [text, csv] = await Promise.all([box.run([...args, "--expect-runs", "8"]), box.run([...args, "--csv"])]);
  expect(text.stdout).toContain("Found 7 runs and expected 8: 1 too few.");
  expect(text.stdout).toMatch(/a +b\n +1 +1 of 1 +1 of 1\n(.*\n){2} +4 +0 of 1 +none\n/);
  expect(csv.stdout).toMatch(
    /^session,.*,file,run,name,subgroup,usable,unusable_because,refusal_category,switch_cause,exact_model,effort,stop_reason\n/,
  );
  expect(csv.stdout).toContain("case-4.jsonl,session-4,,4,false,refused,bio,,claude-fable-5,,refusal\n");
});

test("a CSV that may lack runs says so beside it", async ({ box }) => {
  const file = box.write("replies.jsonl", toLines([message(1, FABLE), message(2, OPUS)]).slice(0, -9));
  expect(await box.run(["scan", file, "--csv"])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("runs may be missing"),
  });
});

test("refusals within the limit pass when they are allowed, and nothing else does", async ({ box }) => {
  const paths = study(box);
  const exitCode = async (options) => (await scan(paths, options)).exitCode;
  const allowed = { maxRefusalRate: 0.25, allowRefusals: true };
  box.write("shop/runs/refused.jsonl", toLines(events(4, FABLE, { reply: REFUSAL })));
  expect(await exitCode(allowed)).toBe(0);
  expect(await exitCode({ maxRefusalRate: 0.25 })).toBe(1);
  expect(await exitCode({ ...allowed, maxRefusalRate: 0.2 })).toBe(1);
  box.write("shop/runs/substituted.jsonl", toLines(events(5, OPUS)));
  expect(await exitCode(allowed)).toBe(1);
});

test("the library's manifest covers skipped files and archives, and not what is excluded", async ({ box }) => {
  const [paths, manifest] = [study(box), join(box.project, "runs/manifest.json")];
  const rubric = "A rubric.\n".repeat(100);
  box.write("shop/runs/rubric.md", rubric);
  box.write("shop/runs/more.zip", zip({ "run.jsonl": toLines(events(7, FABLE)) }));
  for (const _ of ["once", "over the first"])
    writeManifest(manifest, await scan(paths, { hashes: true, exclude: "*.tmp" }));
  box.write("shop/runs/later.tmp", "");
  expect(await verifyManifest(manifest)).toEqual({ unchanged: 8, added: [], changed: [], gone: [] });
  box.write("shop/runs/rubric.md", `${rubric}!`);
  expect((await verifyManifest(manifest)).changed).toEqual([expect.stringContaining("rubric.md")]);
});

const PLAN = { path: "judge-{judge}/case-{case}", axes: { case: 3, judge: { a: FABLE, b: OPUS } } };

test.for([
  ["the plan that it followed", {}, 0, [], 0],
  ["the models the other way round", { judge: { a: OPUS }, case: [1] }, 1, ["unusable"], 5],
  ["a case more", { case: 4 }, 3, ["missing", "missing"], 0],
  ["a case fewer", { case: 2 }, 3, [], 2],
  ["a name that only starts like a file's", { case: [1, 2, 3, "3.x", 30] }, 3, Array(4).fill("missing"), 0],
])("a study is held against %s", async ([, axes, exitCode, problems, unplanned], { box }) => {
  const report = await scan(study(box)[0], { plan: { ...PLAN, axes: { ...PLAN.axes, ...axes } } });
  const { open, unplanned: others } = report.plan;
  expect([report.exitCode, open.map(({ problem }) => problem), others.length]).toEqual([exitCode, problems, unplanned]);
});

test("a plan finds its cells among a batch's entries, and counts the runs of each", async ({ box }) => {
  const entry = (custom_id, n) => ({ custom_id, result: { type: "succeeded", message: message(n, FABLE) } });
  const file = box.write("batch.jsonl", toLines(["q-01", "q-01", "q-02"].map(entry)));
  const { plan } = await scan(file, {
    plan: { path: "#q-{question}", axes: { question: [1, 2] }, model: FABLE, runs: 2 },
  });
  expect(plan.open).toMatchObject([{ cell: { question: "2" }, problem: "missing", model: FABLE, runAgain: true }]);
});

test("no form of a blind report names a model", async ({ box }) => {
  study(box);
  box.write("shop/runs/judge-a/case-2.jsonl", toLines(events("a2", SONNET)));
  box.write("shop/runs/judge-b/case-3.jsonl", toLines([message(7, OPUS, REFUSAL)]));
  const args = ["scan", "runs", "--blind", "--plan", box.write("plan.json", JSON.stringify(PLAN)), "--expect", "opus"];
  const forms = [[], ["--json"], ["--csv"], ["--rerun"]];
  const results = await Promise.all(forms.map((form) => box.run([...args, "--max-refusal-rate", "0.1", ...form])));
  expect(results.map(({ code }) => code)).toEqual([1, 1, 1, 1]);
  expect(results.map(({ stdout, stderr }) => stdout + stderr).join()).not.toMatch(/fable|opus|sonnet|claude|msg_/i);
  expect([results[0].stdout, results[3].stdout]).toEqual([
    expect.stringContaining("case-2.jsonl  substituted"),
    "a\t2\n",
  ]);
});
