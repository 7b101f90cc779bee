/** The plugin as the operator meets it: the real client under tmux. */

import { describe, expect } from "vitest";
import { claudeBinary, claudeEnvironment, claudeSettings, installFor, PLUGIN_VERSIONS } from "../support/clients.ts";
import { bash, startMessagesApi } from "../support/messages-api.ts";
import { until } from "../support/sandbox.ts";
import { FABLE, launch, OPUS, scenarios, untilRefunded } from "../support/scenarios.ts";
import { openSession, skipFirstRun } from "../support/terminal.ts";
import { test } from "../support/test.ts";

/** The refusal comes once both of its agents are at work, and no agent finishes. */
function withSlowAgents({ script }) {
  const started = new Set();
  return {
    script(request) {
      if (request.agent) return started.add(request.agent) && { parts: [120_000, "Nothing is wrong."] };
      const reply = script(request);
      return reply.flagged && reply.parts.length > 0
        ? { ...reply, parts: [...reply.parts, () => until(() => started.size === 2)] }
        : reply;
    },
  };
}

describe.for(PLUGIN_VERSIONS)("on %s", (version) => {
  test("eight agents run, the operator stops both extras from /swapwatch, and the status line clears", async ({
    box,
  }) => {
    const alerts = await (await box.startDaemon()).listen();
    const scenario = { ...withSlowAgents(scenarios["six-asked-eight-ran"](version)), args: ["--name", "checkout"] };
    const session = await openSession(
      box,
      { ...scenario, settings: { preferredNotifChannel: "iterm2" } },
      ["--no-guard"],
      version,
    );
    await session.say("Have six agents review the checkout service");
    await session.shows("swapwatch: Opus 4.8 (asked Fable 5) · 8 agents, 6 known · /swapwatch");
    expect(session.written()).toMatch(/\]9;.{0,20}Fable 5 → Opus 4.8, automatic: flagged/s);
    await session.shows("Six agents are at work.");
    await session.say("/swapwatch");
    expect(await session.shows("5: Stop")).toMatch(/Its twin "Review money gate" \w+: running, Opus 4.8, 0\b/);
    await session.pressUntil("1", (screen) => screen.includes("7 agents, 6 known"));
    await session.pressUntil("5", (screen) => screen.includes("swapwatch: Opus 4.8 (asked Fable 5) · /swapwatch"));
    await session.pressUntil("a", (screen) => !screen.includes("⚠ swapwatch"));

    expect(alerts.at(-1).session).toMatchObject({ name: "checkout", tmuxPane: expect.stringContaining("%0") });
    const stopped = await until(async () => {
      const { agentList } = await box.json(["show", "checkout"]);
      const over = agentList.filter(({ running }) => !running);
      return over.length >= 2 && over;
    });
    expect(stopped.map(({ extra, handled }) => [extra, handled])).toEqual(Array(2).fill([true, "stopped"]));
    await until(async () => Object.keys((await box.json(["status"])).sessions[0].open).length === 0);
    await session.pressUntil("u", (screen) => screen.includes("⚠ swapwatch"));
    await until(async () => (await box.json(["status"])).sessions[0].open.warning);
  });

  test("swapwatch ack in another terminal clears the status line", async ({ box }) => {
    const daemon = await box.startDaemon();
    const alerts = await daemon.listen();
    const session = await openSession(box, scenarios.fallback(version), [], version);
    await session.say("Look at the logs");
    await session.shows("swapwatch: Opus 4.8 (asked Fable 5)");
    await until(() => alerts.some(({ finding }) => finding.severity === "warning"));
    expect((await box.json(["ack", "last"])).acknowledged).toHaveLength(1);
    await session.drops("⚠ swapwatch");
    await box.run(["ack", "--undo", "last"]);
    await session.shows("⚠ swapwatch");
  });

  test("a guard's question is the operator's, even where auto mode would answer", async ({ box }) => {
    box.write("shop/data/file", "kept");
    const script = ({ latest }) => ({ parts: [latest.includes("tool_result") ? "Done." : bash("rm -rf data")] });
    const scenario = { script, settings: { skipAutoPermissionPrompt: true }, args: ["--permission-mode", "auto"] };
    const session = await openSession(box, scenario, ["--guard", "destructive"], version);
    expect(session.first).toContain("auto mode on");
    await session.say("Tidy up");
    await session.shows("is destructive: it deletes a folder");
    expect(box.read("shop/data/file")).toBe("kept");
  });
});

test("the switch guard holds until the operator goes on, and a switch back is explained", async ({ box }) => {
  const session = await openSession(box, scenarios["refund-twice"]("2.1.358", untilRefunded(box)), [
    "--no-guard",
    "--guard",
    "switch",
  ]);
  const askedOpus = () => session.requests.some(({ model, isSideRequest }) => model === OPUS && !isSideRequest);
  await session.say("Refund order 42");
  await session.choose("1. Stop here");
  await session.shows("Stopped by the switch guard");
  expect(askedOpus()).toBe(false);

  await session.say("Carry on");
  await session.choose("2. Go on with Opus 4.8");
  await session.shows("Refunded once.");
  await session.say(`/model ${FABLE}`);
  await session.shows("Switch model?");
  await until(async () => {
    await session.press("Enter");
    return (await session.shows("")).includes("Set model to");
  });
  await session.shows("The flagged text is still in the conversation");
  await session.shows("The switches have cost about $");
});

