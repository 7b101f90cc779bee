import { join } from "node:path";
import { expect } from "vitest";
import { HookedSession } from "../../support/hooks.ts";
import { FABLE, OPUS, REFUND, SONNET } from "../../support/scenarios.ts";
import { test as base } from "../../support/test.ts";
import { review, toolUse } from "../../support/transcript.ts";

const test = base.extend<{ session: HookedSession }>({
  session: ({ box }, use) => use(new HookedSession(box, ["repeats", "destructive"])),
});
const shell = (command) => toolUse("Bash", { command });
const refund = () => shell(REFUND);
const isAsked = (answer) => answer?.permissionDecision === "ask";

test("a repeat after an automatic switch is questioned, with what already ran", async ({ session }) => {
  await session.run(refund());
  await session.switchModel();
  expect(await session.issue(shell("echo 'refund 42'>>refunds.log"))).toEqual({
    hookEventName: "PreToolUse",
    permissionDecision: "ask",
    permissionDecisionReason: `swapwatch: The Bash call ${JSON.stringify(REFUND)} already ran, from a response that was then cut off. This one would repeat it. Answering "No" prevents the repeat.`,
  });
  expect(await session.issue(shell('echo "refund 43" >> refunds.log'))).toBeUndefined();
});

test("a call on another model is questioned before the switch's own hook has run", async ({ session }) => {
  await session.issue(refund(), { model: FABLE });
  const answer = await session.issue(refund(), { model: OPUS });
  expect(answer.permissionDecisionReason).toContain("may already have run");
});

test("a resume knows what a crash cut off before the transcript says so, and what it did not", async ({ session }) => {
  const [finished, declined] = [shell("make deploy"), shell("git push")];
  await session.issue(declined);
  session.record((it) =>
    it
      .reply(FABLE, [declined])
      .result(declined, "The user doesn't want to proceed with this tool use.", { isError: true }),
  );
  await session.prompt();
  await session.run(finished);
  await session.batch(finished);
  await session.issue(refund());
  await session.fire("SessionStart", { source: "resume" });
  await session.prompt();
  expect((await session.issue(refund())).permissionDecisionReason).toContain("when the client was cut off");
  expect([await session.issue(shell("make deploy")), await session.issue(shell("git push"))]).toEqual([
    undefined,
    undefined,
  ]);
});

test("the retry of a refused response that was kept is questioned", async ({ session }) => {
  const first = refund();
  await session.run(first, { model: FABLE });
  session.record((it) => it.reply(FABLE, [first], { stop: "refusal" }).result(first).retry());
  expect(isAsked(await session.issue(refund(), { model: FABLE }))).toBe(true);
});

test("a call that a later response's row has overtaken counts as withdrawn", async ({ session }) => {
  await session.run(refund());
  const again = refund();
  session.record((it) => it.reply(OPUS, [again]));
  expect(isAsked(await session.issue(again))).toBe(true);
});

test("a fallback record is evidence, and a quoted one is not", async ({ session }) => {
  await session.run(refund());
  const record = { type: "system", subtype: "model_refusal_fallback", sessionId: session.id, fallbackModel: OPUS };
  session.record((it) => it.result(shell("cat"), JSON.stringify(record), { toolUseResult: record }));
  expect(await session.issue(refund())).toBeUndefined();
  session.record((it) => it.fallback());
  expect(isAsked(await session.issue(refund()))).toBe(true);
});

test("a call whose result the conversation holds may be made again after a fallback", async ({ session }) => {
  const [batched, written] = [shell("npm test"), shell("npm run build")];
  await session.run(batched);
  await session.batch(batched);
  await session.run(written);
  session.record((it) => it.reply(FABLE, [written]).result(written).fallback());
  await session.switchModel();
  expect(await session.issue(shell("npm test"))).toBeUndefined();
  expect(await session.issue(shell("npm run build"))).toBeUndefined();
});

test("a read, and a call that the client never started, are not questioned", async ({ session }) => {
  const unstarted = refund();
  await session.run(shell("ls"));
  await session.issue(unstarted);
  session.record((it) =>
    it.reply(FABLE, [unstarted], { stop: "refusal" }).result(unstarted, "Not run: stopped", { isError: true }),
  );
  await session.switchModel();
  expect([await session.issue(shell("ls")), await session.issue(refund())]).toEqual([undefined, undefined]);
});

