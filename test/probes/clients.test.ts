import { join } from "node:path";
import { expect } from "vitest";
import { CLIENTS } from "../../probes/clients/list.ts";
import { VENDORS } from "../../probes/clients/models.ts";
import { toLines, until } from "../support/sandbox.ts";
import { FABLE, OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const at = (turn) => new Date(Date.UTC(2026, 2, 1, 12, turn)).toISOString();

/** For each client: where a session "s1" in /work/shop is kept, two models, and the records of one turn. */
const SAMPLES = {
  "claude-code": {
    path: ".claude/projects/shop/s1.jsonl",
    models: [FABLE, OPUS],
    turn(n, model) {
      const row = { sessionId: "s1", cwd: "/work/shop", timestamp: at(n) };
      return [
        { ...row, type: "user", uuid: `u${n}`, message: { content: "Go on." } },
        {
          ...row,
          type: "assistant",
          uuid: `a${n}`,
          message: { id: `m${n}`, model, content: [{ type: "text", text: "Done." }] },
        },
      ];
    },
  },
  codex: {
    path: ".codex/sessions/rollout-s1.jsonl",
    models: ["gpt-5.6-sol", "gpt-5.5"],
    turn: (n, model) =>
      [
        ...(n === 0 ? [["session_meta", { id: "s1", cwd: "/work/shop" }]] : []),
        ["event_msg", { type: "task_started", turn_id: `t${n}` }],
        ["turn_context", { model }],
        ["response_item", { type: "message", role: "assistant", content: "Done." }],
        ["token_usage_record", { response_id: `r${n}` }],
      ].map(([type, payload]) => ({ type, payload, timestamp: at(n) })),
  },
  copilot: {
    path: ".copilot/session-state/s1/events.jsonl",
    models: [FABLE, "gpt-5.5"],
    turn: (n, model) =>
      [
        ...(n === 0 ? [["session.start", { sessionId: "s1", context: { cwd: "/work/shop" } }]] : []),
        ["user.message", { content: "Go on." }],
        ["assistant.message", { model, content: "Done." }],
      ].map(([type, data]) => ({ type, data, id: `${type}${n}`, parentId: null, timestamp: at(n) })),
  },
};

test.for(CLIENTS)("$name is watched, alerts, and goes by its name", async ({ id, name, vendor }, { box }) => {
  expect([undefined, ...VENDORS]).toContain(vendor);
  const { path, models, turn } = SAMPLES[id];
  const file = box.write(path, toLines(turn(0, models[0])));
  const daemon = await box.startDaemon();
  await daemon.hasRead(1);
  const alerts = await daemon.listen();
  box.write(path, toLines(turn(1, models[1])), { flag: "a" });
  await until(() => alerts.some(({ finding }) => finding?.to === models[1]));
  expect((await box.run(["show", "s1"])).stdout).toContain(name);
  const page = await (await fetch(`${daemon.url}/api/sessions/s1`, daemon)).json();
  expect(page).toMatchObject({ client: id, clientName: name });
  expect((await box.json(["scan", file])).sessions).toMatchObject([{ client: id, findings: [{ to: models[1] }] }]);
});

test.for(CLIENTS)(
  "a pruned session of $name that resumes has its client and project again",
  async ({ id }, { box }) => {
    const { path, models, turn } = SAMPLES[id];
    box.write(path, toLines(turn(0, models[0])));
    const daemon = await box.startDaemon();
    await daemon.hasRead(1);
    await box.run(["prune", "--before", "2999-01-01", "--yes"]);
    const sessions = async () => (await (await fetch(`${daemon.url}/api/sessions`, daemon)).json()).sessions;
    expect(await sessions()).toEqual([]);
    box.write(path, toLines(turn(1, models[0])), { flag: "a" });
    expect(await until(async () => (await sessions())[0])).toMatchObject({ client: id, project: "/work/shop" });
  },
);

test("a session's client is that of its format or its hooks, and otherwise unknown", async ({ box }) => {
  box.write("runs/meta/subagents/agent-a1.meta.json", '{"description":"Review"}');
  const entry = { swapwatch: 1, at: at(0) };
  box.write(
    "runs/journal.jsonl",
    toLines([
      { ...entry, source: "hook", session: "hook", event: "ran", id: "c1" },
      {
        ...entry,
        source: "wire",
        session: "wire",
        event: "exchange",
        class: "turn",
        requested: OPUS,
        status: 200,
        reply: { id: "m1", model: OPUS },
      },
    ]),
  );
  const { sessions } = await box.json(["scan", join(box.home, "runs")]);
  expect(Object.fromEntries(sessions.map(({ id, client }) => [id, client]))).toEqual({
    meta: "claude-code",
    hook: "claude-code",
    wire: "unknown",
  });
});
