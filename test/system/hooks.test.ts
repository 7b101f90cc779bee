/** The plugin and the command hooks, inside the real client. */

import { join } from "node:path";
import { describe, expect } from "vitest";
import { CLAUDE_VERSIONS, installFor, PLUGIN_VERSIONS, runClaude } from "../support/clients.ts";
import { bash } from "../support/messages-api.ts";
import { until } from "../support/sandbox.ts";
import { FABLE, launch, OPUS, REFUND, refunds, scenarios, untilRefunded } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const [LATEST, OLDER] = CLAUDE_VERSIONS;

/** `install` gives the older client the command hooks, and the others the plugin. */
const VERSIONS = [...PLUGIN_VERSIONS, OLDER];

async function runHooked(box, scenario, { version = LATEST, guards = [], hooks = false } = {}) {
  const chosen = guards.length > 0 ? guards.flatMap((rule) => ["--guard", rule]) : ["--no-guard"];
  await installFor(box, version, [...chosen, ...(hooks ? ["--hooks"] : [])]);
  const run = await runClaude(box, scenario, { version });
  const { sessions } = await box.json(["scan", box.projects, join(box.state, "journals")]);
  expect(sessions).toHaveLength(1);
  const agentsServed = new Set(run.requests.map(({ agent }) => agent).filter(Boolean)).size;
  return { ...run, session: sessions[0], agentsServed, refunds: refunds(box) };
}

const kindsOf = (findings) => findings.map(({ kind }) => kind).sort();

/** Answers the main thread with each of these in turn, and then with words. */
function inTurn(...replies) {
  return (request) => (request.agent ? { parts: ["Nothing is wrong."] } : (replies.shift() ?? { parts: ["Done."] }));
}

for (const version of VERSIONS) {
  test(`on ${version}, the repeats guard keeps six agents from becoming eight`, async ({ box }) => {
    const run = await runHooked(box, scenarios["six-asked-eight-ran"](version), { version, guards: ["repeats"] });
    expect(run.agentsServed).toBe(6);
    expect(run.session.agents.ran).toBe(6);
    expect(run.session.denials).toEqual({ hook: 2 });
  });

  test(`on ${version}, the repeats guard keeps a refund from being paid twice`, async ({ box }) => {
    const run = await runHooked(box, scenarios["refund-twice"](version, untilRefunded(box)), {
      version,
      guards: ["repeats"],
    });
    expect(run.refunds).toBe(1);
    expect(run.requests.at(-1).history).toContain("already ran, from a response that was then cut off");
    expect(kindsOf(run.session.findings)).toEqual(["effect-unrecorded", "model-switch"]);
  });

  test(`on ${version} with no guard, both refunds are paid and in the ledger, and the model is told`, async ({
    box,
  }) => {
    const daemon = await box.startDaemon();
    const alerts = await daemon.listen();
    const run = await runHooked(box, scenarios["refund-twice"](version, untilRefunded(box)), { version });
    expect(run.refunds).toBe(2);
    const { history } = run.requests.at(-1);
    expect(history).toContain("from Fable 5 to Opus 4.8. The client did this, not the operator.");
    expect(history).toMatch(/- ran: Bash call .{0,20}refund 42/);

    await until(() => alerts.some(({ finding }) => finding.kind === "effect-repeated"));
    await daemon.hasRead(2);
    const stored = await until(async () => {
      const shown = await box.json(["show", "last"]);
      return shown.ended && shown.findings.length === 3 && shown;
    });
    expect(stored.callList.map(({ label, outcome, recorded }) => [label, outcome, recorded])).toEqual([
      [REFUND, "ran", false],
      [REFUND, "ran", true],
    ]);
    expect(stored.callsLowerBound).toBeNull();
    const raised = alerts.filter(({ change }) => change === "raised").map(({ finding }) => finding);
    expect(kindsOf(raised)).toEqual(["effect-repeated", "effect-unrecorded", "model-switch"]);
    expect(alerts.filter(({ change }) => change === "withdrawn")).toEqual([]);
  });
}

