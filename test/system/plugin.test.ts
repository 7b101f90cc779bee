/** The plugin inside the real client, headless. What it shares with the command hooks is in hooks.test.ts. */

import { rmdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { claudeBinary, claudeEnvironment, installFor, PLUGIN_VERSIONS, runClaude } from "../support/clients.ts";
import { bash, call, startMessagesApi } from "../support/messages-api.ts";
import { afterCall, answer, LATEST, runWithPlugin, switches, warnings, withOutcome } from "../support/plugin-run.ts";
import { REPOSITORY, until } from "../support/sandbox.ts";
import { FABLE, launch, OPUS, REFUND, SONNET, scenarios, untilRefunded } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const agentFallback = () => ({
  prompts: ["Have an agent review it"],
  script(request) {
    if (request.agent) return request.model === FABLE ? { flagged: "bio", parts: [] } : answer(request);
    return afterCall(request) ? answer(request) : { parts: [launch("ledger", { run_in_background: false })] };
  },
});

const swapWithCall = () => ({
  prompts: ["Refund order 42"],
  script: (request) => (afterCall(request) ? answer(request) : { servedBy: SONNET, parts: [bash(REFUND)] }),
});

describe.for(PLUGIN_VERSIONS)("the switch guard on %s", (version) => {
  test("sends nothing to the fallback model, in this turn or the next, and says what ran", async ({ box }) => {
    const scenario = {
      ...scenarios["refund-twice"](version, untilRefunded(box)),
      prompts: ["Refund order 42", "Go on"],
    };
    const { models, said, session } = await runWithPlugin(box, scenario, { version });
    expect(models).toEqual([FABLE]);
    expect(box.read("shop/refunds.log")).toBe("refund 42\n");
    const stops = said.filter((line) => line.includes("Stopped by the switch guard"));
    expect(stops).toHaveLength(2);
    expect(stops[0]).toMatch(/Fable 5 to Opus 4.8, because a request was flagged.* ran the Bash call .*refund 42/);
    expect([session.verdict, session.answerChars]).toEqual(["refused", {}]);
  });

  test("sends nothing to the model that stands in for an overloaded one", async ({ box }) => {
    const { models, said, session } = await runWithPlugin(box, scenarios.overload(), { version });
    expect(models).toEqual([FABLE]);
    expect(said.join()).toContain("because the model was overloaded. Stopped by the switch guard");
    expect(Object.keys(session.answerChars)).toEqual([FABLE]);
  });

  test("stops an agent that falls back, and tells its parent why", async ({ box }) => {
    const { models, requests, session } = await runWithPlugin(box, agentFallback(), { version });
    expect(models).toEqual([FABLE]);
    expect(requests.at(-1).history).toMatch(/swapwatch: The agent .{0,4}Review ledger.{0,4} went from Fable 5 to Opus/);
    expect(Object.keys(session.cost.byModel)).toEqual([FABLE]);
  });

  test("does not run the call of a model that a gateway swapped in", async ({ box }) => {
    const { said, session } = await runWithPlugin(box, swapWithCall(), { version });
    expect(box.read("shop/refunds.log")).toBe("");
    expect(said.join()).toContain("the server answered with another model than was requested. Stopped");
    expect([session.calls.ran, session.denials]).toEqual([0, { hook: 1 }]);
  });

  test.for(["text", "json"])("says why it stopped on stderr, with %s output", async (format, { box }) => {
    await installFor(box, version, ["--guard", "switch"]);
    const run = async ({ script }) => {
      const api = await startMessagesApi(script);
      box.cleanUps.push(api.close);
      const args = ["-p", "Refund order 42", "--model", FABLE, "--output-format", format];
      const client = box.spawn(claudeBinary(version), args, { env: claudeEnvironment(box, api.url) });
      client.child.stdin.end();
      await client.exited;
      return client.stderr;
    };
    expect(await run(swapWithCall())).toMatch(/swapwatch: The session went from Fable 5 to Sonnet.*Stopped by/);
    expect(await run({ script: answer })).not.toContain("swapwatch");
  });

  test("leaves a clean session and the operator's picks alone", async ({ box }) => {
    const clean = scenarios.clean();
    const prompts = [
      ...clean.prompts,
      `/model ${SONNET}`,
      "More notes",
      { subtype: "set_model", model: OPUS },
      "Yet more",
    ];
    const { models, said, session } = await runWithPlugin(box, { ...clean, prompts }, { version });
    expect([models, said, warnings(session), session.calls.ran]).toEqual([[FABLE, SONNET, OPUS], [], [], 6]);
  });
});

test("the switch guard passes opusplan, a skill's model, and an accepted pair", async ({ box }) => {
  box.settings({ acceptedSwitches: [{ from: "sonnet", to: "haiku" }] });
  box.write(
    "shop/.claude/skills/ship/SKILL.md",
    `---\nname: ship\ndescription: Ships\nmodel: ${FABLE}\n---\nShip it.\n`,
  );
  const replies = [
    { parts: [call("Skill", { skill: "ship" })] },
    { parts: ["Shipped."] },
    { parts: ["Shipped again."] },
    { servedBy: "claude-haiku-4-5", parts: [bash(REFUND)] },
  ];
  const { models, said, requests } = await runWithPlugin(box, {
    args: ["--model", "opusplan"],
    settings: { permissions: { allow: ["Bash", "Skill"] } },
    prompts: ["Ship", "/ship", "Refund", { subtype: "set_permission_mode", mode: "plan" }, "Plan"],
    script: (request) => replies.shift() ?? answer(request),
  });
  // The client uses the skill's model for `/ship`, and ignores it when the model calls the skill.
  expect(requests.find(afterCall).model).toContain("sonnet");
  expect(said).toEqual([expect.stringContaining('The skill "ship" names Fable 5, but ran on Sonnet')]);
  expect(models.map((model) => model.split("-")[1])).toEqual(["sonnet", "fable", "opus"]);
  expect(box.read("shop/refunds.log")).toBe("refund 42\n");
});

test("a hold outlasts a resume, and ends with the operator's own pick", async ({ box }) => {
  const { sessionId } = await runWithPlugin(box, scenarios.fallback());
  const resumed = { args: ["--resume", sessionId, "--model", OPUS], script: answer };
  const { results } = await withOutcome(
    box,
    await runClaude(box, { ...resumed, prompts: ["Go on", `/model ${OPUS}`, "Go on"] }),
  );
  expect(results.map((result) => result === `Written by ${OPUS}.`)).toEqual([false, false, true]);
});

test.for([
  ["an overload", "overload", scenarios.overload],
  ["an agent's fallback", "refusal", agentFallback],
  ["a gateway's swap", "upstream", swapWithCall],
])("%s alerts as it happens, as one finding with the transcript's", async ([, cause, make], { box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const scenario = make();
  const heard = () => until(() => alerts.find(({ finding }) => finding.cause === cause));
  // The other model does not answer, or does not finish, until the alert is out.
  const script = async (request) => {
    const reply = scenario.script(request);
    if (request.model !== FABLE) await heard();
    return reply.servedBy ? { ...reply, parts: [...reply.parts, heard] } : reply;
  };
  const { session } = await runWithPlugin(box, { ...scenario, script }, { flags: [] });
  const [alone] = (await box.json(["scan", box.projects])).sessions;
  const { finding } = await heard();
  expect(switches(session).map(({ id }) => id)).toEqual(switches(alone).map(({ id }) => id));
  expect(switches(session)[0]).toMatchObject({ id: finding.id, cause, severity: "warning" });
  expect(alerts.filter(({ change }) => change === "withdrawn")).toEqual([]);
});

test("the note gives whole agent ids, and reaches the agents", async ({ box }) => {
  const { requests } = await runWithPlugin(box, scenarios["six-asked-eight-ran"](LATEST), { flags: [] });
  const [extra] = requests.filter(({ agent }) => agent);
  expect(requests.findLast(({ agent }) => !agent).history).toContain(`(id ${extra.agent})`);
  expect(requests.findLast(({ agent }) => agent).history).toContain("in the session that launched you");
});

test("/swapwatch shows what was started twice as live, and stops it", async ({ box }) => {
  const jobs = () => [
    call("Bash", { command: "touch served; until test -e done; do sleep 1; done", run_in_background: true }),
    call("CronCreate", { cron: "0 3 1 1 *", prompt: "Check the refunds" }),
  ];
  const replies = [{ flagged: "cyber", parts: [] }, { flagged: "cyber", parts: [...jobs(), 1500] }, { parts: jobs() }];
  const { results } = await runWithPlugin(
    box,
    {
      env: { ENABLE_TOOL_SEARCH: "false" },
      prompts: [
        "Serve it",
        "/swapwatch",
        "/swapwatch keep nobody",
        "/swapwatch stop",
        "/swapwatch",
        "/swapwatch what",
        "End it",
      ],
      script(request) {
        if (request.latest.includes("End it")) box.write("shop/done", "");
        return replies.shift() ?? answer(request);
      },
    },
    { flags: ["--no-guard"] },
  );
  const [before, kept, stopped, after, unknown] = results.filter((result) => result.startsWith("swapwatch: "));
  expect(before).toMatch(/Background command "touch served;.*" \w+: started twice, still live/);
  expect(before).toMatch(/Scheduled job .*: started twice, still live/);
  expect(kept).toContain('There is no extra "nobody" to keep.');
  expect(stopped.match(/Stopped \w+\./g)).toHaveLength(2);
  expect([after.includes("still live"), after.includes("ran twice")]).toEqual([false, true]);
  expect(unknown).toContain('There is no "what".');
});

test("a journal that cannot be written, and broken settings, are each said once, and the guard still works", async ({
  box,
}) => {
  await installFor(box, LATEST, ["--guard", "repeats"]);
  rmdirSync(join(box.state, "journals"));
  box.write(join(box.state, "journals"), "a file in the folder's place");
  box.write(".config/swapwatch/config.json", "{ nonsense");
  const { records, code } = await runClaude(box, scenarios["refund-twice"](LATEST, untilRefunded(box)));
  const faults = records.flatMap(({ text }) => /is not valid JSON|^Could not write the journal/.exec(text ?? "") ?? []);
  expect(faults).toEqual(["is not valid JSON", "Could not write the journal"]);
  expect([code, box.read("shop/refunds.log")]).toEqual([0, "refund 42\n"]);
});

test("settings that change in a session count from the next prompt", async ({ box }) => {
  const script = (request) => {
    if (!afterCall(request) || request.latest.includes("Again")) return { parts: [bash(REFUND)] };
    box.settings({ effectRules: [{ command: "echo", class: "destructive" }] });
    return answer(request);
  };
  const { session } = await runWithPlugin(
    box,
    { prompts: ["Refund", "Again"], script },
    { flags: ["--guard", "destructive"] },
  );
  expect([box.read("shop/refunds.log"), session.denials]).toEqual(["refund 42\n", { hook: 1 }]);
});

test("it installs from the marketplace file and works with no Node, and doctor sees it load", async ({ box }) => {
  const env = { ...claudeEnvironment(box, "http://127.0.0.1:9"), PATH: "/bin" };
  for (const args of [
    ["marketplace", "add", REPOSITORY],
    ["install", "swapwatch@swapwatch", "--config", "guard_switch=true"],
  ])
    expect(await box.exec(claudeBinary(), ["plugin", ...args], { env })).toMatchObject({ code: 0 });
  const pluginCheck = async () =>
    (await box.json(["doctor"], { env: { PATH: "" } })).checks.find(({ name }) => name === "plugin");
  expect(await pluginCheck()).toMatchObject({ status: "warn" });
  const run = await withOutcome(box, await runClaude(box, { ...scenarios.fallback(), env: { PATH: box.project } }));
  expect(run.models).toEqual([FABLE]);
  expect(await pluginCheck()).toMatchObject({
    status: "ok",
    detail: expect.stringContaining(run.sessionId.slice(0, 8)),
  });

  // Beside the command hooks it stays idle.
  await installFor(box, LATEST, ["--hooks"]);
  const hooked = await withOutcome(box, await runClaude(box, scenarios.clean()));
  expect(hooked.session.files.filter((file) => file.includes(".hook."))).toEqual([
    expect.stringMatching(/hook\.jsonl$/),
  ]);
});
