/** The real Copilot CLI against a scripted API, and made-up events in its format. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { installPackage } from "./clients.ts";
import { toLines } from "./sandbox.ts";

const VERSION = "1.0.102";

export function runCopilot(box, url, model, args) {
  const name = `@github/copilot-${process.platform}-${process.arch}`;
  const env = {
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_TYPE: "anthropic",
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_API_KEY: "a-made-up-key",
    COPILOT_MODEL: model,
  };
  return box.exec(join(installPackage(name, VERSION), name, "copilot"), ["-s", "--allow-all-tools", ...args], { env });
}

export class Events {
  id = randomUUID();
  rows = [];

  constructor(public model) {
    this.add("session.start", { sessionId: this.id, selectedModel: model, context: { cwd: "/work/shop" } });
  }

  add(type, data = {}, agentId?) {
    const timestamp = new Date(Date.UTC(2026, 8, 1) + this.rows.length * 1000).toISOString();
    this.rows.push({ type, data, id: randomUUID(), timestamp, parentId: null, agentId });
    return this;
  }

  prompt() {
    return this.add("user.message", { content: "Go on." });
  }

  change(newModel, why) {
    const previousModel = this.model;
    this.model = newModel;
    return this.add("session.model_change", { previousModel, newModel, ...why });
  }

  /** Each call is its request's fields, with `end` for those of its result. */
  answer(calls = [], { agentId, model = this.model, finishReason = "stop" }: Record<string, string> = {}) {
    const toolRequests = calls.map(({ end, ...request }, index) => ({ toolCallId: `call_${index}`, ...request }));
    this.add("session.usage_record", { usage: { model, inputTokens: 900, outputTokens: 9, finishReason } }, agentId);
    this.add("assistant.message", { model, content: "Done.", toolRequests }, agentId);
    for (const [index, { end = { success: true } }] of calls.entries()) {
      this.add("tool.execution_start", { toolCallId: `call_${index}` }, agentId);
      if (end) this.add("tool.execution_complete", { toolCallId: `call_${index}`, ...end }, agentId);
    }
    return finishReason === "stop" ? this.add("assistant.turn_end", {}, agentId) : this;
  }

  writeTo(box) {
    return box.write(`.copilot/session-state/${this.id}/events.jsonl`, toLines(this.rows));
  }
}
