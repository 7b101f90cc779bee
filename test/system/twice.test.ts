/** Work that would run twice with no fallback at all, in the real client after a plain install. */

import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { installFor, runClaude } from "../support/clients.ts";
import { bash, call } from "../support/messages-api.ts";
import { afterCall, answer, LATEST, runWithPlugin, warnings, withOutcome } from "../support/plugin-run.ts";
import { until } from "../support/sandbox.ts";
import { launch, REFUND, refunds } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const run = (box, scenario) => runWithPlugin(box, scenario, { flags: [] });
const once = (parts) => (request) => (afterCall(request) ? answer(request) : { parts: parts() });
const sessionOf = (box, pid) => JSON.parse(box.read(`.claude/sessions/${pid}.json`) || "{}").sessionId;

test.for([[[]], [["--hooks"]]])("with %j, a second client is told so", async ([args], { box }) => {
  await installFor(box, LATEST, args);
  let pid, second;
  const script = async (request) => {
    if (request.latest.includes("More")) {
      const resume = { prompts: ["Hi"], script: answer, args: ["--resume", sessionOf(box, pid)] };
      second = await runClaude(box, resume);
    }
    return answer(request);
  };
  await runClaude(box, { prompts: ["Hello", 600, "More"], script }, { onStart: (it) => (pid = it) });
  expect(second.stdout).toContain(`Another client (process ${pid}) has this session open too.`);
});

test.for([
  ["after a plain install", true, 1, []],
  ["with no install", false, 2, ["effect-repeated"]],
])("two clients on one session each want the refund, %s", async ([, installs, times, kinds], { box }) => {
  if (installs) await installFor(box, LATEST);
  let pid, second, isOpen;
  const refund = once(() => [bash(REFUND)]);
  const secondScript = (request) => {
    isOpen = true;
    if (request.latest.includes("Wait")) return { parts: [() => until(() => refunds(box) > 0), 1000, "Waited."] };
    return refund(request);
  };
  const script = async (request) => {
    if (request.latest.includes("Hello")) return answer(request);
    if (!request.latest.includes("Open")) return refund(request);
    second = runClaude(box, {
      prompts: ["Wait", "Refund"],
      script: secondScript,
      args: ["--resume", sessionOf(box, pid)],
    });
    return { parts: [() => until(() => isOpen), 600, "Opened."] };
  };
  const first = await runClaude(
    box,
    { prompts: ["Hello", 600, "Open", "Refund"], script },
    { onStart: (it) => (pid = it) },
  );
  await second;
  const { sessions } = await box.json(["scan", box.projects]);
  expect([refunds(box), warnings(sessions[0]).map(({ kind }) => kind)]).toEqual([times, kinds]);
  expect(first.stdout.includes("Another client")).toBe(installs);
});

describe.for([
  ["SIGKILL", []],
  ["SIGHUP", []],
  ["SIGKILL", ["--hooks"]],
])("after %s with %j", ([signal, args]) => {
  // The plugin writes what follows a call's start a moment later, so the two kills may leave different journals.
  test.for([0, 1000])("%i ms into a refund, a resume neither repeats it nor counts the push", async (ms, { box }) => {
    await installFor(box, LATEST, args);
    const slowRefund = `${REFUND}; sleep 10`;
    let sessionId;
    const kill = async (pid) => {
      await until(() => refunds(box) > 0 && box.read(`.claude/sessions/${pid}.json`));
      sessionId = sessionOf(box, pid);
      await until(async () => (await box.json(["scan", box.projects])).sessions[0].calls.ran > 0);
      await sleep(ms);
      process.kill(pid, signal);
    };
    await runClaude(
      box,
      { prompts: ["Refund"], script: once(() => [bash(slowRefund), bash("git push")]) },
      { onStart: kill },
    );
    const replies = [[bash(slowRefund)]];
    const script = ({ isSideRequest }) => ({ parts: (!isSideRequest && replies.shift()) || ["Checked."] });
    const resumed = await runClaude(box, { prompts: ["Go on"], script, args: ["--resume", sessionId] });
    const { session } = await withOutcome(box, resumed);
    expect([refunds(box), session.effects.outward]).toEqual([1, undefined]);
    expect(resumed.stdout).toContain("when the client was cut off");
  });
});

test("a block that a gateway sends twice runs once, and calls that share an id each run", async ({ box }) => {
  const numbered = (command) => ({ ...bash(command), id: "call_0" });
  const replies = [
    [numbered("echo a >> notes.log")],
    [numbered(REFUND), numbered(REFUND)],
    [numbered("echo b >> notes.log")],
  ];
  const { session } = await run(box, { prompts: ["Refund"], script: () => ({ parts: replies.shift() ?? ["Done."] }) });
  expect([refunds(box), box.read("shop/notes.log"), session.calls.ran]).toEqual([1, "a\nb\n", 3]);
});

test("one creating call twice in a response runs once", async ({ box }) => {
  const create = () => bash(`gh issue create --title Refund; ${REFUND}`);
  await run(box, { prompts: ["File it"], script: once(() => [create(), create()]) });
  expect(refunds(box)).toBe(1);
});

test("an agent that still runs is not launched again after a compaction", async ({ box }) => {
  const agents = new Set();
  let isOver = false;
  const script = (request) => {
    if (request.agent) return agents.add(request.agent) && { parts: [() => until(() => isOver), "Fine."] };
    isOver ||= request.latest.includes("swapwatch: ");
    return /Review it|Review again/.test(request.latest) &&
      !afterCall(request) &&
      !/summar/i.test(request.latest.slice(-3000))
      ? { parts: [launch("ledger")] }
      : answer(request);
  };
  await run(box, { prompts: ["Review it", "/compact", "Review again"], script });
  expect([agents.size, isOver]).toEqual([1, true]);
});

test("a workflow's resume does not repeat the refund of a finished step", async ({ box }) => {
  const source = (plan) => `export const meta = { name: 'ship', description: 'Ship', phases: [] }
    await agent('BRIEF: ${plan}')
    await agent('BRIEF: pay the refund')`;
  const script = (request) => {
    if (request.agent)
      return request.opening.includes("pay the") ? once(() => [bash(REFUND)])(request) : answer(request);
    if (afterCall(request) || !/Ship it|Once more/.test(request.latest)) return answer(request);
    const [resumeFromRunId] = /wf_[\w-]+/.exec(request.history) ?? [];
    return {
      parts: [call("Workflow", { script: source(resumeFromRunId ? "plan with care" : "plan"), resumeFromRunId })],
    };
  };
  const settings = { permissions: { allow: ["Workflow", "Bash"] } };
  const { session } = await run(box, { prompts: ["Ship it", 3000, "Once more", 3000], script, settings });
  expect([session.agents.ran, refunds(box)]).toEqual([4, 1]);
});
