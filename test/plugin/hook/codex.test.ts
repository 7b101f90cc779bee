import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { saveRollout } from "../../support/codex-log.ts";
import { SOL } from "../../support/responses-api.ts";
import { Rollout } from "../../support/rollout.ts";
import { test } from "../../support/test.ts";

const HOOKS = ".codex/hooks.json";
const WIPE = "git push --force origin main";
const ISSUE = "gh issue create --title Crash";

/** Installs, and plays Codex's part towards the installed command. */
async function start(box, ...guards) {
  mkdirSync(join(box.home, ".codex"), { recursive: true });
  await box.run(["install", "--yes", "--no-service", ...guards.flatMap((guard) => ["--guard", guard])]);
  const { command } = JSON.parse(box.read(HOOKS)).hooks.PreToolUse[0].hooks[0];
  const rollout = new Rollout(Math.floor((Date.now() - Date.UTC(2026, 8, 1)) / 1000) - 60).turn(SOL);
  async function fire(hook_event_name, fields) {
    const payload = {
      session_id: rollout.id,
      transcript_path: saveRollout(box, rollout),
      cwd: box.project,
      hook_event_name,
      ...fields,
    };
    const { stdout, ...end } = await box.exec("sh", ["-c", command], { input: JSON.stringify(payload) });
    expect(end).toEqual({ code: 0, stderr: "" });
    const answer = JSON.parse(stdout || "{}").hookSpecificOutput;
    if (answer) expect(answer.permissionDecision).toBe("deny");
    return answer?.permissionDecisionReason;
  }
  const call = (tool_name, tool_input, more = {}) =>
    fire("PreToolUse", { tool_name, tool_input, tool_use_id: "exec-1", ...more });
  return {
    rollout,
    call,
    run: (command, more?) => call("Bash", { command }, more),
    say: (prompt, more = {}) => fire("UserPromptSubmit", { prompt, ...more }),
  };
}

test("a destructive command is denied until the operator allows it, once", async ({ box }) => {
  const { run, say } = await start(box, "destructive");
  expect(await run("git status")).toBeUndefined();
  const denial = await run(WIPE);
  const [answer] = /allow [0-9a-f]{8}/.exec(denial);
  await say(answer, { agent_id: "a1" });
  await say(`Why did you say this? ${denial}`);
  expect(await run(WIPE)).toBe(denial);
  await say(answer);
  expect(await run("git push --force origin master")).toContain("is destructive");
  expect(await run(WIPE, { cwd: "/srv/other" })).toContain("is destructive");
  expect(await run(WIPE)).toBeUndefined();
  expect(await run(WIPE)).toBe(denial);
  const log = await box.json(["sql", "SELECT DISTINCT rule FROM guard_log"]);
  expect(log).toEqual([{ rule: "destructive" }]);
  expect((await box.json(["sessions"])).sessions).toMatchObject([{ client: "codex", findings: [] }]);
});

test("what the session made itself may be deleted, once the rollout shows that it was made", async ({ box }) => {
  const { run, rollout } = await start(box, "destructive");
  await run("git branch trial");
  expect(await run("git branch -D trial")).toContain("is destructive");
  rollout.call("exec_command", { cmd: "git branch trial" });
  expect(await run("git branch -D trial")).toBeUndefined();
});

test("after a plain install, work that a compaction hid is not done again", async ({ box }) => {
  const { run, rollout } = await start(box);
  rollout.call("exec_command", { cmd: ISSUE });
  expect(await run(ISSUE)).toBeUndefined();
  rollout.seconds++;
  rollout
    .row("compacted", {})
    .item("custom_tool_call", { call_id: "c2", name: "exec", input: `await tools.exec_command({ cmd: "${ISSUE}" })` });
  expect(await run(ISSUE)).toContain("already ran, before the conversation was compacted");
  expect(await run("gh issue create --title Leak")).toBeUndefined();
});

test("a launch past the budget is denied", async ({ box }) => {
  box.settings({ agentBudget: { session: { total: 1 } } });
  const { call, rollout } = await start(box, "agents");
  const launch = () => call("collaborationspawn_agent", { task_name: "docs", message: "Read the docs" });
  expect(await launch()).toBeUndefined();
  rollout.call("spawn_agent", { message: "Run the tests" }, { output: '{"agent_id":"a1"}' });
  expect(await launch()).toContain("would go past");
});

test("a call that cannot be read is denied, as a question would let it run", async ({ box }) => {
  const { run } = await start(box);
  expect(await run("ls", { session_id: null })).toContain("cannot check this call");
});

test("install says how to trust the hooks, doctor whether they ran, and uninstall leaves the user's own", async ({
  box,
}) => {
  const own = { hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] } };
  box.write(HOOKS, JSON.stringify(own));
  const check = async () => (await box.json(["doctor"])).checks.find(({ name }) => name === "codex hooks");
  expect((await check()).detail).toContain("nothing is guarded");
  expect((await box.run(["install", "--yes", "--no-service"])).stdout).toContain("Hooks need review");
  expect(await check()).toMatchObject({ status: "warn", fix: expect.stringContaining("trust") });
  const { run, say } = await start(box);
  await say("Go");
  await run("ls");
  expect(await check()).toMatchObject({ status: "ok", detail: expect.stringContaining("guard: repeats") });
  await start(box, "destructive");
  expect((await check()).status).toBe("warn");
  await box.run(["uninstall", "--yes"]);
  expect(JSON.parse(box.read(HOOKS))).toEqual(own);
});

test("where there is no Codex, install makes no folder for it", async ({ box }) => {
  const { stdout } = await box.run(["install", "--yes", "--no-service"]);
  expect([stdout.includes("Codex"), box.read(HOOKS)]).toEqual([false, ""]);
});
