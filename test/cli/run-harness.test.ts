import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { readClientCommand } from "../../cli/run/arguments.ts";
import { redirectClaude } from "../../cli/run/claude.ts";
import { JournalWriter } from "../../daemon/proxy/journal-writer.ts";
import { listen, serve } from "../support/proxy.ts";
import { jsonLines } from "../support/sandbox.ts";
import { completion, exchange, FORMATS, message, REFUSAL } from "../support/saved-runs.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const LIMIT = ["--max-refusal-rate", "0.05", "--min-runs", "20"];

const post = (url, model, headers = "{}") =>
  `await (await fetch(${url}, { method: "POST", headers: ${headers}, body: JSON.stringify({ model: ${model} }) })).text();`;
const MESSAGES = 'process.env.ANTHROPIC_BASE_URL + "/v1/messages"';
const harness = (box, body) => ["node", box.write("harness.mjs", body)];
const calls = (count, model = `"${FABLE}"`) => `for (let n = 0; n < ${count}; n++) ${post(MESSAGES, model)}`;

/** Refuses the calls that `refuses` picks by their number, from 1. */
async function scriptedApi(box, refuses = (..._) => false) {
  const paths = [];
  const url = await serve(box, async (request, response) => {
    const { model } = await json(request);
    const n = paths.push(request.url);
    const [reply] = FORMATS[request.url.endsWith("/responses") ? "a Responses reply" : "a Messages reply"](n, model);
    response.end(JSON.stringify({ ...reply, ...(refuses(n, model) && REFUSAL) }));
  });
  return { url, paths, flags: ["--upstream", url] };
}

/** Stands in for a client: it calls the base URL that its arguments give it. */
function fakeClient(box, name, body) {
  box.write(`bin/${name}`, `#!/usr/bin/env node\nconst args = process.argv.slice(2);\n(async () => { ${body} })();`, {
    mode: 0o755,
  });
  return { PATH: `${join(box.home, "bin")}:${box.env.PATH}` };
}

const fakeClaude = (box, model) =>
  fakeClient(
    box,
    "claude",
    post(
      'JSON.parse(args[1]).env.ANTHROPIC_BASE_URL + "/v1/messages"',
      `"${model}"`,
      '{ "x-claude-code-session-id": "s" + process.pid }',
    ),
  );

test("a harness of 200 calls with every fifth refused is stopped within 30", async ({ box }) => {
  const api = await scriptedApi(box, (n) => n % 5 === 0);
  const { code, stderr } = await box.run(["run", ...LIMIT, ...api.flags, "--", ...harness(box, calls(200))]);
  expect(code).toBe(1);
  expect(stderr).toContain(
    `Stopping the command: ${FABLE} had a refusal in 4 of 20 runs (20.0%), above the limit of 5.0%.`,
  );
  expect(api.paths.length).toBeLessThanOrEqual(30);
});

test("with one refused it finishes, keeps its exit status, and leaves a run for each call", async ({ box }) => {
  const api = await scriptedApi(box, (n) => n === 1);
  const command = harness(box, `${calls(200)} process.exitCode = 42;`);
  const { code, stderr } = await box.run(["run", ...LIMIT, ...api.flags, "--journal", "wire.jsonl", "--", ...command]);
  expect([code, api.paths.length, stderr]).toEqual([42, 200, expect.stringContaining("1 of 200 runs (0.5%), within")]);
  expect(await box.json(["scan", "wire.jsonl", "--max-refusal-rate", "0.05", "--allow-refusals"])).toMatchObject({
    exitCode: 0,
    summary: { runs: 200, refused: 1 },
  });
});

test("one judge over the limit stops all that the command started, politely, and nothing else", async ({ box }) => {
  const api = await scriptedApi(box, (n, model) => model === OPUS && n === 4);
  const bystander = box.spawn("sleep", ["50"]);
  const command = harness(
    box,
    `process.on("SIGTERM", () => { console.log("saved"); process.exit(0); });
     try { ${calls(200, `n % 2 ? "${OPUS}" : "${FABLE}"`)} } catch {} setInterval(() => {}, 1000);`,
  );
  const limit = ["--max-refusal-rate", "0.3", "--min-runs", "3"];
  // The output closes only when the sleep has ended too.
  const result = await box.run([
    "run",
    ...limit,
    ...api.flags,
    "--",
    "sh",
    "-c",
    'sleep 500 & exec "$@"',
    "sh",
    ...command,
  ]);
  expect(result).toMatchObject({
    code: 1,
    stdout: "saved\n",
    stderr: expect.stringContaining(`FAIL: ${OPUS} had a refusal in 1 of 3`),
  });
  expect(bystander.child.signalCode).toBeNull();
});

