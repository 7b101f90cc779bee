import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { saveRollout } from "../support/codex-log.ts";
import { LUNA, SOL } from "../support/responses-api.ts";
import { Rollout } from "../support/rollout.ts";
import { test } from "../support/test.ts";

const onTier = (rollout, service_tier) =>
  rollout.event("thread_settings_applied", { thread_settings: { service_tier } });

async function warningsOf(box, { tier = "default", given, agentTier = tier, role }: Record<string, string>) {
  const main = onTier(new Rollout(), tier).turn(SOL);
  const agent = Rollout.agentOf(main, 1, { agent_role: role });
  main.call("spawn_agent", { message: "Read the docs", service_tier: given }, { output: `{"agent_id":"${agent.id}"}` });
  for (const rollout of [main, onTier(agent, agentTier).turn(SOL)]) saveRollout(box, rollout.answer());
  const { sessions } = await box.json(["scan", join(box.home, ".codex/sessions")]);
  expect((await box.json(["sessions"])).sessions).toEqual(sessions);
  return sessions[0].findings.filter(({ severity }) => severity !== "info");
}

test.for([
  [{ given: "priority", agentTier: "priority" }, 1],
  [{ agentTier: "priority" }, 1],
  [{ tier: "priority" }, 0],
  [{ tier: "priority", given: "default", agentTier: "default" }, 0],
  [{ role: "scout", agentTier: "priority" }, 0],
])("an agent launched with %j gives %i warnings about its speed", async ([launch, count], { box }) => {
  expect(await warningsOf(box, launch)).toMatchObject(Array(count).fill({ setting: "speed", to: "fast" }));
});

test.for([
  ["before the launch", `name = "scout"\nmodel = "${LUNA}"`, "2026-01-01", 1],
  ["with no name", `\ufeffmodel = '${LUNA}'\r\n`, "2026-01-01", 1],
  ["for the model that ran", `model = "${SOL}"`, "2026-01-01", 0],
  ["after the launch", `model = "${LUNA}"`, "2026-10-01", 0],
  ["and broken", "model = ", "2026-01-01", 0],
])("a role that was saved %s", async ([, source, savedAt, count], { box }) => {
  utimesSync(box.write(".codex/agents/scout.toml", source), new Date(savedAt), new Date(savedAt));
  const expected = { kind: "agent-model", model: SOL, defined: LUNA, price: "costlier" };
  expect(await warningsOf(box, { role: "scout" })).toMatchObject(Array(count).fill(expected));
});
