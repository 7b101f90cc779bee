/** For each probe, transcripts that fire it and ones that nearly do. */

import { childReport } from "../../probes/journals/child-report.ts";
import { buildSession } from "../../probes/session/session.ts";
import { DEFAULT_PROBE_SETTINGS } from "../../probes/settings.ts";
import { jsonLines, toLines } from "./sandbox.ts";
import { FABLE, OPUS, SONNET } from "./scenarios.ts";
import { decode, review, Transcript, toolUse } from "./transcript.ts";
import { UNSEEN_SAMPLES } from "./unseen-samples.ts";

export const asked = () => new Transcript().prompt();
const pay = (command = "./pay 42") => toolUse("Bash", { command });

export function launch(t, uses, model = FABLE, fields = {}) {
  t.reply(model, uses, fields);
  for (const use of uses) {
    t.agent(use);
    t.result(use);
  }
  return t;
}

export function unwritten(t, ...uses) {
  for (const use of uses) t.agent(use);
  return t;
}

function refusedCall(use = pay(), outcome = {}) {
  return asked().reply(FABLE, [use], { stop: "refusal" }).result(use, "…", outcome).retry();
}

function paidTwiceInAgent(firstResponse) {
  const [t, use] = [launch(asked(), [review("cost")]), pay()];
  t.agents[0].reply(FABLE, [use], firstResponse).result(use).run("./pay 42", OPUS);
  return t;
}

const ISSUE = "gh issue create --title Refund";
const mail = (to, body) => toolUse("mcp__mail__send", { to, body });
const skill = () => toolUse("Skill", { skill: "ship" });
const use = (t, call) => t.reply(OPUS, [call]).result(call);
const withdrawn = (command?) => asked().started(pay(command)).fallback();
const compacted = (command) => asked().run(command).system("compact_boundary", {});

function bothPay(t) {
  for (const agent of launch(t, [review("cost")], OPUS).agents) agent.run("./pay 42");
  return t;
}

function workflows(again) {
  const [first, second] = [1, 2].map(() => toolUse("Workflow", { script: "meta = { name: 'review' }" }));
  const t = asked().started(first);
  const start = (workflowRun, topic) =>
    Object.assign(t.agent(review(topic), { toolUseId: undefined }), { workflowRun }).reply();
  start("wf_1", "gate");
  t.fallback().reply(OPUS, again ? [second] : ["Done."]);
  if (again) t.result(second, "Launched", { toolUseResult: { runId: "wf_2" } });
  if (again) start("wf_2", "gate");
  start("wf_1", "cost");
  return t;
}

function questioned(fields, answer = (t, _call) => t) {
  const call = pay();
  const t = asked().reply(FABLE, [call]);
  const at = t.wait(10).clock.now;
  const entry = { swapwatch: 1, source: "hook", at, session: t.session, event: "guard", callId: call.id };
  const question = { ...entry, rule: "repeats", decision: "ask", reason: "It would pay twice.", ...fields };
  const journal = toLines([{ ...question, timestamp: new Date(at).toISOString() }]);
  return { files: { ...answer(t, call).files, [`${t.session}.hook.jsonl`]: journal } };
}

/** A session whose shell started `child`, with whatever that has reported. */
function parentOf(child) {
  const t = asked().run("claude -p");
  const facts = decode(child.text).facts;
  const report = childReport(buildSession(child.session, facts, DEFAULT_PROBE_SETTINGS, true), t.session);
  const journal = toLines(
    jsonLines(report).map((entry) => ({ ...entry, timestamp: new Date(entry.at).toISOString() })),
  );
  return { files: { ...t.files, ...(journal && { "child.jsonl": journal }) } };
}

export function manyAgents(count, gapMs) {
  const t = asked();
  for (let n = 0; n < count; n++) launch(t.wait(gapMs), [review(`shard ${n}`)]);
  return t;
}

/** Each agent answers once on `model`, and so ends. */
function launchOn(t, model, input = {}, parent = FABLE) {
  launch(t, [review(`part ${t.agents.length}`, input)], parent)
    .agents.at(-1)
    .reply(model, ["Done."]);
  return t;
}

const repeat = (count, step) => Array.from({ length: count }).reduce(step, asked());
export const budget = (session) => ({ agentBudget: { session } });
const ONE_DOLLAR = { usage: { output_tokens: 20_000 } };

