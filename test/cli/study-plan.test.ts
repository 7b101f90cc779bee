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
    /^session,.*,file,run,name,subgroup,usable,unusable_because,refusal_category,switch_cause\n/,
  );
  expect(csv.stdout).toContain("case-4.jsonl,session-4,,4,false,refused,bio,\n");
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
