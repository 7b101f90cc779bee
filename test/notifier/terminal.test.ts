import { expect } from "vitest";
import { until } from "../support/sandbox.ts";
import { FABLE, SONNET } from "../support/scenarios.ts";
import { test } from "../support/test.ts";
import { Transcript } from "../support/transcript.ts";

test("five overloads are told once in full, and then counted", async ({ box }) => {
  const daemon = await box.startDaemon();
  const alerts = await daemon.listen();
  const session = new Transcript().turn();
  const overload = { originalModel: FABLE, fallbackModel: SONNET, trigger: "overloaded" };
  for (let times = 1; times <= 5; times++) {
    session.prompt().system("model_fallback", overload).reply(SONNET).turn();
    box.append(session.path, session.text);
    session.rows.length = 0;
    await until(() => alerts.filter(({ finding }) => finding.cause === "restored").length === times);
  }
  await until(() => daemon.stdout.includes("Again, 5 times so far: Fable 5 → Sonnet 4.6"));
  const lines = daemon.stdout.trim().split("\n");
  expect(lines.filter((line) => line.includes("in quick succession"))).toHaveLength(1);
  expect(lines.length).toBeLessThanOrEqual(9);
});