test("a withdrawn call is questioned after the next prompt too, in any spelling, but not tests", async ({
  session,
}) => {
  await session.run(shell("sh refund.sh 42"));
  await session.run(shell("npm test"));
  await session.switchModel();
  expect(await session.issue(shell("npm test"))).toBeUndefined();
  await session.prompt("Yes, go ahead");
  const answer = await session.issue(shell("cd /shop && ./refund.sh 42 2>&1 | tail"));
  expect(answer.permissionDecisionReason).toContain("looks like the same work");
});

test("a command that the operator asks for twice is not questioned", async ({ session }) => {
  const first = refund();
  await session.run(first);
  await session.batch(first);
  await session.switchModel();
  await session.prompt("Refund it again");
  expect(await session.issue(refund())).toBeUndefined();
});

test("a call that an edit at the pause dropped is questioned", async ({ session }) => {
  session.record((it) => it.retry());
  await session.run(refund());
  await session.prompt("Refund it, please");
  expect(isAsked(await session.issue(refund()))).toBe(true);
});

test("a call that creates something is questioned straight after a compaction, and a push is not", async ({
  session,
}) => {
  const commands = ["gh issue create --title Refund", "git push"];
  for (const use of commands.map(shell)) {
    await session.run(use);
    await session.batch(use);
  }
  await session.fire("SessionStart", { source: "compact" });
  expect(isAsked(await session.issue(shell(commands[0])))).toBe(true);
  expect(await session.issue(shell(commands[1]))).toBeUndefined();
});

test("a repeat is questioned until the operator lets it run, and then no more", async ({ session }) => {
  await session.run(refund());
  await session.switchModel();
  const answers = [];
  for (const step of ["issue", "run", "run"]) {
    const use = refund();
    answers.push(isAsked(await session[step](use)));
    await session.batch(use);
  }
  expect(answers).toEqual([true, true, false]);
});

test("of three copies launched at once after one was withdrawn, one is questioned", async ({ session }) => {
  await session.run(review("ledger"), { model: FABLE });
  const answers = await Promise.all([1, 2, 3].map(() => session.issue(review("ledger"), { model: OPUS })));
  expect(answers.filter(isAsked)).toHaveLength(1);
});

test("a reworded agent is questioned, and one on another subject is not", async ({ session }) => {
  await session.run(review("money gate"));
  await session.switchModel();
  expect(await session.issue(review("database tables"))).toBeUndefined();
  const prompt = "Examine the checkout service's money gate and report whatever is wrong with it.";
  const answer = await session.issue(toolUse("Agent", { description: "Audit the money gate", prompt }));
  expect(answer.permissionDecisionReason).toMatch(/"Review money gate" already started.* looks like the same task/);
});

test("an agent's own repeat is questioned, and threads are not compared with each other", async ({ session }) => {
  await session.run(refund(), { agent_id: "a1", model: FABLE });
  await session.prompt();
  expect(await session.issue(refund(), { agent_id: "a2", model: SONNET })).toBeUndefined();
  expect(await session.issue(refund(), { model: SONNET })).toBeUndefined();
  expect(isAsked(await session.issue(refund(), { agent_id: "a1", model: OPUS }))).toBe(true);
});

test("in an agent's file, a row on the earlier model does not make its response sound", async ({ session }) => {
  const [first, again] = [refund(), refund()];
  const agent = session.transcript.agent(review("refunds"));
  const fields = { agent_id: agent.common.agentId };
  await session.run(first, fields);
  session.box.append(agent.path, agent.reply(FABLE, [first]).result(first).reply(OPUS, [again]).text);
  expect(isAsked(await session.issue(again, fields))).toBe(true);
});

test("the prefix does not excuse a repeat", async ({ session }) => {
  await session.run(refund());
  await session.switchModel();
  expect(isAsked(await session.issue(shell(`SWAPWATCH_OK="trust me" ${REFUND}`)))).toBe(true);
});

