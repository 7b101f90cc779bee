/** A headless run of the real client with the plugin, and what came of it. */

import { join } from "node:path";
import { installFor, PLUGIN_VERSIONS, runClaude } from "./clients.ts";

export const [LATEST] = PLUGIN_VERSIONS;

export async function runWithPlugin(box, scenario, { version = LATEST, flags = ["--guard", "switch"] } = {}) {
  await installFor(box, version, flags);
  return withOutcome(box, await runClaude(box, scenario, { version }));
}

export async function withOutcome(box, run) {
  const { sessions } = await box.json(["scan", box.projects, join(box.state, "journals")]);
  const turns = run.requests.filter(({ isSideRequest }) => !isSideRequest);
  return {
    ...run,
    session: sessions.find(({ id }) => id === run.sessionId),
    models: [...new Set(turns.map(({ model }) => model))],
    said: run.records.flatMap(({ subtype, text, content }) =>
      /^(ui_log|informational)$/.test(subtype) ? (text ?? content) : [],
    ),
    results: run.records.filter(({ type }) => type === "result").map(({ result }) => result),
  };
}

export const answer = ({ model }) => ({ parts: [`Written by ${model}.`] });
export const afterCall = ({ latest }) => latest.includes("tool_result");
export const warnings = ({ findings }) => findings.filter(({ severity }) => severity !== "info");
export const switches = ({ findings }) => findings.filter(({ kind }) => kind === "model-switch");
