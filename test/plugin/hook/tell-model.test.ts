import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { HookedSession } from "../../support/hooks.ts";
import { FABLE, OPUS, SONNET } from "../../support/scenarios.ts";
import { test } from "../../support/test.ts";
import { review, Transcript, toolUse } from "../../support/transcript.ts";

const shell = (command) => toolUse("Bash", { command });

test("the note says who changed the model, and claims no more than the evidence", async ({ box }) => {
  const session = new HookedSession(box);
  const kept = shell("make kept");
  await session.run(kept);
  session.record((it) => it.reply(FABLE, [kept], { stop: "refusal" }).result(kept).retry());
  await session.run(review("tables"));
  await session.run(shell("cat notes"));
  await session.issue(shell("make deploy"));
  await session.switchModel();
  session.record((it) => it.fallback());
  expect(await session.batch()).toEqual({
    hookEventName: "PostToolBatch",
    additionalContext: [
      "swapwatch: Claude Code changed the model automatically during this session, from Fable 5 to Opus 4.8. The client did this, not the operator.",
      "These came from a response that was withdrawn, so the conversation does not show them:",
      '- ran: agent "Review tables"',
      '- may have run: Bash call "make deploy"',
    ].join("\n"),
  });
});

test("the note is given once, grows with the next fallback, and comes again after a compaction", async ({ box }) => {
  const session = new HookedSession(box);
  await session.run(shell("make first"));
  session.record((it) => it.fallback());
  expect((await session.prompt()).additionalContext).toContain("make first");
  expect([await session.batch(), await session.prompt()]).toEqual([undefined, undefined]);

  await session.run(shell("make second"));
  session.record((it) => it.fallback(OPUS, SONNET));
  const { additionalContext } = await session.batch();
  expect(additionalContext).toMatch(/Fable 5 to Opus 4.8, from Opus 4.8 to Sonnet 4.6.*make first.*make second/s);
  expect(await session.fire("SessionStart", { source: "compact" })).toMatchObject({ additionalContext });
});

test("a switch that withdrew a call is told even with no transcript", async ({ box }) => {
  const session = new HookedSession(box);
  await session.run(shell("make deploy"));
  await session.switchModel();
  expect((await session.batch()).additionalContext).toContain('- ran: Bash call "make deploy"');
});

test("the end of a turn with no calls waits for the record that the client has yet to write", async ({ box }) => {
  const session = new HookedSession(box);
  await session.prompt();
  await session.switchModel();
  await Promise.all([session.fire("Stop"), sleep(250).then(() => session.record((it) => it.fallback()))]);
  expect(session.notices).toEqual([expect.stringContaining("Fable 5 → Opus 4.8, automatic.")]);
});

test("opusplan and the operator's own pick bring no note", async ({ box }) => {
  const session = new HookedSession(box);
  const [write, exit] = [shell("touch plan.md"), toolUse("ExitPlanMode", {})];
  await session.run(write, { model: OPUS });
  await session.run(exit, { model: OPUS });
  await session.switchModel(OPUS, SONNET);
  expect(await session.batch(write, exit)).toBeUndefined();
  await session.switchModel(SONNET, FABLE, "command");
  expect(await session.prompt()).toBeUndefined();
});

test("an agent is not told of the main thread's fallback", async ({ box }) => {
  const session = new HookedSession(box);
  session.record((it) => it.fallback());
  expect(await session.fire("PostToolBatch", { agent_id: "a1", tool_calls: [] })).toBeUndefined();
  expect((await session.batch()).additionalContext).toContain("not the operator");
});

test("a setting turns the note off", async ({ box }) => {
  box.settings({ tellModel: false });
  const session = new HookedSession(box);
  session.record((it) => it.fallback());
  expect(await session.prompt()).toBeUndefined();
});

test("an agent is told what ran unrecorded before it started, and of its own fallback", async ({ box }) => {
  const session = new HookedSession(box);
  await session.run(shell("make deploy"));
  session.record((it) => it.fallback());
  const inAgent = { agent_id: "a1234567" };
  const { additionalContext } = await session.fire("SubagentStart", inAgent);
  expect(additionalContext).toMatch(/in the session that launched you.*\n.*\n- ran: Bash call "make deploy"/);
  await session.batch();
  expect(await session.fire("PostToolBatch", inAgent)).toBeUndefined();

  const agent = new Transcript(session.id, { now: Date.now() }, { agentId: "a1234567", isSidechain: true });
  box.add(agent.prompt().reply(FABLE, ["Hm."], { stop: "refusal" }).retry().fallback().reply(OPUS));
  expect((await session.fire("PostToolBatch", inAgent)).additionalContext).toContain("during your task, from Fable 5");
});
