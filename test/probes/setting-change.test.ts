import { expect, test } from "vitest";
import { composeNotice } from "../../notifier/notices.ts";
import { sessionState } from "../../probes/state/session-state.ts";
import { statusSegment } from "../../probes/state/status-segment.ts";
import { examine } from "../support/pipeline.ts";
import { toLines } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { review, Transcript } from "../support/transcript.ts";

const changes = (session, settings?) =>
  examine(session, settings).findings.filter(({ kind }) => kind === "setting-change");
const told = (session, settings?) => changes(session, settings).map((it) => `${it.severity}: ${it.summary}`);

/** A string is what a command printed, a function any other step, and an object a turn with these fields. */
function play(...steps) {
  const t = new Transcript();
  for (const step of steps) {
    if (typeof step === "string") t.prompt(`<local-command-stdout>${step}</local-command-stdout>`);
    else if (typeof step === "function") step(t);
    else t.turn(step.model, step);
  }
  return t;
}
const [low, medium, high, max] = ["low", "medium", "high", "max"].map((effort) => ({ effort }));
const [fast, standard, turbo] = ["fast", "standard", "turbo"].map((speed) => ({ usage: { speed } }));
const skill = { effort: "medium", attributionSkill: "check" };
const overload = (t) =>
  t.prompt().system("model_fallback", {
    trigger: "overloaded",
    originalModel: FABLE,
    fallbackModel: OPUS,
    content: "Switched · context window 1M → 200K tokens",
  });

const typed = (args) => (t) => t.prompt(`<command-name>/effort</command-name>\n<command-args>${args}</command-args>`);
const exit = (t) => t.row({ type: "cost-state", timestamp: undefined });

const FELL = "warning: The effort fell from high to low, with no cause on record.";
const CHOSE = "info: The effort fell from high to low, chosen by the operator.";

test.for([
  ["a fall and a return", [high, low, high], [FELL, "info: The effort rose from low to high, back to what it was."]],
  ["a fall in the last turn before an exit", [high, low, exit], [FELL]],
  ["/effort", [high, "Set effort level to low (this session only): Quick", low], [CHOSE]],
  ["/effort with no output", [high, typed("low"), low], [CHOSE]],
  ["/effort that only asks", [high, typed(""), "Current effort level: high", low], [FELL]],
  ["/effort auto", [high, "Effort level set to auto", low], [CHOSE]],
  ["/effort while a response streams", [high, "Set effort level to low", high, low], [CHOSE]],
  [
    "/model with an effort",
    [high, "Set model to \u001b[1mFable 5\u001b[22m with \u001b[1mlow\u001b[22m effort", low],
    [CHOSE],
  ],
  ["/effort for another level", [high, "Set effort level to high", low], [FELL]],
  ["/effort auto long before", [high, "Effort level set to auto", high, low], [FELL]],
  ["a prompt that quotes the command", [high, (t) => t.prompt("Set effort level to low"), low], [FELL]],
  [
    "a rise, and a fall to where it was",
    [high, max, high],
    [
      "info: The effort rose from high to max, with no cause on record.",
      "info: The effort fell from max to high, back to what it was.",
    ],
  ],
  [
    "a rise above the level that the operator named",
    ["Set effort level to low", low, high],
    ["warning: The effort rose from low to high, with no cause on record."],
  ],
  [
    "a skill, and less than before it",
    [high, skill, low],
    [
      "info: The effort fell from high to medium for a skill.",
      "warning: The effort fell from medium to low, with no cause on record.",
    ],
  ],
  [
    "a session that opens with a skill",
    [skill, low],
    ["info: The effort fell from medium to low, back to what it was."],
  ],
  ["a resume", [high, exit, low], ["warning: The effort fell from high to low after a resume."]],
  [
    "a model switch",
    [high, (t) => t.prompt().fallback().reply(OPUS, ["Done."], medium)],
    ["info: The effort fell from high to medium with the model switch."],
  ],
  [
    "old rows that a compaction writes again",
    [high, "Set effort level to low", low, (t) => t.rows.push(t.rows[1]), low],
    [CHOSE],
  ],
  [
    "an unknown level",
    [high, { effort: "deep" }],
    ["warning: The effort changed from high to deep, with no cause on record."],
  ],
  ["an unknown speed", [fast, turbo], ["warning: The speed changed from fast to turbo, with no cause on record."]],
  ["fast mode lost", [fast, {}, standard], ["warning: Fast mode went off, with no cause on record."]],
  ["fast mode that nobody turned on", [standard, fast], ["warning: Fast mode went on, with no cause on record."]],
  [
    "/fast, and then its loss",
    [standard, "↯ Fast mode ON · $10/$50 per Mtok", fast, standard],
    ["info: Fast mode went on, chosen by the operator.", "warning: Fast mode went off, with no cause on record."],
  ],
])("%s", ([, steps, expected]) => {
  expect(told(play(...steps))).toEqual(expected);
});

