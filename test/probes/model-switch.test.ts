import { expect, test } from "vitest";
import { modelsMentioned } from "../../probes/clients/claude-code/models.ts";
import { canonicalModel, displayName, sameModel } from "../../probes/clients/models.ts";
import { examine, examineAll } from "../support/pipeline.ts";
import { FABLE, OPUS, SONNET } from "../support/scenarios.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";

const on = (model) => new Transcript().turn(model);
const unnamed = { requestedModel: undefined };
const attachment = (type) => ({ type: "attachment", attachment: { type } });
const fell = (trigger) => ({ trigger, originalModel: OPUS, fallbackModel: SONNET });
const iterations = (...types) => ({ usage: { iterations: types.map(([type, model]) => ({ type, model })) } });

function moves(session, settings?) {
  const switches = examine(session, settings).findings.filter(({ kind }) => kind === "model-switch");
  return switches.map(
    ({ from, to, cause, severity }) => `${displayName(from)} > ${displayName(to)} ${cause} ${severity}`,
  );
}

test.for([
  ["a refusal fallback", on(FABLE).prompt().fallback().reply(OPUS), ["Fable 5 > Opus 4.8 refusal warning"]],
  [
    "an overload, and the return",
    on(OPUS).prompt().system("model_fallback", fell("overloaded")).reply(SONNET).turn(OPUS),
    ["Opus 4.8 > Sonnet 4.6 overload warning", "Sonnet 4.6 > Opus 4.8 restored info"],
  ],
  [
    "an unfamiliar trigger",
    on(OPUS).prompt().system("model_fallback", fell("solar_flare")).reply(SONNET),
    ["Opus 4.8 > Sonnet 4.6 unavailable warning"],
  ],
  [
    "the same fallback in each turn",
    on(OPUS)
      .prompt()
      .system("model_fallback", fell("model_not_found"))
      .reply(SONNET)
      .prompt()
      .system("model_fallback", fell("model_not_found"))
      .reply(SONNET),
    ["Opus 4.8 > Sonnet 4.6 unavailable warning"],
  ],
  [
    "a want of credits",
    on(OPUS).prompt().system("model_consent_fallback", fell()).reply(SONNET),
    ["Opus 4.8 > Sonnet 4.6 usage-limit warning"],
  ],
  [
    "errors and no record",
    on(OPUS)
      .prompt()
      .system("api_error", { error: { status: 529 } })
      .reply(SONNET),
    ["Opus 4.8 > Sonnet 4.6 overload warning"],
  ],
  [
    "a notice before the first answer",
    new Transcript()
      .prompt()
      .system("informational", { content: "Claude Opus 4 limit reached, now using Sonnet 4" })
      .reply(SONNET, ["a"], unnamed),
    ["Opus > Sonnet 4.6 usage-limit warning"],
  ],
  [
    "a notice after the first answer, and the return",
    new Transcript()
      .turn(SONNET, unnamed)
      .system("informational", { content: "Switched to Sonnet 4.6 due to high demand for Opus 4.8" })
      .turn(OPUS, unnamed),
    ["Opus 4.8 > Sonnet 4.6 overload warning", "Sonnet 4.6 > Opus 4.8 restored info"],
  ],
  [
    "a notice between two answers",
    new Transcript()
      .turn(OPUS, unnamed)
      .system("informational", { content: "Claude Opus 4 limit reached, now using Sonnet 4" })
      .reply(SONNET, ["a"], unnamed),
    ["Opus 4.8 > Sonnet 4.6 usage-limit warning"],
  ],
  ["a gateway that drops the provider's name", new Transcript().turn("large", { requestedModel: "acme/large" }), []],
  [
    "a gateway that always swaps",
    new Transcript().turn(SONNET, { requestedModel: FABLE }).turn(SONNET, { requestedModel: FABLE }),
    ["Fable 5 > Sonnet 4.6 upstream warning"],
  ],
  ["a pick", on(FABLE).pick("Sonnet 4.6").turn(SONNET), ["Fable 5 > Sonnet 4.6 manual info"]],
  ["a pick of the default", on(FABLE).pick("Default (recommended)").turn(SONNET), ["Fable 5 > Sonnet 4.6 manual info"]],
  [
    "a pick made while a response streams",
    on(FABLE).prompt().pick("Sonnet 4.6").reply(FABLE).turn(SONNET),
    ["Fable 5 > Sonnet 4.6 manual info"],
  ],
  [
    "a pick that another model answers",
    on(FABLE).pick("Sonnet 4.6").turn(OPUS, unnamed),
    ["Fable 5 > Sonnet 4.6 manual info", "Sonnet 4.6 > Opus 4.8 unknown warning"],
  ],
  ["an old pick", on(FABLE).pick("Fable 5").turn(FABLE).turn(OPUS), ["Fable 5 > Opus 4.8 unknown warning"]],
  [
    "a pick, then a refusal that the retry answers",
    on(OPUS).pick("Fable 5").prompt().retry().reply(FABLE),
    ["Opus 4.8 > Fable 5 manual info"],
  ],
  [
    "opusplan",
    on(SONNET).row(attachment("plan_mode")).turn(OPUS).row(attachment("plan_mode_exit")).turn(SONNET),
    ["Sonnet 4.6 > Opus 4.8 plan-mode info", "Opus 4.8 > Sonnet 4.6 plan-mode info"],
  ],
  [
    "plan mode beside a move that opusplan never makes",
    on(FABLE).row(attachment("plan_mode")).turn(OPUS),
    ["Fable 5 > Opus 4.8 unknown warning"],
  ],
  [
    "a command with a model of its own, and the return",
    on(FABLE)
      .prompt()
      .row({ type: "attachment", attachment: { type: "command_permissions", model: SONNET } })
      .reply(SONNET)
      .turn(FABLE),
    ["Fable 5 > Sonnet 4.6 manual info", "Sonnet 4.6 > Fable 5 manual info"],
  ],
  ["a resume with --model", on(FABLE).row({ type: "cost-state" }).turn(OPUS), ["Fable 5 > Opus 4.8 manual info"]],
  [
    "a resume by another version of the client",
    on(FABLE)
      .row({ type: "cost-state" })
      .prompt("Go on", { version: "2.1.359" })
      .reply(OPUS, ["Done."], { version: "2.1.359" }),
    ["Fable 5 > Opus 4.8 resume warning"],
  ],
  [
    "a resume by a client that starts on its default",
    new Transcript(undefined, undefined, { version: "2.1.170" }).turn().row({ type: "cost-state" }).turn(OPUS),
    ["Fable 5 > Opus 4.8 resume warning"],
  ],
  [
    "a server-side fallback that sticks",
    on(FABLE)
      .turn(FABLE, iterations(["message", FABLE], ["fallback_message", OPUS]))
      .turn(FABLE, iterations(["fallback_message", OPUS])),
    ["Fable 5 > Opus 4.8 refusal warning"],
  ],
  ["an advisor", on(FABLE).turn(FABLE, iterations(["message", FABLE], ["advisor_message", OPUS])), []],
  ["a side question's fallback", on(FABLE).fallback(FABLE, OPUS, { scope: "local" }).turn(FABLE), []],
  [
    "a profile that names no model",
    new Transcript().turn(OPUS, { requestedModel: "arn:aws:bedrock:eu-west-1:1:application-inference-profile/x1" }),
    [],
  ],
  ["an unfamiliar name", on("acme-large").turn("acme-small"), ["acme-large > acme-small unknown warning"]],
  ["a clock that goes back", on(FABLE).wait(-3_600_000).turn(OPUS).turn(OPUS), ["Fable 5 > Opus 4.8 unknown warning"]],
])("%s", ([, session, expected]) => {
  expect(moves(session)).toEqual(expected);
});

