/**
 * Records test/fixtures/runs and the demo's incident from the real clients: `npx tsx test/support/record-fixtures.ts [NAME]`.
 * Prompt text of the vendors' is left out, and the throwaway home is renamed.
 */

import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { CLAUDE_VERSIONS, CODEX_VERSION, runClaude } from "./clients.ts";
import { codexScenarios, runCodex } from "./responses-api.ts";
import { jsonLines, REPOSITORY, Sandbox, toLines } from "./sandbox.ts";
import { scenarios } from "./scenarios.ts";

const UNREAD_TYPES =
  /^(api-request.*|atis-latch|last-prompt|tools-used|world_state|additional_tools|thread_settings_applied|background_tasks_changed)$/;
const UNREAD_KEYS =
  /^(rendered|tools|slash_commands|skills|agents|plugins|capabilities|toolResultParts|metadata|internal_chat.*|subagent_stats|model_usage_since_last_result|messaging_socket_path|outputFile|output_file|permission_profile)$/;

function isKept({ type, subtype, attachment, payload }) {
  if ([type, subtype, payload?.type].some((name) => UNREAD_TYPES.test(name))) return false;
  return (!attachment || attachment.type === "model") && payload?.role !== "developer";
}

function trimmed(key, value) {
  if (UNREAD_KEYS.test(key)) return undefined;
  if (
    typeof value !== "string" ||
    value.length <= 70 ||
    value.startsWith("BRIEF:") ||
    value.startsWith("model rerouted")
  )
    return value;
  return value.startsWith("<task-notification>") ? "<task-notification>[trimmed]" : "[trimmed]";
}

function portable(text, box) {
  return text.replaceAll(box.home, "/home/dev").replaceAll(box.home.replace(/[^a-zA-Z0-9]/g, "-"), "-home-dev");
}

function recordsIn(text, box) {
  return jsonLines(portable(text, box))
    .filter(isKept)
    .map((record) => JSON.parse(JSON.stringify(record, trimmed)));
}

function filesIn(folder, box) {
  const names = readdirSync(folder, { recursive: true }).filter(
    (name) => /\.jsonl?$/.test(name) && statSync(join(folder, name)).isFile(),
  );
  return names.map((name) => ({
    file: portable(name, box),
    records: recordsIn(readFileSync(join(folder, name), "utf8"), box),
  }));
}

/** The client stamps a row before it writes it, and never writes out of order. */
function saveDemo(box, files) {
  const startedAt = Math.min(
    ...files.flatMap(({ records }) => records.map(({ timestamp }) => Date.parse(timestamp) || Infinity)),
  );
  const rows = files.flatMap(({ file, records }) => {
    const companion = files.find((other) => other.file === file.replace(".meta.json", ".jsonl"));
    let after = Date.parse(companion.records[0].timestamp) - startedAt;
    return records.map((record) => {
      after = Math.max(after, Date.parse(record.timestamp) - startedAt || 0);
      return { after, file, record };
    });
  });
  const lines = rows
    .sort((a, b) => a.after - b.after)
    .map((row) => JSON.stringify(row))
    .join(",\n");
  box.write(
    join(REPOSITORY, "cli/demo-incident/recording.json"),
    `{"startedAt":"${new Date(startedAt).toISOString()}","rows":[\n${lines}\n]}\n`,
  );
}

async function record(name, folder, run) {
  if (!name.includes(process.argv[2] ?? "") || name.endsWith("slowly")) return;
  const box = new Sandbox();
  const { stdout } = await run(box);
  const target = join(REPOSITORY, "test/fixtures/runs", name);
  const files = filesIn(join(box.home, folder), box);
  rmSync(target, { recursive: true, force: true });
  box.write(join(target, "stdout.jsonl"), toLines(recordsIn(stdout, box)));
  for (const { file, records } of files) box.write(join(target, folder.split("/")[1], file), toLines(records));
  if (name === `claude-${CLAUDE_VERSIONS[0]}/six-asked-eight-ran`) saveDemo(box, files);
  await box.dispose();
  console.log(name);
}

for (const version of CLAUDE_VERSIONS) {
  for (const [name, make] of Object.entries(scenarios)) {
    await record(`claude-${version}/${name}`, ".claude/projects", (box) => runClaude(box, make(version), { version }));
  }
}
for (const [name, script] of Object.entries(codexScenarios)) {
  await record(`codex-${CODEX_VERSION}/${name}`, ".codex/sessions", (box) => runCodex(box, script));
}
