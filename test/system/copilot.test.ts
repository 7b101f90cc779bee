import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { runCopilot } from "../support/copilot.ts";
import { call, startMessagesApi } from "../support/messages-api.ts";
import { until } from "../support/sandbox.ts";
import { OPUS } from "../support/scenarios.ts";
import { test } from "../support/test.ts";

const [SONNET, HAIKU] = ["claude-sonnet-4-6", "claude-haiku-4-5"];

test("the real Copilot CLI: a push, an agent and a resume on another model, live and in scan", async ({ box }) => {
  const prepare =
    "git init -q --bare ../origin; git init -q; git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty";
  execFileSync("sh", ["-c", prepare], { cwd: box.project, env: box.env });
  const steps = [
    call("bash", { command: "git push ../origin HEAD:main", description: "Push" }),
    call("task", {
      name: "review",
      agent_type: "general-purpose",
      description: "Review tables",
      prompt: "Review a.ts",
      model: HAIKU,
    }),
  ];
  const api = await startMessagesApi(({ model }) => ({ parts: [(model === OPUS && steps.shift()) || "Done."] }));
  box.cleanUps.push(api.close);
  const daemon = await box.startDaemon();
  const alerts = await daemon.listen();

  expect((await runCopilot(box, api.url, OPUS, ["-p", "Push it"])).code).toBe(0);
  expect((await runCopilot(box, api.url, OPUS, ["--continue", "--model", SONNET, "-p", "Go on"])).code).toBe(0);

  const change = { kind: "model-switch", from: OPUS, to: SONNET, cause: "manual" };
  const { sessions, coverage } = await box.json(["scan", join(box.home, ".copilot/session-state")]);
  expect(coverage).toMatchObject({ complete: true, problems: [] });
  expect(sessions).toMatchObject([
    { client: "copilot", effects: { outward: 1 }, agents: { ran: 1 }, findings: [change], verdict: "unverified" },
  ]);
  expect(await until(() => alerts[0])).toMatchObject({ finding: change });
  await until(async () => JSON.stringify((await box.json(["sessions"])).sessions) === JSON.stringify(sessions));
  expect((await box.run(["show", "last"])).stdout).toMatch(/Review tables.*Haiku 4.5/);
  expect((await box.json(["status"])).unknownRecords).toEqual([]);
});
