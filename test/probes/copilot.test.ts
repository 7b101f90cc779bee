import { expect } from "vitest";
import { Events } from "../support/copilot.ts";
import { test } from "../support/test.ts";

const [SONNET, GPT] = ["claude-sonnet-4.6", "gpt-5.5"];
const bash = (command, end?) => ({ name: "bash", arguments: { command }, end });

/** Also holds that the store says the same. */
async function read(box, events) {
  const [session] = (await box.json(["scan", events.writeTo(box)])).sessions;
  expect((await box.json(["sessions"])).sessions).toEqual([session]);
  return session;
}

const kinds = ({ findings }) => findings.map(({ kind, cause, severity }) => `${cause ?? kind} ${severity}`);

test.for([
  [{ source: "model_picker" }, "manual info"],
  [{ source: "startup" }, "manual info"],
  [{}, "manual info"],
  [{ source: "plan_mode" }, "plan-mode info"],
  [{ source: "managed_settings" }, "restricted warning"],
  [{ source: "automatic", cause: "rate_limit_auto_switch" }, "usage-limit warning"],
  [{ source: "automatic" }, "unknown warning"],
  [{ source: "repo_settings" }, "unknown warning"],
  [{ source: "model_picker", cause: "a_new_cause" }, "unknown warning"],
])("a change of model with %j is %s", async ([why, expected], { box }) => {
  const session = await read(box, new Events(SONNET).prompt().answer().change(GPT, why).prompt().answer());
  expect(kinds(session)).toEqual([expected]);
  expect(session).toMatchObject({ verdict: "unverified", findings: [{ from: "claude-sonnet-4-6", to: GPT }] });
});

test("a refusal is one finding, with a fallback or without", async ({ box }) => {
  const flagged = () => new Events(SONNET).prompt().answer([], { finishReason: "content_filter" });
  const events = flagged().change(GPT, { source: "automatic", cause: "refusal_fallback" }).answer();
  expect(kinds(await read(box, events))).toEqual(["refusal warning"]);
  const { sessions } = await box.json(["scan", flagged().add("assistant.turn_end").writeTo(box)]);
  expect(sessions).toMatchObject([{ verdict: "refused", findings: [{ kind: "refusal", outcome: "unanswered" }] }]);
});

test.for([
  [{ source: "model_picker" }, "manual info"],
  [{ cause: "rate_limit_auto_switch" }, "usage-limit warning"],
])("Auto mode's pick after %j is %s", async ([why, expected], { box }) => {
  const events = new Events(SONNET).prompt().answer().prompt().change("auto", why);
  events.add("session.auto_mode_resolved", { chosenModel: GPT }).answer([], { model: GPT });
  expect(kinds(await read(box, events))).toEqual([expected]);
});

test("calls are counted by class, though each response numbers them from 0", async ({ box }) => {
  const events = new Events(SONNET).prompt();
  events.answer([bash("git push"), bash("rm -rf /srv/data", { success: false, error: { code: "denied" } })]);
  events.answer([bash("ls", { success: true, shellExecution: { exitCode: 2 } }), bash("git push", null)]);
  events.answer([
    { name: "edit", arguments: { path: "/work/shop/a.ts" } },
    { name: "apply_patch", arguments: "*** Begin Patch\n*** Add File: b.ts\n+b\n*** End Patch" },
    { name: "powershell", arguments: { command: "Remove-Item -Recurse -Force C:/data" } },
  ]);
  expect(await read(box, events.answer())).toMatchObject({
    calls: { ran: 5, recorded: 5 },
    effects: { outward: 1, read: 1, write: 2, destructive: 1 },
    denials: { rule: 1 },
  });
});

test("an agent that starts on another model than its launch named is a switch", async ({ box }) => {
  const events = new Events(SONNET).prompt();
  events.answer([{ name: "task", arguments: { description: "Review", prompt: "Review a.ts", model: GPT } }]);
  events.add("subagent.started", { toolCallId: "call_0", model: SONNET }, "a1");
  events.add("session.model_change", { source: "agent", newModel: SONNET }, "a1").answer([], { agentId: "a1" });
  expect(await read(box, events.answer())).toMatchObject({
    agents: { ran: 1, recorded: 1 },
    agentsRunning: 1,
    findings: [{ agentId: "a1", from: GPT, to: "claude-sonnet-4-6", severity: "warning" }],
  });
});

test("an unknown event that may hold a call is counted, and the model's own files are not read", async ({ box }) => {
  const events = new Events(SONNET).prompt().add("session.weather").add("shell.spawned", { command: "ls" }).answer();
  events.writeTo(box);
  box.write(`.copilot/session-state/${events.id}/files/data.jsonl`, "{broken\n");
  expect(await box.json(["status"])).toMatchObject({ problems: [], unknownRecords: [{ record: "shell.spawned" }] });
});