test("a command in the main thread explains a change in an agent", () => {
  const [t, use] = [play(high), review("cost")];
  const agent = t.reply(FABLE, [use], high).agent(use).reply(FABLE, ["One."], high);
  t.prompt("<local-command-stdout>Set effort level to low</local-command-stdout>");
  agent.reply(FABLE, ["Two."], low);
  expect(changes(t)).toMatchObject([{ agentId: agent.common.agentId, severity: "info", cause: "manual" }]);
});

test("a lost window is one line of the switch's alert, and shows in the status line until it is back", () => {
  const t = play(high, overload).reply(OPUS);
  const alerts = examine(t).findings.map((finding) => ({ change: "raised", finding, session: { project: null } }));
  const line = "The context window shrank from 1M to 200K tokens with the model switch.";
  for (const sent of [alerts, alerts.filter(({ finding }) => finding.severity === "warning")])
    expect(composeNotice(sent).lines.filter((it) => it === line)).toHaveLength(1);
  const status = () => statusSegment(sessionState({ ...examine(t), acknowledgements: [], handledAgents: [] }));
  expect(status()).toBe("Opus 4.8 (asked Fable 5) · context 200K (was 1M)");
  t.turn();
  expect(status()).toBe("");
});

test("the innermost project's expectation holds, and the operator's own command overrules it", () => {
  const settings = { expectedEffort: "low", projects: { "/work": { expectedEffort: "high" }, "/work/shop": {} } };
  expect(told(play(low), settings)).toEqual(["warning: The session started at low effort; the settings expect high."]);
  expect(told(play("Set effort level to low", low), settings)).toEqual([]);
  expect(told(play(low), { expectedEffort: { codex: "high" } })).toEqual([]);
});

function codex(...turns) {
  const rows = [
    ["session_meta", { id: "codex-session" }],
    ...turns.flatMap(([effort, model_context_window], n) => [
      ["event_msg", { type: "task_started", turn_id: `t${n}`, model_context_window }],
      ["turn_context", { model: "gpt-6", effort }],
      ["token_usage_record", { response_id: `r${n}` }],
    ]),
  ];
  const stamped = rows.map(([type, payload], n) => ({ timestamp: new Date(1e12 + n).toISOString(), type, payload }));
  return { "rollout.jsonl": toLines(stamped) };
}

test("in Codex a change is info, unless it breaks an expectation", () => {
  const rollout = codex(["high", 475000], ["low", 258400]);
  expect(changes(rollout)).toMatchObject([
    { severity: "info", setting: "context", from: "475000", to: "258400" },
    { severity: "info", setting: "effort", from: "high", to: "low" },
  ]);
  expect(told(rollout, { expectedContextWindow: { codex: 400000 } })).toContain(
    "warning: The context window shrank from 475K to 258K tokens, with no cause on record; the settings expect 400K.",
  );
});
