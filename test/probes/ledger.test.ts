import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { examine, RUNS, readTree, recorded } from "../support/pipeline.ts";
import { jsonLines, toLines } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";

const million = { input_tokens: 1e6 };

test("a withdrawn command is in the ledger of a client that records starts", () => {
  expect(examine(recorded("claude-2.1.358/refund-twice"))).toMatchObject({
    calls: { ran: 2, recorded: 1 },
    callsLowerBound: null,
    callList: [
      { model: FABLE, recorded: false },
      { model: OPUS, recorded: true, repeats: expect.any(String) },
    ],
  });
});

test("on a client that does not, the count is a lower bound until the output is read too", () => {
  expect(examine(recorded("claude-2.1.251/refund-twice"))).toMatchObject({
    calls: { ran: 1, recorded: 1 },
    callsLowerBound: expect.stringContaining("2.1.251 leaves no trace"),
  });
  expect(examine(readTree(join(RUNS, "claude-2.1.251/refund-twice")))).toMatchObject({
    calls: { ran: 2, recorded: 1 },
    callsLowerBound: null,
  });
});

test.for([
  [{ toolDenialKind: "automode-blocked" }, "…", { classifier: 1 }],
  [{ toolDenialKind: "automode-parsing-error" }, "…", { "classifier-unavailable": 1 }],
  [{ toolDenialKind: "permission-rule" }, "…", { rule: 1 }],
  [{ toolDenialKind: "permission-rule", permissionDecision: { decision: "reject", source: "hook" } }, "…", { hook: 1 }],
  [{}, "The user doesn't want to proceed with this.", { user: 1 }],
  [{}, "rm in '/srv/data' was blocked. For security, …", { rule: 1 }],
  [{}, `Output redirection to '/${"long/".repeat(40)}x' was blocked.`, { rule: 1 }],
  [{}, "This Bash command contains multiple operations. …", { rule: 1 }],
  [{}, "This command requires approval", { rule: 1 }],
  [{}, "Contains command_substitution", { rule: 1 }],
  [{}, "<tool_use_error>File is in a directory that is denied by your permission settings.", { rule: 1 }],
  [{}, "The pull request requires approval", {}],
  [{}, "Exit code 1\nPermission to use it has been denied", {}],
])("an error result with %j and %j counts as %j", ([fields, words, denials]) => {
  const use = toolUse("Bash", { command: "make" });
  const session = examine(
    new Transcript()
      .prompt()
      .reply(FABLE, [use])
      .result(use, words, { isError: true, ...fields }),
  );
  expect([session.denials, session.calls.ran]).toEqual([denials, 1 - Object.keys(denials).length]);
});

test("of withdrawn calls whose results were never printed, the first ran and the rest may have", () => {
  const records = jsonLines(readFileSync(join(RUNS, "claude-2.1.251/refund-twice/stdout.jsonl"), "utf8"));
  const at = records.findIndex(({ type }) => type === "user");
  const queued = { ...records[at - 1].message, content: [toolUse("Bash", { command: "./notify" })] };
  records[at] = { ...records[at - 1], uuid: records[at].uuid, message: queued };
  expect(examine({ "run.jsonl": toLines(records) })).toMatchObject({
    calls: { ran: 2, recorded: 1 },
    callsMayHaveRun: 1,
  });
});

const printed = (session, rows, fields = {}) =>
  rows.map(({ type, uuid, timestamp, message }) => ({
    type,
    uuid,
    timestamp,
    message: { ...message, stop_reason: null },
    session_id: session.session,
    ...fields,
  }));

test("a call that the result lists as denied did not run, whatever its error says", () => {
  const use = toolUse("Bash", { command: "rm -r build" });
  const session = new Transcript().reply(FABLE, [use]).result(use, "Unheard-of words", { isError: true });
  const result = { type: "result", session_id: session.session, permission_denials: [{ tool_use_id: use.id }] };
  expect(examine({ "run.jsonl": toLines([...printed(session, session.rows), result]) })).toMatchObject({
    calls: { ran: 0 },
    denials: { rule: 1 },
  });
});

