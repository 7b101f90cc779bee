import { rmSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { serve } from "../support/proxy.ts";
import { installInProject, RECIPES } from "../support/recipes.ts";
import { message, REFUSAL } from "../support/saved-runs.ts";
import { SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

/** With no arguments it runs the whole plan, and tries a refused cell of case 11 again. */
const HARNESS = `#!/usr/bin/env node
const { mkdirSync, writeFileSync } = require("node:fs");
const { axes } = require("./plan.json");
async function run(judge, item, repeat, model, suffix = "") {
  const cell = \`judge-\${judge}/case-\${String(item).padStart(2, "0")}\`;
  const body = JSON.stringify({ model, cell: \`\${judge} \${item} \${repeat}\${suffix}\` });
  const reply = await (await fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", body })).text();
  mkdirSync("runs/" + cell, { recursive: true });
  writeFileSync(\`runs/\${cell}/run-\${repeat}\${suffix}.json\`, reply);
  if (item === 11 && reply.includes("refusal")) await run(judge, item, repeat, model, ".retry");
}
(async () => {
  if (process.argv[2]) return run(...process.argv.slice(2));
  for (const [judge, model] of Object.entries(axes.judge))
    for (let item = 1; item <= axes.case; item++)
      for (let repeat = 1; repeat <= axes.repeat; repeat++) await run(judge, item, repeat, model);
})();`;

/** `faults` has the fields that a cell's first reply gets. */
async function setUp(box, faults = {}, harness = HARNESS) {
  let n = 0;
  const url = await serve(box, async (request, response) => {
    const { model, cell } = await json(request);
    response.end(JSON.stringify(message(n++, model, faults[cell])));
    delete faults[cell];
  });
  box.write("shop/plan.json", RECIPES["Check a study against its plan.json"]);
  box.write("shop/harness", harness, { mode: 0o755 });
  const env = { PATH: installInProject(box), ANTHROPIC_BASE_URL: url };
  return (recipe) => box.exec("sh", ["-ec", RECIPES[recipe]], { env });
}

const GATE = "Gate a CI job.sh";

test("the recipes that the tests run are all that there are", () => {
  expect(Object.keys(RECIPES)).toEqual([
    "Capture the runs.sh",
    "With the TypeScript Agent SDK.ts",
    "Check a study against its plan.json",
    "Check a study against its plan.sh",
    GATE,
    "From a program.ts",
  ]);
});

test("a clean study passes the gate, and the library finds the same", async ({ box }) => {
  const follow = await setUp(box);
  expect((await follow(GATE)).code).toBe(0);
  const program = box.write(
    "shop/audit.mjs",
    `${RECIPES["From a program.ts"]}\nconsole.log(usable.length, added, changed, gone);`,
  );
  expect((await box.exec("node", [program])).stdout).toBe("120 [] [] []\n");
});

test.for([
  ["fails", "exit 7"],
  ["calls no model", "true"],
])("the gate fails, and leaves its report, when the harness %s", async ([, script], { box }) => {
  const follow = await setUp(box, {}, `#!/bin/sh\n${script}`);
  expect([(await follow(GATE)).code, JSON.parse(box.read("shop/audit.json")).plan.open.length]).toEqual([3, 120]);
});

test("of 120 cells, the report names the swap, the refusal, the retry and the lost file", async ({ box }) => {
  const follow = await setUp(box, { "a 3 2": { model: SONNET }, "a 19 1": REFUSAL, "b 11 3": REFUSAL });
  expect((await follow(GATE)).code).toBe(1);
  rmSync(join(box.project, "runs/judge-b/case-20/run-1.json"));
  const open = async (...paths) => {
    const { plan, runs } = await box.json(["scan", ...paths, "--plan", "plan.json"]);
    expect([runs.length, plan.unplanned]).toEqual([120, []]);
    return plan.open.map(({ path, problem, unusableBecause }) => [path, problem, ...unusableBecause].join(" "));
  };
  const four = [
    "judge-a/case-3/run-2 unusable substituted",
    "judge-a/case-19/run-1 unusable refused",
    "judge-b/case-11/run-3 repeated refused",
    "judge-b/case-20/run-1 missing",
  ];
  expect([await open("runs"), await open("runs", "wire.jsonl")]).toEqual([four, four]);

  await follow("Check a study against its plan.sh");
  expect((await box.json(["scan", "runs", "--plan", "plan.json"])).plan.open.map(({ path }) => path)).toEqual([
    "judge-a/case-19/run-1",
    "judge-b/case-11/run-3",
  ]);
});
