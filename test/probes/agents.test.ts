/** The true state of agents: whether they run, which are extra, and where their figures fall short. */

import { expect } from "vitest";
import { composeNotice } from "../../notifier/notices.ts";
import { listLowerBounds } from "../../store/sql/effects.ts";
import { listSessions } from "../../store/sql/sessions.ts";
import { examine, examineAll, SteppedDaemon } from "../support/pipeline.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";

const idOf = (agent) => agent.common.agentId;
const notification = (agent, status) =>
  `<task-notification>\n<task-id>${idOf(agent)}</task-id>\n<output-file>/a</output-file>\n<status>${status}</status>`;

function launchIn(t, topic = "cost", model = FABLE) {
  const use = review(topic);
  const agent = t.reply(model, [use]).agent(use).reply(model, ["Reading."], { stop: false });
  t.result(use, "Started.", { toolUseResult: { agentId: idOf(agent), prompt: "…", status: "async_launched" } });
  return agent;
}

test.for([
  ["nothing", 1, () => {}],
  ["a notification that it still runs", 1, (t, agent) => t.prompt(notification(agent, "running"))],
  ["a quoted notification", 1, (t, agent) => t.prompt(`What is ${notification(agent, "killed")}?`)],
  ...["completed", "failed", "killed"].map((status) => [
    status,
    0,
    (t, agent) => t.prompt(notification(agent, status)),
  ]),
  [
    "a notification in the middle of a turn",
    0,
    (t, agent) =>
      t.row({ type: "attachment", attachment: { type: "queued_command", prompt: notification(agent, "killed") } }),
  ],
  [
    "TaskStop",
    0,
    (t, agent) =>
      t.result(toolUse("TaskStop", {}), "", {
        toolUseResult: { message: "Stopped", task_id: idOf(agent), task_type: "local_agent" },
      }),
  ],
  ["an interruption in its own file", 0, (_, agent) => agent.prompt("[Request interrupted by user]")],
  [
    "its end, and then a message",
    1,
    (t, agent) =>
      t.prompt(notification(agent, "completed")) &&
      agent.prompt("More", { isMeta: true, origin: { kind: "coordinator" } }),
  ],
])("after %s, %i agents run", ([, running, step]) => {
  const t = new Transcript().prompt();
  step(t, launchIn(t));
  expect(examine(t).agentsRunning).toBe(running);
});

test.for(["old", "new"])(
  "an agent that goes on after /clear counts once, with the %s session read first",
  async (first, { box }) => {
    const old = new Transcript().prompt();
    const agent = launchIn(old);
    old.row({ type: "cost-state", timestamp: undefined, uuid: undefined });
    const fresh = new Transcript(undefined, old.clock).turn();
    const continued = new Transcript(fresh.session, old.clock, agent.common).reply(FABLE, ["On."], { stop: false });
    fresh.agents.push(Object.assign(continued, { meta: agent.meta }));
    expect(examineAll({ ...old.files, ...fresh.files })).toMatchObject([
      { agents: { ran: 1 }, agentsRunning: 0, agentList: [{ continuedIn: fresh.session }] },
      { agents: { ran: 0 }, agentsRunning: 1, agentList: [{ continued: true, running: true }] },
    ]);

    const daemon = new SteppedDaemon(box);
    for (const session of first === "old" ? [old, fresh] : [fresh, old]) daemon.addLineByLine(session);
    expect(listSessions(daemon.store).map(({ agentsRan }) => agentsRan)).toEqual([0, 1]);
    for (const { session } of [old, fresh])
      expect((await box.run(["handover", session])).stdout).toContain(idOf(agent));
  },
);

test("an extra agent's children and calls are extra, and so is their cost", () => {
  const t = new Transcript().prompt();
  const extra = t.agent(review("cost"));
  launchIn(t.fallback(), "cost", OPUS);
  launchIn(extra, "keys").run("./pay 1");
  const { agents, agentList, callList, incidents } = examine(t);
  expect(agents).toEqual({ ran: 3, recorded: 1 });
  expect(agentList.map((agent) => agent.extra)).toEqual([true, false, true]);
  expect(callList).toMatchObject([{ extra: true }]);
  expect(incidents[0].extraAgents.byModel[FABLE].output).toBe(60);
});

test.for([
  ["the same task", {}, false, "Stop the extras"],
  [
    "a reworded task",
    { prompt: "Go through the cost of the checkout service, and say all that is wrong." },
    false,
    "Compare the two",
  ],
  ["a launch that is turned down", {}, true, "Tell the session of it"],
])("the advice after %s", ([, wording, declined, advice], { box }) => {
  const [t, again] = [new Transcript().prompt(), review("cost", wording)];
  t.agent(review("cost"));
  t.fallback().reply(OPUS, [again]);
  if (declined) t.result(again, "No", { isError: true, toolDenialKind: "user-rejected" });
  else t.agent(again);
  const { lines } = composeNotice(new SteppedDaemon(box).addLineByLine(t).alerts);
  expect(lines.at(-1)).toContain(advice);
  expect(examine(t).agentList[0].extra).toBe(!declined);
});

test("a skill that runs as an agent is linked to its withdrawn call", () => {
  const t = new Transcript().prompt().started(toolUse("Skill", { skill: "shop:refund" }));
  const agent = new Transcript(t.session, t.clock, { isSidechain: true, agentId: "a1" });
  t.agents.push(
    agent.prompt("Base directory for this skill: /shop/skills/refund\n\nIssue it.", { isMeta: true }).reply(),
  );
  expect(examine(t.fallback())).toMatchObject({ agents: { ran: 1, recorded: 0 }, agentList: [{ label: "refund" }] });
});

test("the counts are a lower bound until an agent's file is found", ({ box }) => {
  const [t, use] = [new Transcript().prompt(), review("cost")];
  const agent = t.reply(FABLE, [use]).agent(use).reply();
  t.result(use, "", {
    toolUseResult: { agentId: idOf(agent), prompt: "…", status: "completed", totalToolUseCount: 24 },
  });
  const reason = "no file was found for 1 agent, so the 24 calls that their results report and their cost are left out";
  const daemon = new SteppedDaemon(box).add({ [t.path]: t.text });
  expect([examine({ [t.path]: t.text }).callsLowerBound, listLowerBounds(daemon.store, {})[0].reason]).toEqual([
    reason,
    reason,
  ]);
  expect([examine(t).callsLowerBound, listLowerBounds(daemon.add(agent).store, {})]).toEqual([null, []]);
});

test("a message to an agent from a withdrawn response makes the counts a lower bound", ({ box }) => {
  const t = new Transcript().prompt();
  const agent = launchIn(t);
  t.reply().prompt().retry();
  agent.prompt("Refund it", { isMeta: true, origin: { kind: "coordinator" } });
  t.fallback(FABLE, OPUS, { retractedMessageUuids: ["gone"] }).reply(OPUS);
  expect(listLowerBounds(new SteppedDaemon(box).addLineByLine(t).store, {})[0].reason).toContain("sent a message");
});