test("a script's clients are reached though their settings name a server, and so is OpenAI's SDK", async ({ box }) => {
  const api = await scriptedApi(box);
  box.write(".claude/settings.json", JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${api.url}/for-claude` } }));
  box.write(".codex/config.toml", `openai_base_url = "${api.url}/for-codex"`);
  fakeClient(box, "codex", post('args[1].split(\'"\')[1] + "/responses"', '"gpt-6-luna"'));
  const env = { ...fakeClaude(box, FABLE), OPENAI_BASE_URL: `${api.url}/for-sdk/v1` };
  const sdk = ["responses", "completions", "completions"].map((path) =>
    post(`process.env.OPENAI_BASE_URL + "/${path}"`, '"gpt-6-luna"'),
  );
  const script = `claude -p hi && codex exec hi && ${harness(box, sdk.join("")).join(" ")}`;
  const { code, stderr } = await box.run(["run", ...LIMIT, "--journal", "wire.jsonl", "--", "sh", "-c", script], {
    env,
  });
  expect(api.paths.slice(0, 3)).toEqual(["/for-claude/v1/messages", "/for-codex/responses", "/for-sdk/v1/responses"]);
  expect([code, stderr]).toEqual([
    0,
    expect.stringContaining("a text completions API was forwarded, but not read (2 times)."),
  ]);
  expect(await box.json(["scan", "wire.jsonl"])).toMatchObject({
    exitCode: 3,
    summary: { verdicts: { "as-requested": 3 } },
  });
});

test("the request is the command's own --model, whatever the client then asks for", async ({ box }) => {
  const { flags } = await scriptedApi(box);
  const command = ["claude", "-p", "--model", "claude-opus-4-1"];
  const { stderr } = await box.run(["run", ...flags, "--journal", "wire.jsonl", "--", ...command], {
    env: fakeClaude(box, OPUS),
  });
  expect(stderr).toContain("Opus 4.8 answered; the run asked for Opus 4.1");
  expect(await box.json(["scan", "wire.jsonl"])).toMatchObject({ exitCode: 1, runs: [{ verdict: "substituted" }] });
});

test("claude --bg is refused, and every provider that passes the proxy by is named", ({ box }) => {
  const redirect = (args, env = {}) =>
    redirectClaude(readClientCommand(["claude", ...args], undefined, { ...box.env, ...env }), box.project);
  expect(() => redirect(["--bg", "hello"])).toThrow("goes on after run");
  expect(redirect(["-p", "--", "--bg"]).bypassed).toBeUndefined();
  for (const provider of ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"])
    expect(redirect([], { [`CLAUDE_CODE_USE_${provider}`]: "1" }).noTrafficHint).toContain(`${provider} is set`);
});

test("a certificate in the system's store is trusted, unless the client is told not to", async ({ box }) => {
  const [key, cert] = [join(box.home, "key.pem"), box.write("store/ours.pem", "")];
  const options =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...options.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) =>
    response.end(JSON.stringify(message(1, FABLE))),
  );
  const args = ["run", "--upstream", `https://127.0.0.1:${await listen(box, server)}`, "--", ...harness(box, calls(1))];
  const env = { SSL_CERT_DIR: join(box.home, "store") };
  const results = await Promise.all(
    [env, { ...env, CLAUDE_CODE_CERT_STORE: "bundled" }].map((it) => box.run(args, { env: it })),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 1]);
});

test("a burst of 6,000 exchanges is journalled whole and in order", async ({ box }) => {
  const warnings = [];
  const journal = new JournalWriter(
    (session) => join(box.home, session),
    (warning) => warnings.push(warning),
  );
  const entries = Array.from({ length: 6000 }, (_, n) => exchange(n, FABLE, { session: `s${n % 2}` }));
  for (const entry of entries) journal.add(entry);
  await journal.close();
  expect([warnings, jsonLines(box.read("s0") + box.read("s1"))]).toEqual([
    [],
    entries.toSorted((a, b) => a.session.localeCompare(b.session)),
  ]);
});

