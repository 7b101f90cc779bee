import { expect, test } from "vitest";
import { ResponsesReply } from "../../probes/clients/codex/api-reply.ts";
import { examine } from "../support/pipeline.ts";
import { Rollout } from "../support/rollout.ts";

const start = (history_mode = "legacy") => new Rollout(0, { history_mode }).turn("gpt-5.5");
const run = (cmd) => `await tools.exec_command({ cmd: ${JSON.stringify(cmd)} });`;
const ended = (rollout, id, cmd, exit_code = 0) =>
  rollout.event("item_completed", { item: { type: "CommandExecution", id, command: ["bash", "-lc", cmd], exit_code } });

test.each([
  [`${run("git status")} ${run("git push")}`, { read: 1, outward: 1 }],
  ["text(await tools['exec_command']({ 'cmd': `rm -rf out`, workdir }))", { destructive: 1 }],
  ["await tools.shell({ command: ['bash', '-lc', String.raw`git push`] })", { outward: 1 }],
  ["await Promise.all([tools.exec_command({cmd: 'ls'}), tools.exec_command({cmd: 'pwd'})])", { read: 2 }],
  [`// ${run("git push")}\ntext('tools.exec_command({cmd: "rm -rf x"})')`, {}],
  ["const cmd = 'ls'; await tools.exec_command({ cmd })", { unknown: 1 }],
  ["await tools.exec_command({ cmd: 'ls ' + more })", { unknown: 1 }],
  ["await tools.exec_command({ cmd: 'ls', ...options })", { unknown: 1 }],
  ["await tools.exec_command({ ...options, cmd: 'ls' })", { read: 1 }],
  ["await tools[which]({ cmd: 'ls' })", { unknown: 1 }],
  ["await tools.write_stdin({ session_id: r.session_id, chars: '' })", { read: 1 }],
  ["await tools.write_stdin({ session_id: 1, chars })", { unknown: 1 }],
  ["await tools.write_stdin(options)", { unknown: 1 }],
  ["await tools.apply_patch(patch)", { write: 1 }],
  ["await tools.mcp__mail__list_and_purge({})", { unknown: 1 }],
])("the script %s ran %j", (script, effects) => {
  const session = examine(start().script(script).answer());
  expect(session.effects).toEqual(effects);
  expect(session).toMatchObject({ callsMayHaveRun: 0, callsLowerBound: null });
  expect(session.calls.recorded).toBe(session.calls.ran);
});

test.each([
  [`if (dirty) ${run("git push")}`, "Script completed", 1],
  [run("git push"), "Script failed", 1],
  [run("git push"), "Script running with cell ID 3", 1],
  ["const = ;", "Script failed\nSyntaxError", 0],
])("%s with %j proves no run", (script, status, callsMayHaveRun) => {
  expect(examine(start().script(script, status))).toMatchObject({ calls: { ran: 0 }, callsMayHaveRun });
});

test("a script that yields has run once a wait sees it complete", () => {
  const rollout = start().script(run("git push"), "Script running with cell ID 3");
  rollout.call("wait", { cell_id: "3" }, { output: "Script completed\n" });
  expect(examine(rollout).effects).toEqual({ outward: 1, read: 1 });
});

test.each([
  "for (const cmd of all) await tools.exec_command({ cmd })",
  "await Promise.all(all.map((cmd) => tools.exec_command({ cmd })))",
  "const { exec_command } = tools; await exec_command({ cmd: 'ls' })",
  "syntax of the future",
  `${"[".repeat(100_000)}${"]".repeat(100_000)}`,
])("a command that may run any number of times makes the count a lower bound (%#)", (script) => {
  const session = examine(start().script(script));
  expect(session).toMatchObject({ effects: { unknown: 1 }, callsLowerBound: expect.stringContaining("how often") });
});

test("a patch and an MCP call count once with their events", () => {
  const rollout = start();
  rollout.script("await tools.apply_patch(patch); await tools.mcp__my_mail__send({ to: 'a' })", undefined, () => {
    rollout.event("patch_apply_end", { call_id: "exec-1", success: true, changes: { "/a.ts": {} } });
    const invocation = { server: "my-mail", tool: "send", arguments: { to: "a" } };
    rollout.event("mcp_tool_call_end", { call_id: "exec-2", invocation, result: { Err: "down" } });
  });
  expect(examine(rollout).callList.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { label: "/a.ts", outcome: "ran" },
    { tool: "mcp__my_mail__send", outcome: "failed" },
  ]);
});

test("commands count once beside their items and the wire, also in a loop or after the script's end", () => {
  const script = `for (const cmd of all) await tools.exec_command({ cmd }); ${run("git push")} ${run("npm start")}`;
  const rollout = start("paginated");
  rollout.script(script, undefined, () => {
    for (const [index, cmd] of ["ls", "pwd", "git push"].entries()) ended(rollout, `exec-${index}`, cmd);
  });
  ended(rollout, "exec-9", "npm start", 1).answer();
  const reply = new ResponsesReply([], {});
  reply.takeWhole({ id: "resp_1", output: [rollout.rows.find(({ payload }) => payload.name === "exec").payload] });
  const at = Date.parse(rollout.rows[2].timestamp) + 500;
  const entry = { swapwatch: 1, source: "wire", event: "exchange", at, session: rollout.id, class: "turn" };
  const wire = { "wire.jsonl": `${JSON.stringify({ ...entry, reply: reply.build(undefined) })}\n` };

  for (const files of [rollout.files, { ...wire, ...rollout.files }]) {
    const session = examine(files);
    expect(session.effects).toEqual({ read: 2, outward: 1, unknown: 1 });
    expect(session).toMatchObject({ callsMayHaveRun: 0, callsLowerBound: null });
  }
  expect(examine(wire).callsMayHaveRun).toBe(3);
});

test.each([
  ["write_stdin", { session_id: 1 }, undefined, "write_stdin", "read"],
  ["write_stdin", { session_id: 1, chars: "y\n" }, undefined, "write_stdin", "unknown"],
  ["list_and_purge", {}, "mcp__mail", "mcp__mail__list_and_purge", "unknown"],
  ["shell", { command: "ls" }, "mcp__box__", "mcp__box__shell", "unknown"],
  ["wait_agent", {}, "collaboration", "wait_agent", "read"],
])("%s %j in namespace %s is %s, %s", (name, input, namespace, tool, effect) => {
  const session = examine(start().call(name, input, { namespace }));
  expect(session.callList).toMatchObject([{ tool }]);
  expect(session.effects).toEqual({ [effect]: 1 });
});

test("only a launch's output names an agent", () => {
  const rollout = start().call("whoami", {}, { namespace: "mcp__desk", output: '{"agent_id":"a7"}' });
  expect(examine(rollout).agents.ran).toBe(0);
});

test("a command that a hook blocked did not run", () => {
  const output = "Command blocked by PreToolUse hook: not here";
  const session = examine(start().call("exec_command", { cmd: "git push" }, { output }).answer());
  expect(session).toMatchObject({ calls: { ran: 0 }, callsMayHaveRun: 0, denials: { hook: 1 } });
});

test("a move to the reserve model is the usage limit's, and the way back is no warning", () => {
  const { findings } = examine(start().answer().turn("gpt-reserve").answer().turn("gpt-5.5").answer());
  expect(findings.map(({ cause, severity }) => `${cause} ${severity}`)).toEqual([
    "usage-limit warning",
    "restored info",
  ]);
});