test("an agent's attempt that is in the output and not in its file was withdrawn", () => {
  const [session, use] = [new Transcript().prompt(), review("cost")];
  const agent = session.reply(FABLE, [use]).agent(use).reply(FABLE, ["I"], { stop: "refusal" }).retry();
  const withdrawn = agent.run("./refund").rows.splice(-2);
  agent.run("./refund", OPUS).reply(OPUS);
  const output = printed(session, withdrawn, { parent_tool_use_id: use.id, agent_id: agent.common.agentId });
  const { calls, findings } = examine({ ...session.files, "run.jsonl": toLines(output) });
  expect(calls).toEqual({ ran: 2, recorded: 1 });
  expect(findings.map(({ kind, cause }) => cause ?? kind).sort()).toEqual([
    "effect-repeated",
    "effect-unrecorded",
    "refusal",
  ]);
  expect(findings.filter(({ kind }) => kind === "refusal")).toEqual([]);
});

test("a call with no result is counted apart", () => {
  expect(examine(new Transcript().prompt().reply(FABLE, [toolUse("Bash", { command: "make" })]))).toMatchObject({
    calls: { ran: 0 },
    callsMayHaveRun: 1,
  });
});

test("a cleared goal is never shown as met", () => {
  const session = new Transcript().prompt();
  const set = { sentinel: true, met: false };
  for (const status of [
    set,
    { met: false },
    { met: true },
    set,
    { sentinel: true, met: true },
    set,
    { met: false, failed: true },
    set,
  ]) {
    session.row({ type: "attachment", attachment: { type: "goal_status", ...status } });
  }
  expect(examine(session).goals.map(({ outcome }) => outcome)).toEqual(["met", "cleared", "impossible", "open"]);
});

test.for(["2.1.358", "2.1.251"])("the cost of a clean run on %s is within 1%% of the client's own", (version) => {
  const { total_cost_usd } = jsonLines(readFileSync(join(RUNS, `claude-${version}/clean/stdout.jsonl`), "utf8")).at(-1);
  expect(Math.abs(examine(recorded(`claude-${version}/clean`)).cost.usd / total_cost_usd - 1)).toBeLessThan(0.01);
});

test("a response of several rows counts once, and each iteration at its own model's price", () => {
  const iterations = [
    { type: "message", ...million, output_tokens: 20_000 },
    { type: "fallback_message", model: OPUS, ...million },
  ];
  const { cost, incidents } = examine(
    new Transcript().prompt().reply(FABLE, ["a", "b"], { usage: { ...million, iterations } }),
  );
  expect(cost).toMatchObject({ usd: 16, byModel: { [FABLE]: { usd: 11 }, [OPUS]: { usd: 5 } } });
  expect(incidents).toMatchObject([{ refusedAttempts: { usd: 11 } }]);
});

test("an hour's cache costs more than five minutes'", () => {
  const usage = { cache_creation_input_tokens: 2e6, cache_creation: { ephemeral_1h_input_tokens: 1e6 } };
  expect(examine(new Transcript().turn(OPUS, { usage })).cost.usd).toBe(6.25 + 10);
});

test("an unknown model is unpriced, never zero, until the settings price it", () => {
  const session = new Transcript().turn("acme-1", { usage: million });
  expect(examine(session).cost).toMatchObject({ usd: null, unpriced: ["acme-1"] });
  expect(examine(session, { prices: { "acme-1": { input: 7, cacheRead: 0, output: 0 } } }).cost.usd).toBe(7);
});

test("a run with no token counts is unpriced, never zero", () => {
  const redacted = new Transcript().turn(OPUS, { usage: { input_tokens: "[REDACTED]" } });
  const resultAlone = { "run.json": toLines([{ type: "result", session_id: "s", result: "Done." }]) };
  expect([redacted, resultAlone].map((run) => examine(run).cost.usd)).toEqual([null, null]);
});

test("an incident's cost has the cache rewritten by the switch and by the switch back", () => {
  const rewrite = { usage: { cache_creation_input_tokens: 1e6, output_tokens: 999 } };
  const session = new Transcript()
    .turn()
    .prompt()
    .fallback()
    .reply(OPUS, ["a"], rewrite)
    .pick("Fable 5")
    .turn(FABLE, rewrite);
  expect(examine(session).incidents).toMatchObject([{ cacheRewrite: { usd: 6.25 }, switchBack: { usd: 12.5 } }]);
});

test("an incident's cost has its extra agents", () => {
  const { incidents, agentList } = examine(recorded("claude-2.1.358/six-asked-eight-ran"));
  const extras = agentList.filter(({ extra }) => extra);
  expect(extras).toHaveLength(2);
  expect(incidents[0].extraAgents.usd).toBeCloseTo(extras[0].cost.usd + extras[1].cost.usd);
});
