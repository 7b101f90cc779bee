import { utimesSync } from "node:fs";
import { describe, expect } from "vitest";
import { claudeDefinitions } from "../../probes/clients/claude-code/agent-definition.ts";
import { HookedSession, onlyPrograms } from "../support/hooks.ts";
import { until } from "../support/sandbox.ts";
import { FABLE, OPUS, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { review, Transcript, toolUse } from "../support/transcript.ts";

const recent = (box) => new Transcript(undefined, { now: Date.now() - 60_000 }, { cwd: box.project }).prompt();

/** An agent that has spent a dollar on Fable, and is still at work. */
function start(parent, use, model = FABLE) {
  const agent = parent.reply(FABLE, [use]).agent(use);
  return agent.reply(model, [toolUse("Read", {})], { usage: { output_tokens: 20_000 } });
}

function busy(box, count) {
  const t = recent(box);
  for (let n = 0; n < count; n++) start(t, review(`part ${n}`));
  return box.add(t);
}

test("`agents` lists those that run, the same from the files and from the store", async ({ box }) => {
  expect((await box.run(["agents"])).stdout).toBe("No agents are running.\n");
  const t = recent(box);
  start(start(t, review("cost")), review("\u001b[31mtables"));
  start(t, review("finished")).reply();
  t.agent(review("withdrawn"));
  box.add(t.fallback());
  const [exited, old] = [recent(box), new Transcript().prompt()];
  for (const other of [exited, old]) start(other, review("gone"));
  box.add(exited.row({ type: "cost-state" }));
  box.add(old);

  const { agents } = await box.json(["agents"]);
  expect(agents).toMatchObject([
    { sessionId: t.session, label: "Review cost", model: FABLE, depth: 1, recorded: true },
    { parent: t.agents[0].common.agentId, depth: 2, usd: 1 },
    { label: "Review withdrawn", recorded: false, usd: null },
  ]);
  const { stdout } = await box.run(["agents"]);
  expect(stdout).toMatch(/^3 agents running in 1 session, \$2.00 so far at list prices; 1 unknown to the session/);
  expect(stdout).not.toContain("\u001b");
  await (await box.startDaemon()).hasRead(15);
  expect((await box.json(["agents"])).agents).toEqual(agents);
});

describe("an agent's definition", () => {
  function define(box, folder, model, name = "scout") {
    const file = box.write(`${folder}/.claude/agents/team/any.md`, `---\nname: ${name}\nmodel: ${model}\n---\nSearch.`);
    utimesSync(file, 1, 1);
    return file;
  }
  async function scanned(box, model) {
    const t = recent(box);
    start(t, review("search", { subagent_type: "scout" }), model);
    const { sessions } = await box.json(["scan", box.append(box.add(t).path, "")]);
    return sessions[0].findings.map(({ summary, severity }) =>
      summary.replace('Agent "Review search" ran on', `${severity}:`),
    );
  }

  test("is the project's before the user's, and counts only as it was at the launch", async ({ box }) => {
    define(box, ".", "fable");
    expect(await scanned(box, SONNET)).toEqual([
      "warning: Sonnet 4.6, a cheaper model than the Fable in its definition.",
    ]);
    const file = define(box, "shop", "haiku");
    expect(await scanned(box, OPUS)).toEqual(["warning: Opus 4.8, a costlier model than the Haiku in its definition."]);
    expect(await scanned(box, "claude-haiku-4-5")).toEqual([]);
    expect(await scanned(box, "glm-5")).toEqual(["info: glm-5, another model than the Haiku in its definition."]);
    utimesSync(file, new Date(), new Date());
    expect(await scanned(box, OPUS)).toEqual([]);
  });

  test("that does not parse is skipped, and named by doctor", async ({ box }) => {
    define(box, "shop", "[haiku");
    expect(await scanned(box, OPUS)).toEqual([]);
    onlyPrograms(box);
    expect((await box.run(["doctor"])).stdout).toContain(`team/any.md (its "model" is not a plain name)`);
  });

  test.for([
    ["---\r\nname: 'scout'\r\nmodel: \"haiku\" # cheap\r\n---\r\n", { name: "scout", model: "haiku" }],
    ["---\nname: scout\ndescription: Use it: always\nmodel: inherit\n---\nmodel: opus", { name: "scout" }],
    ["---\nname: scout\nmodel: claude-opus-4-8[1m]\n---", { name: "scout", model: OPUS }],
    ["---\nname: scout\nmodel: haiku\n", expect.stringContaining("frontmatter")],
    ["---\nmodel: haiku\n---\n", expect.stringContaining('"name"')],
  ])("is read from %j", ([source, expected]) => {
    expect(claudeDefinitions.parse(source, "")).toEqual(expected);
  });
});

describe("the agents guard", () => {
  const question = async (session, use, fields?) => (await session.issue(use, fields))?.permissionDecisionReason;

  test("counts launches that are under way, and neither a denied one nor an agent that has ended", async ({ box }) => {
    box.settings({ agentBudget: { session: { running: 1 } } });
    const session = new HookedSession(box, ["agents"]);
    const [first, second] = [review("cost"), review("tables")];
    expect(await question(session, first)).toBeUndefined();
    expect(await question(session, second)).toContain("would go past the session's budget of 1 agent at once");
    await session.fire("PostToolUse", {
      tool_use_id: first.id,
      tool_name: "Agent",
      tool_response: { agentId: "a1", status: "async_launched" },
    });
    await session.batch(first, second);
    await session.fire("SubagentStop", { agent_id: "a1", agent_type: "general-purpose" });
    expect(await question(session, review("logs"))).toBeUndefined();
  });

  test("asks about depth, spend and a model that is not allowed", async ({ box }) => {
    const session = new HookedSession(box, ["agents"]);
    session.transcript.clock.now -= 60_000;
    const agent_id = start(session.transcript, review("cost")).common.agentId;
    box.add(session.transcript);
    box.write("shop/.claude/agents/a.md", "---\nname: sage\nmodel: opus\n---\n");
    box.settings({ agentBudget: { session: { depth: 1, usd: 2 } }, allowedAgentModels: ["haiku"] });
    expect(await question(session, review("a", { model: "haiku" }), { model: FABLE })).toBeUndefined();
    expect(await question(session, review("b"), { model: FABLE })).toContain("run on Fable 5, which is not allowed");
    expect(await question(session, review("c", { subagent_type: "sage" }))).toContain("run on Opus, which");
    expect(await question(session, review("d"), { agent_id })).toContain("budget of 1 level of agents");
    box.settings({ agentBudget: { session: { usd: 0.5 } } });
    expect(await question(session, review("e"))).toContain("budget of $0.50 for agents in all");
  });

  test("goes by the daemon's count of the machine, which also alerts", async ({ box }) => {
    box.settings({ agentBudget: { machine: { running: 3 } } });
    const ask = () => question(new HookedSession(box, ["agents"]), review("cost"));
    expect(await ask()).toContain("cannot be checked against the machine's budget");
    const daemon = await box.startDaemon();
    const alerts = await daemon.listen();
    const counted = (session) => until(() => box.read(`${box.state}/agent-usage.json`).includes(session.session));
    await counted(busy(box, 2));
    expect(await ask()).toBeUndefined();
    const latest = busy(box, 2);
    await until(() => alerts.length > 0);
    expect(await ask()).toContain("would go past the machine's budget of 3 agents at once");
    expect(alerts).toMatchObject([{ finding: { kind: "agent-budget", scope: "machine", sessionId: latest.session } }]);
  });

  test("is replayed", async ({ box }) => {
    busy(box, 6);
    expect(await box.run(["guard", "replay", "--guard", "agents"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('set "agentBudget"'),
    });
    box.settings({ agentBudget: { session: { running: 4 } } });
    const { questions } = await box.json(["guard", "replay"]);
    expect(questions.map(({ rule, label }) => `${rule} ${label}`)).toEqual([
      "agents Review part 4",
      "agents Review part 5",
    ]);
  });
});

test("the status line's input tells of a window that shrinks, and the metrics count it", async ({ box }) => {
  const t = box.add(recent(box).reply(OPUS));
  const draw = async (context_window_size) => {
    const payload = { session_id: t.session, transcript_path: box.append(t.path, ""), model: { id: OPUS } };
    const input = JSON.stringify({ ...payload, context_window: { context_window_size } });
    return (await box.run(["statusline"], { input })).stdout;
  };
  expect(await draw(1_000_000)).toBe("");
  expect(await draw(200_000)).toBe("⚠ context 200K (was 1M)\n");
  expect(await draw(1_000_000)).toBe("");
  const { url, headers, hasRead } = await box.startDaemon();
  await hasRead(2);
  expect(await (await fetch(`${url}/metrics`, { headers })).text()).toContain(
    'swapwatch_setting_changes_total{setting="context",cause="unknown",severity="warning"} 1',
  );
});