test.for([
  ["all of fewer than the least number refused", 19, () => true, 1, "FAIL: claude-fable-5 had a refusal in 19 of 19"],
  ["no request", 0, () => false, 3, "No run was counted"],
  ["few, and none refused", 2, () => false, 0, "0 of 2 runs (0.0%), within"],
])("at its end a limit judges %s", async ([, count, refuses, exitCode, words], { box }) => {
  const { flags } = await scriptedApi(box, refuses);
  const { code, stderr } = await box.run(["run", ...LIMIT, ...flags, "--", ...harness(box, calls(count))]);
  expect([code, stderr]).toEqual([exitCode, expect.stringContaining(words)]);
});

test("a job that calls no model does not pass on the last job's journal", async ({ box }) => {
  const { flags } = await scriptedApi(box);
  const job = async (count) => {
    await box.run(["run", ...flags, "--journal", "wire.jsonl", "--", ...harness(box, calls(count))]);
    return (await box.json(["scan", "wire.jsonl", "--expect-runs", "2"])).exitCode;
  };
  expect([await job(2), await job(0)]).toEqual([0, 3]);
});

const TOOL_LOOPS = {
  "/v1/messages": [
    (n, id) =>
      message(n, FABLE, { content: [{ type: "tool_use", id, name: "look", input: {} }], stop_reason: "tool_use" }),
    (n, refused) => message(n, FABLE, refused ? REFUSAL : {}),
    "{ content: [{ type: 'tool_result', tool_use_id: reply.content[0].id }] }",
  ],
  "/v1/chat/completions": [
    (n, id) =>
      completion(n, FABLE, {
        message: { tool_calls: [{ id, function: { name: "look" } }] },
        finish_reason: "tool_calls",
      }),
    (n, refused) => completion(n, FABLE, refused ? { finish_reason: "content_filter" } : {}),
    "{ role: 'tool', tool_call_id: reply.choices[0].message.tool_calls[0].id }",
  ],
};

test.for(
  Object.keys(TOOL_LOOPS).flatMap((path) => [
    [path, "its own"],
    [path, "one"],
  ]),
)("through %s, a tool loop whose calls have %s id is one run, to run and to scan", async ([path, ids], { box }) => {
  const [calling, ending, result] = TOOL_LOOPS[path];
  let n = 0;
  const url = await serve(box, async (request, response) => {
    const { messages, item } = await json(request);
    n++;
    response.end(
      JSON.stringify(messages.length < 4 ? calling(n, ids === "one" ? "call_0" : `call_${n}`) : ending(n, item < 2)),
    );
  });
  const script = `await Promise.all(Array.from({ length: 10 }, async (_, item) => {
      for (const messages = []; ; ) {
        const body = JSON.stringify({ model: "${FABLE}", item, messages });
        const reply = await (await fetch(process.env.ANTHROPIC_BASE_URL + "${path}", { method: "POST", body })).json();
        if (messages.length === 4) break;
        messages.push(${result});
      }
    }));`;
  const { code, stderr } = await box.run([
    "run",
    ...LIMIT,
    "--upstream",
    url,
    "--journal",
    "wire.jsonl",
    "--",
    ...harness(box, script),
  ]);
  expect([n, code, stderr]).toEqual([50, 1, expect.stringContaining("a refusal in 2 of 10 runs")]);
  expect((await box.json(["scan", "wire.jsonl"])).rates.overall.refused).toMatchObject({ count: 2, of: 10 });
});

test.for([
  [{ "x-litellm-attempted-fallbacks": "0", "x-litellm-model-group": "judges" }, FABLE],
  [{ "x-litellm-attempted-fallbacks": "1", "x-litellm-model-group": OPUS }, OPUS],
  [{ "x-litellm-attempted-fallbacks": "2" }, "gateway-fallback"],
  [{ "Ngrok-AIG-Model": `anthropic/${FABLE}` }, FABLE],
  [{ "Ngrok-AIG-Model": "gpt-6-luna" }, "gpt-6-luna"],
])(
  "a reply that names the requested model under the headers %j was written by %s",
  async ([headers, author], { box }) => {
    const url = await serve(box, (_, response) =>
      response.writeHead(200, headers).end(JSON.stringify(message(1, FABLE))),
    );
    await box.run(["run", "--upstream", url, "--journal", "wire.jsonl", "--", ...harness(box, calls(1))]);
    const { runs } = await box.json(["scan", "wire.jsonl", box.write("reply.json", JSON.stringify(message(1, FABLE)))]);
    expect(runs.map(({ answerChars, usable }) => [Object.keys(answerChars), usable])).toEqual([
      [[author], author === FABLE],
    ]);
  },
);
