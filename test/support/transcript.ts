/** Writes made-up transcripts in the client's format, one step at a time. */

import { FileDecoder } from "../../probes/jsonl/file-decoder.ts";
import { toLines } from "./sandbox.ts";
import { FABLE, OPUS } from "./scenarios.ts";

let serial = 0;
const nextId = (prefix) => `${prefix}_${String(++serial).padStart(14, "0")}`;

export const toolUse = (name, input, id = nextId("toolu")) => ({ type: "tool_use", id, name, input });

export class Transcript {
  rows = [];
  agents: Transcript[] = [];
  meta?: object;
  /** The workflow run of an agent. */
  workflowRun?: string;

  constructor(
    readonly session = `${String(++serial).padStart(8, "0")}-0000-4000-8000-000000000000`,
    readonly clock = { now: Date.parse("2026-03-01T10:00:00Z") },
    readonly common: Record<string, unknown> = {},
  ) {}

  get path() {
    return this.common.agentId
      ? `-shop/${this.session}/subagents/${this.workflowRun ? `workflows/${this.workflowRun}/` : ""}agent-${this.common.agentId}.jsonl`
      : `-shop/${this.session}.jsonl`;
  }

  get text() {
    return toLines(this.rows);
  }

  /** Its own file, and those of its agents, by path. */
  get files() {
    const meta = this.meta ? { [this.path.replace(".jsonl", ".meta.json")]: JSON.stringify(this.meta) } : {};
    return Object.assign({ [this.path]: this.text, ...meta }, ...this.agents.map((agent) => agent.files));
  }

  wait(milliseconds) {
    this.clock.now += milliseconds;
    return this;
  }

  row(fields) {
    const timestamp = new Date(this.wait(100).clock.now).toISOString();
    const parentUuid = this.rows.at(-1)?.uuid ?? null;
    this.rows.push({
      parentUuid,
      isSidechain: false,
      uuid: nextId("row"),
      timestamp,
      sessionId: this.session,
      cwd: "/work/shop",
      version: "2.1.358",
      ...this.common,
      ...fields,
    });
    return this;
  }

  prompt(content = "Go on", fields = {}) {
    return this.row({ type: "user", message: { role: "user", content }, ...fields });
  }

  /** One response, as a row for each block. */
  reply(model = FABLE, blocks: unknown[] = ["Done."], { stop, usage, ...fields }: Record<string, unknown> = {}) {
    const [id, requestId] = [nextId("msg"), nextId("req")];
    const content = blocks.map((block) => (typeof block === "string" ? { type: "text", text: block } : block));
    const stop_reason = stop ?? (content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn");
    const message = { id, model, stop_reason, usage: usage ?? { input_tokens: 10, output_tokens: 20 } };
    for (const block of content)
      this.row({
        type: "assistant",
        requestId,
        requestedModel: model,
        message: { ...message, content: [block] },
        ...fields,
      });
    return this;
  }

  turn(model = FABLE, fields = {}) {
    return this.prompt().reply(model, ["Done."], fields);
  }

  result(use, content = "ok", { isError = false, ...fields } = {}) {
    return this.prompt([{ type: "tool_result", tool_use_id: use.id, content, is_error: isError }], fields);
  }

  /** A call that is made, recorded and answered. */
  run(command, model = FABLE) {
    const use = toolUse("Bash", { command });
    return this.reply(model, [use]).result(use);
  }

  started({ id, name, input }) {
    return this.row({ type: "call-started", toolUseId: id, name, input });
  }

  /** The client's note that it retries the last response, or an unwritten one, on the same model. */
  retry() {
    const refusedMessageId =
      this.rows.findLast((row) => row.message?.stop_reason === "refusal")?.message.id ?? nextId("msg");
    return this.prompt("[note]", { isMeta: true, refusedMessageId });
  }

  system(subtype, fields) {
    return this.row({ type: "system", subtype, ...fields });
  }

  fallback(from = FABLE, to = OPUS, fields = {}) {
    return this.system("model_refusal_fallback", {
      originalModel: from,
      fallbackModel: to,
      requestId: nextId("req"),
      apiRefusalCategory: "cyber",
      retractedMessageUuids: [],
      ...fields,
    });
  }

  pick(name) {
    return this.prompt(`<local-command-stdout>Set model to \`${name}\`</local-command-stdout>`);
  }

  /** Starts the agent that a launch asks for, whether or not the launch ever gets a row. */
  agent(use, meta = {}) {
    const agent = new Transcript(this.session, this.clock, {
      ...this.common,
      isSidechain: true,
      agentId: `a${use.id.slice(-7)}${use.id.slice(-9)}`,
    });
    agent.meta = { description: use.input.description, toolUseId: use.id, parentAgentId: this.common.agentId, ...meta };
    this.agents.push(agent);
    return agent.prompt(use.input.prompt);
  }
}

export const review = (topic, more = {}) =>
  toolUse("Agent", {
    description: `Review ${topic}`,
    prompt: `Go through the ${topic} of the checkout service and say what is wrong.`,
    ...more,
  });

export function decode(content, { file = "run.jsonl", chunks = [Buffer.from(content)], ...options } = {}) {
  const [facts, parseErrors] = [[], []];
  const listener = { fact: (fact) => facts.push(fact), parseError: (parseError) => parseErrors.push(parseError) };
  const decoder = new FileDecoder({ file, listener, options: { rules: [], maxParsedBytes: 2 ** 28, ...options } });
  for (const chunk of chunks) decoder.push(chunk);
  decoder.end();
  return { facts, parseErrors };
}

/** A new session with one refusal fallback in it. */
export const switched = () => new Transcript().turn().prompt().fallback().reply(OPUS);
