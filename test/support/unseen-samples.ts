/** Samples in which no fallback is involved: work that a conversation cannot see, and choices that were ignored. */

import { FABLE, OPUS, SONNET } from "./scenarios.ts";
import { review, Transcript, toolUse } from "./transcript.ts";

const ISSUE = "gh issue create --title Refund";
const HAIKU = "claude-haiku-4-5";
const asked = () => new Transcript().prompt();
const bash = (command, id?) => toolUse("Bash", { command }, id);

function together(...uses) {
  const t = asked().reply(FABLE, uses);
  for (const use of uses) t.result(use);
  return t;
}

const MADE_UP = "[Tool call interrupted: the session ended before this call's result was recorded]";

export function crashed({ started = true } = {}) {
  const use = bash("git push");
  const t = asked().reply(FABLE, [use]);
  if (started) t.started(use);
  return t.wait(86_400_000).result(use, MADE_UP, { isError: true, toolDenialKind: "interrupted" }).prompt();
}

/** Two clients take turns. Each step is what one does after its prompt. */
function inTurn(...steps) {
  const t = asked().reply();
  const tips = [t.rows.at(-1).uuid, t.rows.at(-1).uuid];
  for (const [index, step] of steps.entries()) {
    step(t.prompt("Go on", { parentUuid: tips[index % 2] }));
    tips[index % 2] = t.rows.at(-1).uuid;
  }
  return t;
}
const idles = (t) => t.reply();
const pushes = (t) => t.run("git push").reply();
const on = (model, fields?) => (t) => t.reply(model, ["Done."], fields);

function launched(t, use = review("cost")) {
  const agent = t.reply(FABLE, [use]).agent(use);
  t.result(use, "Launched", { toolUseResult: { agentId: agent.common.agentId, prompt: "…" } });
  return agent;
}

function relaunched(between) {
  const t = asked();
  between(launched(t), t);
  launched(t.prompt());
  return t;
}

function step(t, topic) {
  return Object.assign(t.agent(review(topic), { toolUseId: undefined }), { workflowRun: "wf_1" });
}

function resumed(input) {
  const t = asked();
  for (const more of [{}, input]) {
    const use = toolUse("Workflow", { name: "ship", ...more });
    t.reply(FABLE, [use]).result(use, "Launched", { toolUseResult: { runId: "wf_1" } });
    step(t, "cost").run(ISSUE).reply();
    t.turn();
  }
  return t;
}

function messaged(whileRunning) {
  const t = asked().reply();
  const agent = step(t, "cost");
  if (!whileRunning) agent.run(ISSUE).reply();
  agent.prompt("Go on", { isMeta: true, origin: { kind: "coordinator" } });
  if (whileRunning) agent.run(ISSUE).reply();
  const copy = new Transcript(t.session, t.clock, agent.common).run(ISSUE).reply();
  copy.rows[0].parentUuid = agent.rows[1].uuid;
  t.agents.push(copy);
  return t;
}

function withSkill(t, skill, model) {
  const use = toolUse("Skill", { skill });
  const toolUseResult = { commandName: skill, model: HAIKU };
  return t.prompt().reply(FABLE, [use]).result(use, "Launching", { toolUseResult }).reply(model);
}

function sharingAnId(t, { withRequestIds = true } = {}) {
  for (const row of t.rows.filter(({ type }) => type === "assistant"))
    Object.assign(row, {
      message: { ...row.message, id: "msg_01TheSameEveryTime" },
      ...(!withRequestIds && { requestId: undefined, apiBlockIndex: 0 }),
    });
  return t;
}

export function team(model, name = "tester") {
  const [lead, use] = [asked(), review("cart", { name, model: "sonnet" })];
  const toolUseResult = { status: "teammate_spawned", prompt: "…", agent_id: `${name}@shop`, team_name: "shop" };
  lead.reply(FABLE, [use]).result(use, "Spawned", { toolUseResult }).reply();
  const teammate = new Transcript(undefined, lead.clock, { teamName: "shop", agentName: name });
  teammate.prompt('<teammate-message teammate_id="team-lead">Go</teammate-message>').run("git push", model);
  lead.agents.push(teammate);
  return lead;
}

