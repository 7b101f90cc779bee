import { mkdirSync, rmdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { freePort, messageEvents, send, serve, sse, startProxyCommand, wireJournals } from "../support/proxy.ts";
import { toLines, until } from "../support/sandbox.ts";
import { FABLE, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const REPLY = sse(messageEvents(["Written by another."], { model: SONNET }));
const headers = { "x-claude-code-session-id": "s1", "x-claude-code-request-class": "main" };

async function substituting(box) {
  const proxy = await startProxyCommand(box, ["--upstream", await serve(box, (_, response) => response.end(REPLY))]);
  return Object.assign(proxy, {
    ask: async (options = { headers }) => String((await send(`${proxy.url}/v1/messages`, options)).body),
  });
}

test("the proxy says where it is, keeps a private journal, and the daemon alerts from it", async ({ box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const proxy = await substituting(box);
  const address = join(box.state, "proxy.json");
  expect(JSON.parse(box.read(address))).toEqual({ pid: proxy.child.pid, port: proxy.port });
  expect(await proxy.ask()).toBe(REPLY);
  await until(() => alerts.length > 0);
  expect(alerts).toMatchObject([
    { finding: { sessionId: "s1", from: FABLE, to: SONNET, evidence: [{ source: "wire" }] } },
  ]);
  expect([address, ...wireJournals(box)].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  expect([await proxy.stop(), box.read(address)]).toEqual([0, ""]);
});

test("a substitution is found for a caller that names no session", async ({ box }) => {
  const proxy = await substituting(box);
  await proxy.ask({});
  await proxy.stop();
  const { sessions } = await box.json(["scan", ...wireJournals(box)]);
  expect(sessions).toMatchObject([{ verdict: "substituted", findings: [{ cause: "upstream" }] }]);
});

test("a journal that cannot be written loses evidence and no traffic, and later says how much", async ({ box }) => {
  const journal = join(box.state, "journals/s1.wire.jsonl");
  mkdirSync(journal, { recursive: true });
  const proxy = await substituting(box);
  expect(await proxy.ask()).toBe(REPLY);
  await until(() => proxy.stderr.includes("evidence is lost"));
  rmdirSync(journal);
  await proxy.ask();
  await proxy.stop();
  const { coverage, sessions } = await box.json(["scan", journal]);
  expect(coverage).toMatchObject({
    complete: false,
    problems: [{ reason: "1 line could not be journalled (it is a folder)" }],
  });
  expect(sessions).toMatchObject([{ verdict: "substituted" }]);
});

test("neither bad settings nor a state folder that cannot be made stops the traffic", async ({ box }) => {
  box.write(".config/swapwatch/config.json", "{");
  box.write(".local/state", "a file");
  const proxy = await substituting(box);
  expect(await proxy.ask()).toBe(REPLY);
  expect(proxy.stderr.match(/forwarded all the same/g)).toHaveLength(2);
});

test("a gap with no session is still reported", async ({ box }) => {
  const file = box.write(
    "wire.jsonl",
    toLines([{ swapwatch: 1, source: "wire", at: 1, event: "gap", reason: "lost" }]),
  );
  expect(await box.json(["scan", file])).toMatchObject({ exitCode: 3, coverage: { problems: [{ reason: "lost" }] } });
});

test.for(["127.0.0.1", "localhost", "0.0.0.0"])(
  "an upstream on %s at the proxy's own port is refused",
  async (host, { box }) => {
    const port = String(await freePort());
    const result = await box.run(["proxy", "--port", port, "--upstream", `http://${host}:${port}/v1`]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("is this proxy itself") });
  },
);

test("a bad upstream or a port in use gets one sentence, which repeats no secret", async ({ box }) => {
  const taken = await serve(box, () => {});
  const failure = async (...args) => (await box.run(["proxy", ...args])).stderr;
  expect(await failure("--upstream", "gateway")).toMatch(/^swapwatch: --upstream is not an http or https URL; .*\n$/);
  expect(await failure("--upstream", "http://me:secret@localhost")).toMatch(/^(?!.*secret).*holds a login.*\n$/);
  expect(await failure("--upstream", "http://127.0.0.1:1", "--port", new URL(taken).port)).toMatch(
    /it is in use.*--port.\n$/,
  );
});

test("a second proxy that stops leaves the first one's address", async ({ box }) => {
  const start = () => startProxyCommand(box, ["--upstream", "http://127.0.0.1:9"]);
  const first = await start();
  await (await start()).stop();
  expect(JSON.parse(box.read(`${box.state}/proxy.json`)).pid).toBe(first.child.pid);
});