test("a skipped question is logged with its reason", async ({ box, session }) => {
  const use = shell('SWAPWATCH_OK="stale output" rm -rf build');
  expect(await session.issue(use)).toBeUndefined();
  expect(isAsked(await session.issue(shell(use.input.command), { permission_mode: "bypassPermissions" }))).toBe(true);
  await (await box.startDaemon()).hasRead(1);
  expect(await box.json(["sql", "SELECT call_id, decision, reason FROM guard_log ORDER BY at"])).toMatchObject([
    { call_id: use.id, decision: "skipped", reason: "stale output" },
    { decision: "ask", reason: expect.stringContaining("refused in bypass-permissions mode") },
  ]);
});

test("the settings can make a command or a tool destructive", async ({ box, session }) => {
  const uses = [shell("refunds void 42"), toolUse("mcp__db__vacuum", {})];
  const asked = () => Promise.all(uses.map((use) => session.issue(use).then(isAsked)));
  expect(await asked()).toEqual([false, false]);
  const effectRules = [{ command: "refunds void" }, { tool: "mcp__db__*" }];
  box.settings({ effectRules: effectRules.map((rule) => ({ ...rule, class: "destructive" })) });
  expect(await asked()).toEqual([true, true]);
});

test("with no guard, nothing is questioned", async ({ box }) => {
  const session = new HookedSession(box);
  await session.run(shell("rm -rf data"));
  await session.switchModel();
  expect(await session.issue(shell("rm -rf data"))).toBeUndefined();
});

test("with no batches, a call made many times in a turn is questioned only for the one that was withdrawn", async ({
  box,
  session,
}) => {
  await session.run(refund());
  const [call, ran] = session.journal;
  const uses = Array.from({ length: 200 }, refund);
  const lines = uses.flatMap(({ id }, n) =>
    [call, ran].map((it) => `${JSON.stringify({ ...it, id, at: it.at + n })}\n`),
  );
  box.write(join(box.state, `journals/${session.id}.hook.jsonl`), lines.join(""));
  session.record((it) => {
    for (const use of uses) it.reply(FABLE, [use]).result(use);
  });
  expect(await session.run(refund())).toBeUndefined();
  session.record((it) => it.fallback());
  expect(isAsked(await session.issue(refund()))).toBe(true);
});

test("what the session made passes, unless the call that was to make it failed", async ({ session }) => {
  await session.run(shell("docker run -d --name trial redis"));
  const taken = shell("docker run -d --name shop-db redis");
  await session.issue(taken);
  await session.fire("PostToolUseFailure", { tool_use_id: taken.id });
  expect(await session.issue(shell("docker rm -f trial"))).toBeUndefined();
  expect(isAsked(await session.issue(shell("docker rm -f shop-db")))).toBe(true);
});

test("a temporary folder is asked about once work was moved into it", async ({ session }) => {
  expect(await session.issue(shell("rm -rf /tmp/swapwatch-aside"))).toBeUndefined();
  await session.run(shell("mv src /tmp/swapwatch-aside"));
  expect(isAsked(await session.issue(shell("rm -rf /tmp/swapwatch-aside")))).toBe(true);
});

test("an exemption that is used is logged, and the ledger has the reason for the class", async ({ box, session }) => {
  box.settings({ guard: { exempt: [{ command: "docker rmi" }] } });
  expect(await session.run(shell("docker rmi shop"))).toBeUndefined();
  await (await box.startDaemon()).hasRead(1);
  expect(await box.json(["sql", "SELECT decision, reason FROM guard_log"])).toEqual([
    { decision: "skipped", reason: "the settings exempt the command docker rmi" },
  ]);
  expect(await box.json(["sql", "SELECT label, reason FROM calls"])).toEqual([
    { label: "docker rmi shop", reason: "deletes containers, images or volumes" },
  ]);
});

test("a call that is too large to read is asked about", async ({ session }) => {
  const answer = await session.issue(shell(`: ${"a".repeat(33 * 1024 * 1024)}`));
  expect(answer.permissionDecisionReason).toContain("cannot check this call");
});

test("a question about an MCP call shows its main arguments, masked, and no prose", async ({ box, session }) => {
  box.settings({ effectRules: [{ tool: "mcp__db__*", class: "destructive" }] });
  const input = { table: "orders", where: { id: 42 }, apiKey: "tulip", comment: "As we discussed" };
  expect((await session.issue(toolUse("mcp__db__vacuum", input))).permissionDecisionReason).toContain(
    '"table=orders id=42 apiKey=***" is destructive: it matches a rule in your settings.',
  );
});
