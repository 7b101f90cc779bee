import { randomUUID } from "node:crypto";
import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import {
  CLAUDE_VERSIONS,
  claudeBinary,
  claudeEnvironment,
  claudeSettings,
  codexBinary,
  installFor,
  installPackage,
} from "../support/clients.ts";
import { startMessagesApi } from "../support/messages-api.ts";
import { link, RECIPES } from "../support/recipes.ts";
import { codexScenarios, SOL, startResponsesApi } from "../support/responses-api.ts";
import { FABLE } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const LIMIT = ["--max-refusal-rate", "0.05", "--min-runs", "2", "--journal", "wire.jsonl"];
const loop = (command) => ["sh", "-c", `for n in 1 2 3 4 5 6; do ${command} > run-$n.jsonl < /dev/null; done`];

function onPath(box, name, program) {
  const folder = dirname(box.write("bin/.keep", ""));
  symlinkSync(program, join(folder, name));
  return `${folder}:${box.env.PATH}`;
}

async function claudeApi(box, version, script) {
  const api = await startMessagesApi(script);
  box.cleanUps.push(api.close);
  // A base URL in the settings beats the variable that a script inherits.
  claudeSettings(box, { env: { ANTHROPIC_BASE_URL: api.url }, switchModelsOnFlag: false });
  const env = { ...claudeEnvironment(box, api.url), PATH: onPath(box, "claude", claudeBinary(version)) };
  return { env, flags: ["--upstream", api.url] };
}

test.for(CLAUDE_VERSIONS)("a script that calls Claude Code %s is stopped at the limit", async (version, { box }) => {
  const { env, flags } = await claudeApi(box, version, () => ({ parts: [], flagged: "cyber" }));
  const script = loop(`claude -p Grade --model ${FABLE} --output-format stream-json --verbose`);
  const { code, stderr } = await box.run(["run", ...LIMIT, ...flags, "--", ...script], { env });
  expect([code, stderr]).toEqual([1, expect.stringContaining(`FAIL: ${FABLE} had a refusal in 2 of 2 runs`)]);
  expect(box.read("shop/run-4.jsonl")).toBe("");
});

test("a script that calls Codex is stopped at the limit", async ({ box }) => {
  const api = await startResponsesApi(codexScenarios.refused);
  box.cleanUps.push(api.close);
  const quiet = "check_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false\n";
  box.write(".codex/config.toml", `openai_base_url = "${api.url}"\n${quiet}`);
  const env = { CODEX_API_KEY: "a-made-up-key", PATH: onPath(box, "codex", codexBinary()) };
  const script = loop(`codex exec --json --skip-git-repo-check --model ${SOL} Grade`);
  const { code, stderr } = await box.run(["run", ...LIMIT, "--upstream", api.url, "--", ...script], { env });
  expect([code, stderr]).toEqual([1, expect.stringContaining(`FAIL: ${SOL} had a refusal in 2 of 2 runs`)]);
});

test.for([
  [FABLE, "as-requested", 0],
  ["claude-opus-4-1", "substituted", 1],
])(
  "a script's call for %s is one run, %s, in its output and the journal",
  async ([model, verdict, exitCode], { box }) => {
    const { env, flags } = await claudeApi(box, CLAUDE_VERSIONS[0], () => ({ parts: ["Grade: B"] }));
    const script = `claude -p Grade --model ${model} --output-format stream-json --verbose > run.jsonl`;
    await box.run(["run", ...flags, "--journal", "wire.jsonl", "--", "sh", "-c", script], { env });
    for (const paths of [["wire.jsonl"], ["."], [".", box.projects]])
      expect(await box.json(["scan", ...paths])).toMatchObject({
        exitCode,
        runs: [{ verdict, requestedModel: model }],
      });
  },
);

test.for([
  [{ parts: ["Grade: B"] }, "as-requested"],
  [{ parts: [], flagged: "cyber" }, "refused"],
])(
  "the manual's recipes for the client and the Agent SDK save a run of %j as %s",
  async ([reply, verdict], { box }) => {
    const { env } = await claudeApi(box, CLAUDE_VERSIONS[0], () => reply);
    claudeSettings(box, { switchModelsOnFlag: true });
    const sdk = "@anthropic-ai/claude-agent-sdk";
    link(box, `node_modules/${sdk}`, join(installPackage(sdk, "0.3.358"), sdk));
    const program = box.write(
      "shop/judge.mjs",
      `const prompt = "Grade";\n${RECIPES["With the TypeScript Agent SDK.ts"]}`,
    );
    await box.exec("sh", ["-c", RECIPES["Capture the runs.sh"]], { env: { ...env, prompt: "Grade" } });
    await box.exec("node", [program], { env });
    expect((await box.json(["scan", "runs"])).runs).toMatchObject([{ verdict }, { verdict }]);
  },
);

test("run exits 1 when the switch guard stopped the work, and again when it holds the resumed session", async ({
  box,
}) => {
  await installFor(box, CLAUDE_VERSIONS[0], ["--guard", "switch"]);
  const { env, flags } = await claudeApi(box, CLAUDE_VERSIONS[0], ({ model }) => ({
    parts: [],
    flagged: model === FABLE && "cyber",
  }));
  claudeSettings(box, { switchModelsOnFlag: true });
  const id = randomUUID();
  for (const args of [
    ["--model", FABLE, "--session-id", id],
    ["--resume", id],
  ]) {
    const { code, stderr } = await box.run(["run", ...flags, "--", "claude", "-p", "Grade", ...args], { env });
    expect([code, stderr]).toEqual([1, expect.stringContaining("FAIL: The switch guard stopped 1 session")]);
  }
});
