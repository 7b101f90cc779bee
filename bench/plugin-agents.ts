/** The plugin's CPU time for one more agent, early and late in a runaway session. A stand-in takes the client's place. */

import { setTimeout as sleep } from "node:timers/promises";
import { PluginClient } from "../test/support/plugin-client.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import { FABLE } from "../test/support/scenarios.ts";
import { inSandbox, millis } from "./measure.ts";

const TIMED = 30;
/** Longer than the plugin waits for a burst, so that no two agents share an evaluation for that reason. */
const GAP_MS = 350;

async function respond(client: PluginClient, index: number, agentId?: string): Promise<void> {
  async function* chunks() {}
  const core = () => Object.assign(chunks(), { result: { stopReason: "end_turn" } });
  for await (const _ of client.emit("turn.step", { turnId: agentId ?? "main", index, agentId, model: FABLE }, core));
}

async function runAgent(client: PluginClient, number: number): Promise<void> {
  const agentId = `a${number}`;
  const call = { tool: "Agent", tool_use_id: `toolu_${number}`, prompt: `Review part ${number}.` };
  await respond(client, number);
  await client.emit("tool.call", call, async () => {
    await client.emit("tool.check", call, async () => ({ decision: "allow" }));
    await client.emit("agent.spawn", call, async () => ({ agentId, model: FABLE }));
    await client.emit("turn.start", { agentId });
    await respond(client, 0, agentId);
    await client.emit("turn.complete", { agentId });
    return {};
  });
}

async function costAfter(box: Sandbox, count: number): Promise<number> {
  const client = new PluginClient(box, { session: crypto.randomUUID(), guards: ["repeats"] });
  for (let number = 0; number < count; number++) await runAgent(client, number);
  await client.tick();
  const before = process.cpuUsage();
  for (let number = count; number < count + TIMED; number++) {
    await runAgent(client, number);
    await sleep(GAP_MS);
    await client.tick();
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / TIMED;
}

export function benchPluginAgents(): Promise<string[]> {
  return inSandbox(async (box) => {
    // The first round only warms the code up.
    const [, late, early] = [await costAfter(box, 1000), await costAfter(box, 1000), await costAfter(box, 10)];
    return [`One more agent: ${millis(early)} after 10, ${millis(late)} after 1,000`];
  });
}