test("an agent is held to the model of its launch, and to nothing when that names none", () => {
  const session = new Transcript().prompt();
  const uses = [review("cost", { model: "opus" }), review("latency", { model: "sonnet" }), review("logs")];
  session.reply(FABLE, uses);
  for (const use of uses) session.agent(use).reply(SONNET);
  expect(examine(session).findings).toMatchObject([
    { from: "opus", to: SONNET, agentId: session.agents[0].common.agentId },
  ]);
});

test("an agent's move is found in its launch's result, and is one finding with its file too", () => {
  const [session, use] = [new Transcript().prompt(), review("cost")];
  const agent = session.reply(FABLE, [use]).agent(use).run("ls").reply(OPUS);
  const { agentId } = agent.common;
  session.result(use, "ok", {
    toolUseResult: { agentId, prompt: "", resolvedModel: FABLE, modelsUsed: [FABLE, OPUS] },
  });
  for (const files of [{ [session.path]: session.text }, session.files])
    expect(examine(files).findings).toMatchObject([{ agentId, from: FABLE, to: OPUS, severity: "warning" }]);
});

test("inline agents of the oldest clients are threads of their own", () => {
  const [session, use] = [new Transcript().prompt(), toolUse("Task", { description: "Look", prompt: "Look around." })];
  session
    .reply(OPUS, [use])
    .prompt("Look around.", { isSidechain: true, parentUuid: null })
    .reply(SONNET, ["Seen."], { isSidechain: true })
    .result(use)
    .reply(OPUS);
  expect(examine(session)).toMatchObject({ findings: [], agents: { ran: 1, recorded: 1 } });
});

