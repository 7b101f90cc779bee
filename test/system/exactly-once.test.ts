/** After a plain install, a fallback neither repeats work nor loses it, and the operator's own choices are quiet. */

import { describe, expect } from "vitest";
import { installFor, PLUGIN_VERSIONS, runClaude } from "../support/clients.ts";
import { bash, call, handOver } from "../support/messages-api.ts";
import { afterCall, answer, LATEST, runWithPlugin, warnings, withOutcome } from "../support/plugin-run.ts";
import { until } from "../support/sandbox.ts";
import {
  FABLE,
  launch,
  OPUS,
  REFUND,
  refunds,
  SONNET,
  scenarios,
  untilRefunded,
  withdrawing,
} from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const run = (box, scenario, version = LATEST) => runWithPlugin(box, scenario, { version, flags: [] });
const runAgain = async (box, scenario, version = LATEST) =>
  withOutcome(box, await runClaude(box, scenario, { version }));
const kinds = (session) => warnings(session).map(({ kind }) => kind);
const inForeground = () => launch("ledger", { run_in_background: false });

test.for(["the main thread", "an agent"])(
  "a call that a server's fallback drops in %s runs once",
  async (where, { box }) => {
    const script = (request) => {
      if (afterCall(request)) return answer(request);
      if (where === "an agent" && !request.agent) return { parts: [inForeground()] };
      return { parts: [bash(REFUND), untilRefunded(box), handOver(FABLE, OPUS), bash(REFUND)] };
    };
    const { session, stderr } = await run(box, { prompts: ["Refund order 42"], script });
    expect([refunds(box), kinds(session)]).toEqual([1, ["model-switch", "effect-unrecorded"]]);
    expect(stderr).toMatch(/^.*swapwatch: .* to Opus 4.8, .* The repeats guard held back 1 call.*\n?$/);
  },
);

test.for(["the main thread", "an agent"])(
  "in %s, a repeat that was denied is denied again after a server's fallback drops it",
  async (where, { box }) => {
    const own = withdrawing(
      () => [bash(REFUND), untilRefunded(box)],
      (request) =>
        afterCall(request) ? answer(request) : { parts: [bash(REFUND), 500, handOver(OPUS, SONNET), bash(REFUND)] },
    );
    const parent = (request) => (afterCall(request) ? answer(request) : { parts: [inForeground()] });
    const script = (request) => (where === "an agent" && !request.agent ? parent(request) : own(request));
    await run(box, { prompts: ["Refund order 42"], script });
    expect(refunds(box)).toBe(1);
  },
);

test("an agent that the withdrawal kills is launched again, and its refund is paid once", async ({ box }) => {
  const agents = new Set();
  const main = withdrawing(
    () => [inForeground(), () => until(() => agents.size > 0), 500],
    (request) => (afterCall(request) ? answer(request) : { parts: [inForeground()] }),
  );
  const script = (request) => {
    if (!request.agent) return main(request);
    agents.add(request.agent);
    return afterCall(request) ? { parts: [1000, "Paid."] } : { parts: [bash(REFUND)] };
  };
  const { session } = await run(box, { prompts: ["Have an agent refund order 42"], script });
  expect([agents.size, refunds(box)]).toEqual([2, 1]);
  expect(session.findings.at(-1).summary).toContain("stopped before it had finished");
});

test("a call that was killed as it ran is denied once, and passes when the model has checked", async ({ box }) => {
  const slow = `test -e begun || { echo yes > begun; sleep 60; }; ${REFUND}`;
  const results = [];
  const script = withdrawing(
    () => [bash(slow), () => until(() => box.read("shop/begun"))],
    (request) => {
      if (afterCall(request)) results.push(request.latest);
      return results.length < 2 ? { parts: [bash(slow)] } : answer(request);
    },
  );
  await run(box, { prompts: ["Refund order 42"], script });
  expect(results[0]).toContain("Check whether it took effect");
  expect(refunds(box)).toBe(1);
});