const OLD_OPUS = "claude-opus-4-6";
const large = (model) => new Transcript().turn(model, { requestedModel: `${model}[1m]` });
const swapped = () => new Transcript().turn().turn(SONNET, { requestedModel: FABLE });

export const UNSEEN_SAMPLES = {
  "model-switch": {
    "a swap between responses that share an id": [1, () => sharingAnId(swapped())],
    "the same with no request ids": [1, () => sharingAnId(swapped(), { withRequestIds: false })],
    "a skill that twice runs on another model than it names": [
      1,
      () => withSkill(withSkill(new Transcript(), "tidy", FABLE), "tidy", FABLE),
    ],
    "two such skills": [2, () => withSkill(withSkill(new Transcript(), "tidy", FABLE), "ship", FABLE)],
    "a pick, and the old model goes on": [2, () => new Transcript().turn().pick("Opus 4.8").turn().turn()],
    "a teammate on another model than its launch names": [1, () => team(OPUS)],
    "a teammate on the model that its launch names": [0, () => team(SONNET)],
    "two clients on two models": [1, () => inTurn(idles, on(SONNET), idles, on(SONNET), idles)],
  },
  "setting-change": {
    "a [1m] that is lost": [1, () => large(OLD_OPUS).turn(OLD_OPUS)],
    "the same on a model that has the large window anyway": [0, () => large(OPUS).turn(OPUS)],
    "two clients at two efforts": [
      1,
      () => inTurn(...["high", "low", "high", "low", "high"].map((effort) => on(FABLE, { effort }))),
    ],
  },
  flapping: {
    "two clients on two models": [0, () => inTurn(idles, on(SONNET), idles, on(SONNET), idles)],
  },
  "agent-duplicate": {
    "a launch after a compaction, while the first still runs": [
      1,
      () => relaunched((_, t) => t.system("compact_boundary", {})),
    ],
    "the same when the first has ended": [
      0,
      () => relaunched((agent, t) => t.system("compact_boundary", {}) && agent.reply()),
    ],
    "the same with no compaction": [0, () => relaunched(() => {})],
    "a finished step that a workflow's resume runs again": [1, () => resumed({ resumeFromRunId: "wf_1" })],
    "a workflow that is run twice on purpose": [0, () => resumed({})],
    "a message that starts a workflow's running agent again": [1, () => messaged(true)],
    "a message to one that has finished": [0, () => messaged(false)],
  },
  "effect-repeated": {
    "a push on each of two live branches": [1, () => inTurn(idles, pushes, pushes)],
    "two pushes on one of them": [0, () => inTurn(idles, pushes, idles, pushes)],
    "a push on each side of a rewind": [0, () => inTurn(pushes, pushes)],
    "tests on each of two live branches": [0, () => inTurn(idles, ...Array(2).fill((t) => t.run("npm test").reply()))],
    "a push that a crash cut off, made again": [1, () => crashed().run("git push")],
    "the same where it had not started": [0, () => crashed({ started: false }).run("git push")],
    "a retry after a failure": [
      0,
      (use = bash("git push")) =>
        asked().reply(FABLE, [use]).result(use, "Exit code 1", { isError: true }).run("git push"),
    ],
    "one creating call twice in a response": [1, () => together(bash(ISSUE), bash(ISSUE))],
    "one other call twice in a response": [0, () => together(bash("./pay 42"), bash("./pay 42"))],
    "a block that is sent twice": [1, (use = bash("./pay 42")) => together(use, use)],
    "the calls of a step that a workflow's resume runs again": [1, () => resumed({ resumeFromRunId: "wf_1" })],
    "the calls of both copies of a workflow's agent": [1, () => messaged(true)],
  },
};