test.for(["aside_question-1", "a0123456"])(
  "history copied into the file of agent %s stays the main thread's",
  (agentId) => {
    const session = on(FABLE).prompt().fallback().reply(OPUS);
    const copy = new Transcript(session.session, session.clock, { isSidechain: true, agentId });
    copy.rows = session.rows.map((row) => ({ ...row, ...copy.common }));
    copy.turn(OPUS);
    for (const files of [
      { ...copy.files, ...session.files },
      { ...session.files, ...copy.files },
    ]) {
      expect(examine(files)).toMatchObject({
        findings: [{ agentId: null, cause: "refusal" }],
        answerChars: { [FABLE]: 5, [OPUS]: 5 },
      });
    }
  },
);

test("an expected model catches a session that is wrong from its first message, by project first", () => {
  expect(moves(on(SONNET), { expectedModel: "opus" })).toEqual(["Opus > Sonnet 4.6 unknown warning"]);
  expect(moves(on(SONNET), { expectedModel: "opus", projects: { "/work/shop": { expectedModel: "sonnet" } } })).toEqual(
    [],
  );
  expect(moves(on(SONNET), { projects: { "/work/sh": { expectedModel: "opus" } } })).toEqual([]);
});

test("an accepted pair is info, in that direction only", () => {
  const settings = { acceptedSwitches: [{ from: "fable", to: SONNET }] };
  expect(moves(on(FABLE).turn(SONNET), settings)).toEqual(["Fable 5 > Sonnet 4.6 unknown info"]);
  expect(moves(on(SONNET).turn(FABLE), settings)).toEqual(["Sonnet 4.6 > Fable 5 unknown warning"]);
});

test("a fork owns only what it adds, and its move to another model is a resume", () => {
  const original = on(FABLE).prompt().fallback().reply(OPUS);
  const fork = new Transcript("00000000-fork", original.clock);
  fork.rows = original.rows.map((row) => ({
    ...row,
    sessionId: fork.session,
    uuid: `new-${row.uuid}`,
    forkedFrom: {},
  }));
  const sessions = examineAll({ ...fork.turn(SONNET).files, ...original.files });
  expect(sessions.map(({ findings }) => findings.map(({ cause }) => cause))).toEqual([["resume"], ["refusal"]]);
});

test.for([
  ["claude-opus-4-8[1m]", OPUS],
  ["eu.anthropic.claude-opus-4-8-20260301-v1:0", OPUS],
  ["claude-opus-4-8@20260301", OPUS],
  ["anthropic/claude-opus-4.8", OPUS],
  ["arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-8-v1:0", OPUS],
  ["claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet"],
  ["anthropic/claude-4.8-opus-20260301:thinking", OPUS],
  ["databricks-claude-opus-4-8", OPUS],
  ["Opus 4.8", OPUS],
  ["claude-opus-4-0", "claude-opus-4"],
  ["gpt-6.2-sol-2026-10-01", "gpt-6.2-sol"],
  ["Acme/Large-20260101", "Acme/Large-20260101"],
  ["<synthetic>", undefined],
])("the canonical id of %s is %s", ([spelling, id]) => {
  expect(canonicalModel(spelling)).toBe(id);
});

test("an alias matches its family, and a prefix matches nothing", () => {
  expect([sameModel("opus", OPUS), sameModel("opus", SONNET), sameModel("claude-opus-5", "claude-opus-5-5")]).toEqual([
    true,
    false,
    false,
  ]);
});

test("a pick is read from a display name or an id", () => {
  expect(modelsMentioned("Opus 4.8 (1M context) and saved")).toEqual([OPUS]);
  expect(modelsMentioned("opus (claude-opus-4-1-20250805)")).toEqual(["claude-opus-4-1"]);
});
