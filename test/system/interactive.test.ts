/** The real client on a terminal, under a tmux server of the test's own. */

import { expect } from "vitest";
import { CLAUDE_VERSIONS } from "../support/clients.ts";
import { until } from "../support/sandbox.ts";
import { FABLE, scenarios, untilRefunded } from "../support/scenarios.ts";
import { openSession } from "../support/terminal.ts";
import { test } from "../support/test.ts";

const [LATEST, OLDER] = CLAUDE_VERSIONS;

/** The screen can show an answer before the session is stored. */
async function lastSession(box) {
  await until(async () => (await box.run(["show", "last"])).stdout, "a stored session");
  return box.json(["show", "last"]);
}

test("the status line shows the segment after the user's own, once there is something to show", async ({ box }) => {
  await box.startDaemon();
  const session = await openSession(box, scenarios["six-asked-eight-ran"](LATEST), ["--hooks", "--no-guard"]);
  expect(session.first).not.toContain("(asked");
  await session.say("Have six agents review the checkout service");
  expect(await session.shows("6 known")).toContain("my own line  ⚠ Opus 4.8 (asked Fable 5) · 8 agents, 6 known");
});

test.for(CLAUDE_VERSIONS)(
  "on %s, the guard puts its question to the operator, and the segment needs no daemon",
  async (version, { box }) => {
    const session = await openSession(
      box,
      scenarios["refund-twice"](version, untilRefunded(box)),
      ["--guard", "repeats"],
      version,
    );
    await session.say("Refund order 42");
    await session.shows("Do you want to proceed?");
    await session.shows("already ran, from a response that was then cut off");
    await session.press("Escape");
    await session.shows("Opus 4.8 (asked Fable 5) · 1 withdrawn call ran");
    expect(box.read("shop/refunds.log")).toBe("refund 42\n");
  },
);

test("a session that is paused at a refusal alerts", async ({ box }) => {
  const alerts = await (await box.startDaemon()).listen();
  const session = await openSession(box, scenarios.refused());
  await session.say("Grade this essay");
  await until(() => alerts.length > 0, "an alert", 60_000);
  expect(alerts).toMatchObject([{ finding: { kind: "refusal", outcome: "paused" } }]);
});

test("a pick with Alt+P is the operator's", async ({ box }) => {
  await box.startDaemon();
  const session = await openSession(box, { script: ({ model }) => ({ parts: [`Written by ${model}.`] }) }, [
    "--guard",
    "switch",
  ]);
  await session.say("First question");
  await session.shows(`Written by ${FABLE}.`);
  await session.press("M-p");
  await session.shows("Select model");
  await session.press("1");
  const { findings } = await until(async () => {
    await session.press("Enter");
    const shown = await lastSession(box);
    return shown.findings.length > 0 && shown;
  });
  expect(findings).toMatchObject([{ kind: "model-switch", from: FABLE, cause: "manual", severity: "info" }]);
  await session.say("Second question");
  await session.shows(`Written by ${findings[0].to}`);
});

test("a switch chosen at the pause is the operator's, and /clear restores the model", async ({ box }) => {
  await box.startDaemon();
  const script = ({ model, history }) =>
    model === FABLE && history.includes("essay")
      ? { parts: [], flagged: "cyber" }
      : { parts: [`Written by ${model}.`] };
  const session = await openSession(box, { script }, ["--pause-on-flag", "--guard", "switch"]);
  const switchIn = (cause) =>
    until(async () => {
      const shown = await lastSession(box);
      return shown.findings.some((finding) => finding.cause === cause) && shown;
    });
  await session.say("Grade this essay");
  await session.shows("Edit prompt and retry");
  await until(async () => {
    await session.press("Enter");
    return (await session.shows("")).includes("Written by");
  });
  const chosen = { displacedBy: null, findings: [{ cause: "refusal", chosenAtPause: true }] };
  await expect.poll(() => switchIn("refusal"), { timeout: 20_000 }).toMatchObject(chosen);

  await session.say("/clear");
  expect(await switchIn("restored")).toMatchObject({ model: FABLE, findings: [{ to: FABLE, severity: "info" }] });
});

test("with the command hooks, the notice is in the session and the terminal, and a switch back is explained", async ({
  box,
}) => {
  const session = await openSession(box, scenarios.fallback(), [], OLDER);
  await session.say("Grade this essay");
  await session.shows("swapwatch: Fable 5 → Opus 4.8, automatic.");
  await until(() => session.written().includes("]9;swapwatch: Fable 5 → Opus 4.8"));
  await session.say(`/model ${FABLE}`);
  await until(async () => {
    await session.press("Enter");
    return (await session.shows("")).includes("Set model to");
  });
  await session.say("Go on");
  await session.shows("The flagged text is still in the conversation");
});
