/** Switches that the client reports to a hook as `auto`, and that the operator made. */

import { join } from "node:path";
import { expect } from "vitest";
import { HookedSession } from "../../support/hooks.ts";
import { FABLE, OPUS } from "../../support/scenarios.ts";
import { test } from "../../support/test.ts";

const findingsIn = async (box) =>
  (await box.json(["scan", box.projects, join(box.state, "journals")])).sessions[0].findings;

const setSwitching = (box, folder, switchModelsOnFlag) =>
  box.write(join(folder, "settings.json"), JSON.stringify({ switchModelsOnFlag }));

async function fallBack(box, before?) {
  const session = new HookedSession(box);
  session.record((it) => it.turn(FABLE).prompt().retry());
  await before?.(session);
  await session.switchModel();
  session.record((it) => it.fallback().reply(OPUS));
  return session;
}

test.for([
  ["its notification", (session) => session.fire("Notification", { message: "Session paused" })],
  ["the setting", ({ box }) => setSwitching(box, join(box.projects, ".."), false)],
])("a switch at a pause is the operator's, going by %s", async ([, pause], { box }) => {
  const session = await fallBack(box, pause);
  expect((await session.prompt()).additionalContext).toBe(
    "swapwatch: The session paused, and the operator chose to change the model, from Fable 5 to Opus 4.8.",
  );
  const summary = "Fable 5 → Opus 4.8, chosen by the operator at the pause: flagged (cyber).";
  expect(await findingsIn(box)).toMatchObject([{ cause: "refusal", chosenAtPause: true, summary }]);
});

test("a project that turns the pause off makes the switch automatic", async ({ box }) => {
  setSwitching(box, join(box.projects, ".."), false);
  setSwitching(box, join(box.project, ".claude"), true);
  await fallBack(box);
  expect(await findingsIn(box)).toMatchObject([{ summary: expect.stringContaining("automatic") }]);
});

test("/rewind restores the model at once, and stays one finding", async ({ box }) => {
  const session = await fallBack(box);
  await session.switchModel(OPUS, FABLE);
  const before = await findingsIn(box);
  expect(before).toMatchObject([{ cause: "refusal" }, { cause: "restored", severity: "info" }]);
  expect((await session.prompt()).additionalContext).not.toContain("to Fable 5");
  session.record((it) => it.turn(FABLE));
  expect(await findingsIn(box)).toMatchObject(before.map(({ id, cause }) => ({ id, cause })));
});

test("/clear restores the model in the session that it starts", async ({ box }) => {
  const session = new HookedSession(box);
  await session.switchModel(OPUS, FABLE);
  await session.fire("SessionStart", { source: "clear" });
  session.record((it) => it.turn(FABLE));
  expect(await findingsIn(box)).toMatchObject([{ from: OPUS, to: FABLE, cause: "restored", severity: "info" }]);
});