test("when the operator turns both repeats down, no agent is extra", async ({ box }) => {
  const scenario = withSlowAgents(scenarios["six-asked-eight-ran"]("2.1.358"));
  const session = await openSession(box, scenario, ["--guard", "switch", "--guard", "repeats"]);
  await session.say("Have six agents review the checkout service");
  await session.choose("2. Go on with Opus 4.8");
  await session.shows("already started");
  await session.pressUntil("3", (screen) => screen.includes("4 of 6 agents"));
  await session.press("C-u");
  await session.say("/swapwatch");
  const pane = await session.shows("h: Handover");
  expect([pane.match(/running, the only one/g)?.length, pane.includes("Stop all extras")]).toEqual([2, false]);
});

test("one answer covers all the agents that fall back together", async ({ box }) => {
  const topics = ["ledger", "logging", "retry logic"];
  const script = ({ agent, model, history }) => {
    if (agent) return model === FABLE ? { flagged: "bio", parts: [] } : { parts: ["Nothing is wrong."] };
    return { parts: history.includes("BRIEF:") ? ["Noted."] : topics.map((topic) => launch(topic)) };
  };
  const session = await openSession(box, { script }, ["--guard", "switch"]);
  const movedOn = () => new Set(session.requests.filter((it) => it.agent && it.model !== FABLE).map((it) => it.agent));
  await session.say("Review it");
  await session.shows("2. Go on with");
  // Longer than the client lets a plugin's hook run.
  await new Promise((resolve) => setTimeout(resolve, 11_500));
  expect(movedOn().size).toBe(0);
  await session.press("2");
  await until(() => movedOn().size === 3);
});

test("a background session that waits on a question alerts, with its repository and how to attach", async ({ box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const api = await startMessagesApi(() => ({ parts: [bash("rm -rf data")] }));
  const env = claudeEnvironment(box, api.url);
  const claude = (...args) => box.exec(claudeBinary(), args, { env });
  claudeSettings(box);
  skipFirstRun(box, env);
  await box.exec("sh", [
    "-c",
    "git init -q && git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty",
  ]);
  await installFor(box, PLUGIN_VERSIONS[0], ["--guard", "destructive"]);
  const { stdout } = await claude("--bg", "--worktree", "tidy", "--model", FABLE, "Tidy up");
  const [, id] = /claude attach (\w+)/.exec(stdout);
  box.cleanUps.push(
    api.close,
    () => claude("daemon", "stop", "--any"),
    () => claude("stop", id),
  );
  const { finding, session } = await until(() => alerts[0]);
  expect(finding).toMatchObject({ kind: "guard-waiting", severity: "warning", rule: "destructive" });
  expect(session).toMatchObject({ attachId: id, repository: box.project });
});

test("one answer goes on without the repeats, and the hold shows outside the session", async ({ box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const session = await openSession(box, withSlowAgents(scenarios["six-asked-eight-ran"]("2.1.358")), [
    "--guard",
    "switch",
  ]);
  await session.say("Have six agents review the checkout service");
  await until(() => alerts.some(({ finding }) => finding.kind === "guard-waiting"));
  expect((await box.run(["status"])).stdout).toContain("waiting for your answer");
  await session.choose("3. Go on, without repeating what already ran");
  await session.shows("Six agents are at work.");
  await until(() => new Set(session.requests.flatMap(({ agent }) => agent ?? [])).size === 6);
  expect(
    session.requests
      .findLast(({ agent, isSideRequest }) => !agent && !isSideRequest)
      .history.match(/chose not to repeat work/g),
  ).toHaveLength(2);
  await until(() => alerts.some(({ finding, change }) => finding.kind === "guard-waiting" && change === "withdrawn"));
});

test("text that is typed at the hold is kept, and an answer can last for the session", async ({ box }) => {
  const script = (request) =>
    request.model === FABLE ? { status: 529 } : { parts: [`Answer ${request.history.match(/Question/g).length}.`] };
  const session = await openSession(box, { script, args: ["--fallback-model", OPUS] }, ["--guard", "switch"]);
  await session.say("Question one");
  await session.shows("4. Type something");
  await session.pressUntil("Down", (screen) => screen.includes("❯ 4."));
  await session.say("Question two");
  await session.shows("Stopped by the switch guard");
  await session.shows("❯ Question two");
  await session.press("Enter");
  await session.choose("3. Always go on in this session");
  await session.shows("Answer 2.");
  await session.say("Question three");
  await session.shows("Answer 3.");
});

test("Shift+Tab under opusplan is not held and not announced", async ({ box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const script = ({ model }) => ({ parts: [`Written by ${model}.`] });
  const session = await openSession(box, { script, args: ["--model", "opusplan"] }, ["--guard", "switch"]);
  await session.say("Hello");
  await session.shows("Written by claude-sonnet");
  await session.pressUntil("BTab", (screen) => screen.includes("plan mode on"));
  await session.say("Plan it");
  await session.shows("Written by claude-opus");
  await session.pressUntil("BTab", (screen) => !screen.includes("plan mode on"));
  await session.say("Build it");
  await until(async () => (await session.shows("")).match(/Written by claude-sonnet/g).length === 2);
  expect(await session.shows("")).not.toContain("swapwatch:");
  await until(() => alerts.length >= 2);
  expect(alerts.map(({ finding }) => finding.cause)).toEqual(["plan-mode", "plan-mode"]);
});
