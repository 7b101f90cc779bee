/** Plays Claude Code's part towards the hook, and stands in for the programs that `install` and `doctor` ask. */

import { join } from "node:path";
import { jsonLines, REPOSITORY } from "./sandbox.ts";
import { FABLE, OPUS } from "./scenarios.ts";
import { Transcript } from "./transcript.ts";

export const HOOK = join(REPOSITORY, "dist/hook.cjs");

export class HookedSession {
  transcript = new Transcript(undefined, { now: Date.now() });
  id = this.transcript.session;
  /** What the hooks have said to the operator. */
  notices: string[] = [];

  constructor(
    readonly box,
    readonly guards: string[] = [],
  ) {}

  get journal() {
    return jsonLines(this.box.read(join(this.box.state, `journals/${this.id}.hook.jsonl`)));
  }

  /** Adds rows, stamped with the present as the hooks' entries are. */
  record(addRows) {
    const before = this.transcript.rows.length;
    addRows(this.transcript);
    for (const row of this.transcript.rows.slice(before)) row.timestamp = new Date().toISOString();
    return this.box.write(join(this.box.projects, this.transcript.path), this.transcript.text);
  }

  /** Resolves to the hook's answer to the model, if it gave one. A hook that fails or complains fails the test. */
  async send(input) {
    const { box } = this;
    const paths = ["--swapwatch-state", box.state, "--settings", join(box.home, ".config/swapwatch/config.json")];
    const guards = this.guards.flatMap((rule) => ["--guard", rule]);
    const { code, stdout, stderr } = await box.exec(process.execPath, [HOOK, ...paths, ...guards], { input });
    if (code !== 0 || stderr) throw new Error(`the hook exited with ${code}: ${stderr}`);
    const { systemMessage, hookSpecificOutput } = JSON.parse(stdout || "{}");
    if (systemMessage) this.notices.push(systemMessage);
    return hookSpecificOutput;
  }

  fire(hook_event_name, fields = {}) {
    const transcript_path = join(this.box.projects, this.transcript.path);
    const common = { session_id: this.id, transcript_path, cwd: this.box.project, hook_event_name };
    return this.send(JSON.stringify({ ...common, ...fields }));
  }

  prompt(prompt = "Go on") {
    return this.fire("UserPromptSubmit", { prompt });
  }

  issue({ id, name, input }, fields = {}) {
    return this.fire("PreToolUse", { tool_use_id: id, tool_name: name, tool_input: input, ...fields });
  }

  /** A call that is issued, and runs whatever the answer. */
  async run(use, fields = {}) {
    const answer = await this.issue(use, fields);
    await this.fire("PostToolUse", { tool_use_id: use.id, tool_name: use.name, tool_input: use.input, ...fields });
    return answer;
  }

  batch(...uses) {
    return this.fire("PostToolBatch", { tool_calls: uses.map(({ id }) => ({ tool_use_id: id })) });
  }

  switchModel(from_model = FABLE, to_model = OPUS, source = "auto") {
    return this.fire("PostModelSwitch", { from_model, to_model, source });
  }
}

/** Makes these scripts the only programs on the sandbox's PATH, and keeps the machine's managed settings out of it. */
export function onlyPrograms(box, scripts = {}) {
  for (const [name, body] of Object.entries(scripts)) box.write(`bin/${name}`, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  box.env.PATH = join(box.home, "bin");
  box.env.CLAUDE_CODE_MANAGED_SETTINGS_PATH = join(box.home, "managed");
}