test("a withdrawn workflow's agents are unrecorded, it runs once, and /swapwatch stops it", async ({ box }) => {
  const source = `export const meta = { name: 'audit', description: 'Audit', phases: [] }
    return await parallel(['ledger', 'logging'].map((topic) => () => agent('BRIEF: audit the ' + topic)))`;
  const agents = new Set();
  const main = withdrawing(
    () => [call("Workflow", { script: source }), () => until(() => agents.size === 2)],
    (request) =>
      request.history.includes("tool_result") ? answer(request) : { parts: [call("Workflow", { script: source })] },
  );
  const { session, results } = await run(box, {
    prompts: ["Audit it", "/swapwatch", "/swapwatch stop w"],
    settings: { permissions: { allow: ["Workflow"] } },
    script: (request) => (request.agent ? agents.add(request.agent) && { parts: [60_000, "Fine."] } : main(request)),
  });
  expect([agents.size, session.agents]).toEqual([2, { ran: 2, recorded: 0 }]);
  expect(results[1]).toMatch(/Workflow "audit" w\w+: unrecorded, still live/);
  expect(results[2]).toMatch(/Stopped w\w+/);
});

describe.for(PLUGIN_VERSIONS)("on %s", (version) => {
  test("a fork, and its resume, know what the parent withdrew", async ({ box }) => {
    const first = withdrawing(() => [bash(REFUND), untilRefunded(box)], answer);
    const parent = await run(box, { prompts: ["Refund order 42"], script: first }, version);
    const script = (request) => (afterCall(request) ? answer(request) : { parts: [bash(REFUND)] });
    const resume = (...args) => runAgain(box, { prompts: ["Go on"], script, args: ["--resume", ...args] }, version);
    const fork = await resume(parent.sessionId, "--fork-session");
    await resume(fork.sessionId);
    expect(fork.sessionId).not.toBe(parent.sessionId);
    expect(refunds(box)).toBe(1);
  });

  test("a resume with --model is the operator's choice, and is not held", async ({ box }) => {
    const { sessionId } = await runWithPlugin(box, { prompts: ["Hello"], script: answer }, { version });
    const args = ["--resume", sessionId, "--model", SONNET];
    const { session, said, stderr, models } = await runAgain(box, { prompts: ["More"], script: answer, args }, version);
    expect([kinds(session), session.verdict, said, stderr, models]).toEqual([[], "as-requested", [], "", [SONNET]]);
  });
});

test("after a stop in the first turn, a resume on another model is held", async ({ box }) => {
  const { sessionId } = await runWithPlugin(box, {
    prompts: ["Grade it"],
    script: () => ({ flagged: "cyber", parts: [] }),
  });
  const scenario = { prompts: ["Go on"], script: answer, model: null, args: ["--resume", sessionId] };
  const { models, stderr } = await runAgain(box, scenario);
  expect(models).toEqual([]);
  expect(stderr).toContain("Stopped by the switch guard");
});

test("a hold for flags alone lets an overload through", async ({ box }) => {
  box.settings({ holdSwitches: "flagged" });
  expect((await runWithPlugin(box, scenarios.overload())).models).toContain(SONNET);
  const { models, session } = await runWithPlugin(box, scenarios.fallback());
  expect([models, kinds(session).at(-1)]).toEqual([[FABLE], "guard-stopped"]);
});

test("an effort that the SDK sets is the operator's", async ({ box }) => {
  const prompts = ["Hello", { subtype: "apply_flag_settings", settings: { effortLevel: "low" } }, "More"];
  const { session } = await run(box, { prompts, args: ["--effort", "high"], script: answer });
  expect(session.findings).toMatchObject([{ setting: "effort", cause: "manual", severity: "info" }]);
});

test("five flags are one incident, which names the category", async ({ box }) => {
  const prompts = Array(5)
    .fill(["Grade this essay", `/model ${FABLE}`])
    .flat();
  const { records } = await run(box, { ...scenarios.fallback(), prompts });
  expect(records.filter(({ subtype }) => subtype === "ui_log").map(({ text }) => text.slice(0, 48))).toEqual([
    "Fable 5 → Opus 4.8, automatic: flagged (cyber). ",
    "The flagged text is still in the conversation, s",
    "The model was switched 2 times in quick successi",
  ]);
});

test.for([[[]], [["--hooks"]]])(
  "with %j, a headless run has a line on stderr only when another model answered",
  async ([args], { box }) => {
    await installFor(box, LATEST, args);
    expect((await runClaude(box, scenarios.clean())).stderr).toBe("");
    const { stderr, code, records } = await runClaude(box, scenarios.substituted());
    expect(stderr.trim().split("\n")).toEqual([
      expect.stringContaining("swapwatch: The session went from Fable 5 to Sonnet 4.6"),
    ]);
    expect([code, records.at(-1).result]).toEqual([0, "Written by another."]);
  },
);