function nested(levels) {
  const t = asked();
  Array.from({ length: levels }).reduce((parent, _, n) => launch(parent, [review(`level ${n}`)]).agents[0], t);
  return t;
}

function spending(dollars) {
  const t = launch(asked(), [review("cost")]);
  for (let n = 0; n < dollars; n++) t.agents[0].reply(FABLE, [toolUse("Read", {})], ONE_DOLLAR);
  return t.turn().turn(OPUS);
}

const onOpus = (t) =>
  launchOn(t, OPUS, { model: "opus" }, t.rows.some(({ message }) => message?.model === OPUS) ? OPUS : FABLE);
const atEfforts = (...levels) => levels.reduce((t, effort) => t.turn(FABLE, { effort }), new Transcript());

/** By kind: the number of findings that each sample must give, with these settings. */
const AROUND_FALLBACKS: Record<string, Record<string, [number, () => Transcript, object?]>> = {
  "setting-change": {
    "an effort that falls after many turns": [1, () => atEfforts("high", "high", "high", "low", "low")],
    "a steady effort": [0, () => atEfforts("high", "high")],
    "an effort that one response does not name": [0, () => atEfforts("high", undefined, "high")],
    "a start below the expected effort": [1, () => atEfforts("low", "low"), { expectedEffort: "high" }],
    "a start at the expected effort": [0, () => atEfforts("high"), { expectedEffort: "high" }],
    "a window that a fallback takes, and the next turn brings back": [
      2,
      () => asked().reply().prompt().fallback(FABLE, OPUS, { content: "context window 1M → 200K" }).reply(OPUS).turn(),
    ],
  },
  "model-switch": {
    "a fallback record and the answer after it": [1, () => asked().fallback().reply(OPUS)],
    "another spelling of the same model": [
      0,
      () => asked().reply(SONNET).turn("us.anthropic.claude-sonnet-4-6-20260101-v1:0"),
    ],
    "an agent on another model than its parent": [
      0,
      () => {
        const t = launch(asked(), [review("cost")]);
        t.agents[0].reply(SONNET);
        return t;
      },
    ],
    "a prompt that quotes a fallback record": [
      0,
      () => asked().reply().prompt(JSON.stringify(asked().fallback().rows[1])).reply(),
    ],
  },
  refusal: {
    "a retry that answers": [1, () => asked().retry().reply()],
    "two refusals in one turn": [1, () => asked().retry().system("model_refusal_no_fallback", {})],
    "a fallback that is refused too": [1, () => asked().fallback().system("model_refusal_no_fallback", {})],
    "a refusal that leads to a switch": [0, () => asked().retry().fallback().reply(OPUS)],
  },
  flapping: {
    "two fallbacks in half an hour": [
      1,
      () => asked().fallback().reply(OPUS).pick("Fable 5").prompt().fallback().reply(OPUS),
    ],
    "two fallbacks an hour apart": [
      0,
      () => asked().fallback().reply(OPUS).wait(3_600_000).pick("Fable 5").prompt().fallback().reply(OPUS),
    ],
    "the operator's own picks": [0, () => asked().reply().pick("Opus 4.8").turn(OPUS).pick("Fable 5").turn()],
  },
  "agent-unrecorded": {
    "a withdrawn workflow's agents, one of which starts after the fallback": [2, () => workflows(false)],
    "the same beside a second run, which is on record": [2, () => workflows(true)],
    "a launch with no row, then a fallback": [1, () => unwritten(asked(), review("cost")).fallback()],
    "a launch whose row a fallback retracts": [
      1,
      () => {
        const t = launch(asked(), [review("cost")]);
        return t.fallback(FABLE, OPUS, { retractedMessageUuids: [t.rows[1].uuid] });
      },
    ],
    "a launch that is still streaming": [0, () => unwritten(asked(), review("cost"))],
    "a launch that streams after a fallback": [0, () => unwritten(asked().fallback(), review("cost"))],
    "a launch in a refused response that was kept": [
      0,
      () =>
        launch(asked(), [review("cost")], FABLE, { stop: "refusal" })
          .retry()
          .fallback(),
    ],
  },
  "agent-duplicate": {
    "a withdrawn launch made again": [
      1,
      () => launch(unwritten(asked(), review("cost")).fallback(), [review("cost")], OPUS),
    ],
    "one withdrawn launch and a best-of-three": [
      1,
      () =>
        launch(unwritten(asked(), review("cost")).fallback(), [review("cost"), review("cost"), review("cost")], OPUS),
    ],
    "a best-of-three after a fallback": [
      0,
      () => launch(asked().fallback(), [review("cost"), review("cost"), review("cost")], OPUS),
    ],
    "the same brief on another topic": [
      0,
      () => launch(unwritten(asked(), review("cost")).fallback(), [review("latency")], OPUS),
    ],
    "a withdrawn launch made again after the next prompt": [
      1,
      () => launch(unwritten(asked(), review("cost")).fallback().reply(OPUS).prompt(), [review("cost")], OPUS),
    ],
    "a second review after the first has finished": [
      0,
      () => {
        const t = launch(asked(), [review("cost")]);
        t.agents[0].reply();
        return launch(t.fallback(), [review("cost")], OPUS);
      },
    ],
  },
  "agent-model": {
    "an agent on a model that is not listed": [1, () => launchOn(asked(), FABLE), { allowedAgentModels: ["haiku"] }],
    "an agent of a listed family": [0, () => launchOn(asked(), SONNET), { allowedAgentModels: ["haiku", "sonnet"] }],
    "a list of another vendor's models": [0, () => launchOn(asked(), FABLE), { allowedAgentModels: ["gpt-6"] }],
  },
  "agent-alias": {
    "two agents launched as opus, some turns after a fallback": [
      1,
      () => onOpus(onOpus(asked().fallback().reply(OPUS).turn(OPUS).turn(OPUS))),
    ],
    "the same after the operator's own pick": [0, () => onOpus(asked().reply().pick("Opus 4.8").turn(OPUS))],
    "the same before the fallback": [0, () => onOpus(asked()).fallback().reply(OPUS)],
    "an agent with no alias": [0, () => launchOn(asked().fallback().reply(OPUS), OPUS, {}, OPUS)],
    "a client in which opus meant that model anyway": [
      0,
      () => onOpus(new Transcript(undefined, undefined, { version: "2.1.170" }).prompt().fallback().reply(OPUS)),
    ],
  },
  "agent-budget": {
    "five at once": [1, () => manyAgents(5, 0).turn(OPUS), budget({ running: 4 })],
    "four at once": [0, () => manyAgents(4, 0), budget({ running: 4 })],
    "five in a row": [0, () => repeat(5, (t) => launchOn(t, FABLE)), budget({ running: 1 })],
    "five in all": [1, () => repeat(5, (t) => launchOn(t, FABLE).turn()), budget({ total: 4 })],
    "two limits, one after the other": [2, () => manyAgents(5, 0), budget({ running: 2, total: 4 })],
    "three levels": [1, () => nested(3), budget({ depth: 2 })],
    "two levels": [0, () => nested(2), budget({ depth: 2 })],
    "four dollars": [1, () => spending(4), budget({ usd: 3.5 })],
    "three dollars": [0, () => spending(3), budget({ usd: 3.5 })],
    "no budget": [0, () => manyAgents(20, 0)],
  },
  "agent-burst": {
    "26 agents in a minute": [1, () => manyAgents(26, 0)],
    "25 agents in a minute": [0, () => manyAgents(25, 0)],
    "40 agents at a steady pace": [0, () => manyAgents(40, 3000)],
  },
  "effect-unrecorded": {
    "a started call with no row, then a fallback": [1, () => asked().started(pay()).fallback()],
    "a call that an edit at the pause dropped": [1, () => asked().retry().started(pay()).prompt()],
    "a withdrawn read": [0, () => asked().started(pay("git status")).fallback()],
    "a started call whose response is still streaming": [0, () => asked().fallback().started(pay())],
  },
  "effect-repeated": {
    "a withdrawn call made again in other quotes": [
      1,
      () => asked().started(pay('./pay "42"')).fallback().run("./pay  '42'", OPUS),
    ],
    "a refused call that the same model retries": [1, () => refusedCall().run("./pay 42")],
    "a refused call that was interrupted as it ran": [
      1,
      () => refusedCall(pay(), { isError: true, toolDenialKind: "interrupted" }).run("./pay 42"),
    ],
    "one withdrawn call and three later runs": [
      1,
      () => asked().started(pay()).fallback().run("./pay 42", OPUS).run("./pay 42", OPUS).run("./pay 42", OPUS),
    ],
    "a call in an agent's unended response, made again by another model": [1, () => paidTwiceInAgent({ stop: false })],
    "the same after a response that ended": [0, () => paidTwiceInAgent({})],
    "a refused call that never started": [
      0,
      () => refusedCall(pay(), { isError: true, toolDenialKind: "cancelled" }).run("./pay 42"),
    ],
    "a call from a sound response before the fallback": [
      0,
      () => asked().run("./pay 42").fallback().run("./pay 42", OPUS),
    ],
    "another argument": [0, () => asked().started(pay()).fallback().run("./pay 43", OPUS)],
    "a withdrawn call made again after a go-ahead": [1, () => withdrawn().turn(OPUS).turn(OPUS).run("./pay 42", OPUS)],
    "the operator asking again for a call that the conversation holds": [
      0,
      () => refusedCall().reply().turn().run("./pay 42"),
    ],
    "a call made again after an edit at the pause": [1, () => asked().retry().started(pay()).prompt().run("./pay 42")],
    "the same behind cd, a shell, a redirect and a pipe": [
      1,
      () => withdrawn().run("cd /shop && sh pay 42 2>&1 | tee log", OPUS),
    ],
    "a chain made again in two calls": [
      2,
      () => withdrawn("./pay 42 && git push").run("./pay 42", OPUS).run("git push", OPUS),
    ],
    "a dry run, and then the real one": [0, () => withdrawn("./pay --dry-run 42").run("./pay 42", OPUS)],
    "another script on standard input": [
      0,
      () => withdrawn("python3 - <<E\na()\nE").run("python3 - <<E\nb()\nE", OPUS),
    ],
    "the same command on another machine": [0, () => withdrawn("ssh a ./pay 42").run("ssh b ./pay 42", OPUS)],
    "tests that are run again in a later turn": [0, () => withdrawn("npm test").turn(OPUS).run("npm test", OPUS)],
    "a mail to the same address in other words": [
      1,
      () => use(asked().started(mail("a", "Sent")).fallback(), mail("a", "Posted")),
    ],
    "a mail to another address": [0, () => use(asked().started(mail("a", "Sent")).fallback(), mail("b", "Sent"))],
    "a skill that is loaded again": [1, () => use(asked().started(skill()).fallback(), skill())],
    "the same call in two agents on one task": [1, () => bothPay(unwritten(asked(), review("cost")).fallback())],
    "the same call in two agents on other tasks": [0, () => bothPay(unwritten(asked(), review("latency")).fallback())],
    "an issue made again straight after a compaction": [1, () => compacted(ISSUE).run(ISSUE)],
    "the same much later": [0, () => compacted(ISSUE).wait(1_200_000).run(ISSUE)],
    "another issue after a compaction": [0, () => compacted(ISSUE).run("gh issue create --title Other")],
    "a push on both sides of a compaction": [0, () => compacted("git push").run("git push")],
  },
  "child-switch": {
    "a child's fallback": [1, () => parentOf(asked().fallback().reply(OPUS))],
    "a child's own pick": [0, () => parentOf(asked().reply().pick("Opus 4.8").turn(OPUS))],
  },
  "guard-stopped": {
    "a stop at the switch guard": [1, () => questioned({ rule: "switch", decision: "deny" })],
    "an answer to go on": [0, () => questioned({ rule: "switch", decision: "skipped" })],
    "a repeat that was denied": [0, () => questioned({ decision: "deny" })],
  },
  "guard-waiting": {
    "a hold on a terminal": [1, () => questioned({ rule: "switch" })],
    "a question in a background session": [1, () => questioned({ background: true })],
    "the same on a terminal": [0, () => questioned({})],
    "a question that has been answered": [0, () => questioned({ background: true }, (t, call) => t.result(call))],
  },
};

export const SAMPLES = Object.fromEntries(
  Object.entries(AROUND_FALLBACKS).map(([kind, samples]) => [kind, { ...samples, ...UNSEEN_SAMPLES[kind] }]),
);