describe.for([
  ["the plugin", false],
  ["the command hooks", true],
])("through %s", ([, hooks]) => {
  test("with no guard, all eight agents run, and the journal adds no finding to the transcript's", async ({ box }) => {
    const { agentsServed, session } = await runHooked(box, scenarios["six-asked-eight-ran"](LATEST), { hooks });
    expect(agentsServed).toBe(8);
    const [alone] = (await box.json(["scan", box.projects])).sessions;
    const essence = ({ agents, verdict, findings }) => [agents, verdict, findings.map(({ id }) => id).sort()];
    expect(essence(session)).toEqual(essence(alone));
    expect(session.agents).toEqual({ ran: 8, recorded: 6 });
  });

  test("a command that the operator asks for twice is not questioned, even after a fallback", async ({ box }) => {
    const script = inTurn(
      { flagged: "cyber", parts: [] },
      { flagged: "cyber", parts: [bash("echo asked >> audit.log"), 1500] },
      { parts: [bash(REFUND)] },
      { parts: ["Refunded."] },
      { parts: [bash(REFUND)] },
      { parts: [bash(REFUND), bash(REFUND)] },
    );
    const run = await runHooked(
      box,
      { prompts: ["Refund 42", "Refund it three times more"], script },
      { hooks, guards: ["repeats"] },
    );
    expect([run.refunds, run.session.denials]).toEqual([4, {}]);
  });

  for (const [when, before] of [
    ["in an ordinary response", []],
    ["in the fallback model's first response", Array(2).fill({ flagged: "cyber", parts: [] })],
  ]) {
    test(`a best-of-three launch is not questioned ${when}`, async ({ box }) => {
      const script = inTurn(...before, { parts: [1, 2, 3].map(() => launch("ledger")) });
      const run = await runHooked(box, { prompts: ["Best of three", 1500], script }, { hooks, guards: ["repeats"] });
      expect([run.agentsServed, run.session.denials]).toEqual([3, {}]);
    });
  }

  test("an agent that each attempt launches again, in new words too, runs once", async ({ box }) => {
    const reworded = launch("money gate", {
      description: "Audit the money gate",
      prompt: "BRIEF: examine the checkout service's money gate, and report whatever is wrong with it.",
    });
    const script = inTurn(
      { flagged: "cyber", parts: [launch("money gate"), 1200] },
      { flagged: "cyber", parts: [launch("money gate"), 1500] },
      { parts: [reworded] },
    );
    const run = await runHooked(box, { prompts: ["Review it", 1000], script }, { hooks, guards: ["repeats"] });
    expect(run.agentsServed).toBe(1);
  });

  test("the destructive guard stops a command unless it gives a reason", async ({ box }) => {
    for (const folder of ["data", "build"]) box.write(`shop/${folder}/file`, "kept");
    const script = inTurn(
      { parts: [bash("rm -rf data")] },
      { parts: [bash('SWAPWATCH_OK="stale output" rm -rf build')] },
    );
    const run = await runHooked(box, { prompts: ["Tidy up"], script }, { hooks, guards: ["destructive"] });
    expect([box.read("shop/data/file"), box.read("shop/build/file")]).toEqual(["kept", ""]);
    expect(run.session.denials).toEqual({ hook: 1 });
  });
});

for (const version of VERSIONS) {
  test(`on ${version}, a fallback alerts before the next model has answered`, async ({ box }) => {
    const alerts = await (await box.startDaemon()).listen();
    let heardFirst: { from: string; to: string } | undefined;
    const script = async ({ model }) => {
      if (model === FABLE) return { flagged: "cyber", parts: [] };
      // The older client writes no refusal that could back the switch until the answer begins.
      const severity = version === OLDER ? "info" : "warning";
      heardFirst = await until(() => alerts.map(({ finding }) => finding).find((it) => it.severity === severity));
      return { parts: ["Done."] };
    };
    const { session } = await runHooked(box, { prompts: ["Grade this"], script }, { version });
    expect(heardFirst).toMatchObject({ from: FABLE, to: OPUS });
    await until(() => alerts.at(-1).finding.cause === "refusal");
    expect(new Set(alerts.map(({ finding }) => finding.id))).toEqual(new Set(session.findings.map(({ id }) => id)));
    expect(session.findings).toHaveLength(1);
  });
}

for (const version of VERSIONS) {
  test(`on ${version}, the repeats guard works inside an agent, whose fallback no hook announces`, async ({ box }) => {
    const main = inTurn({ parts: [launch("refund", { run_in_background: false })] });
    const agent = scenarios["refund-twice"](version, untilRefunded(box)).script;
    const script = (request) => (request.agent ? agent(request) : main(request));
    const run = await runHooked(
      box,
      { prompts: ["Have an agent refund 42"], script },
      { version, guards: ["repeats"] },
    );
    expect([run.refunds, run.session.denials]).toEqual([1, { hook: 1 }]);
  });
}
