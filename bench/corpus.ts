/** Seeded histories shaped like real ones: the client's row types and key order, code-like output, agents, a few fallbacks. */

import { closeSync, mkdirSync, openSync, writeFileSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { flushDisk } from "./measure.ts";

export interface Mix {
  /** The share of tool results that are between 5 and 500 KB, spread evenly on a log scale. The rest are under 2 KB. */
  largeResults: number;
}

const MODELS = ["claude-fable-5", "claude-opus-4-8"] as const;
const CODE = [
  'import { readFile } from "node:fs/promises";',
  "export function total(items: Item[]): number {",
  "  return items.reduce((sum, item) => sum + item.price * item.count, 0);",
  "}",
  "",
  "  // Rounds half to even, as the ledger does — see docs/rounding.md",
  '  if (!order.paid) throw new Error("order " + order.id + " is not paid");',
  "src/checkout/cart.ts:41:  const cart = await loadCart(session.userId);",
  " ✓ test/cart.test.ts (12 tests) 48ms",
  "    const pattern = /^\\d{4}-\\d\\d$/;",
  "    for (const line of invoice.lines) balance += line.amount;",
];

export class Author {
  private seed: number;
  private readonly text: string;
  now = Date.parse("2026-03-01T08:00:00Z");

  constructor(
    seed: number,
    private readonly mix: Mix,
  ) {
    this.seed = seed;
    this.text = Array.from({ length: 25_000 }, () => this.pick(CODE)).join("\n");
  }

  /** Park and Miller's generator, from 0 to 1. */
  random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.random() * items.length)] as Item;
  }

  hex(length: number): string {
    let digits = "";
    while (digits.length < length)
      digits += Math.floor(this.random() * 2 ** 28)
        .toString(16)
        .padStart(7, "0");
    return digits.slice(0, length);
  }

  uuid(): string {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-a${this.hex(3)}-${this.hex(12)}`;
  }

  words(length: number): string {
    const start = Math.floor(this.random() * (this.text.length - length));
    return this.text.slice(start, start + length);
  }

  output(): string {
    return this.words(
      Math.floor(this.random() < this.mix.largeResults ? 5000 * 100 ** this.random() : 2000 * this.random() ** 2),
    );
  }

  call(): { name: string; input: object } {
    const file_path = `/work/shop/src/${this.hex(2)}/${this.hex(3)}.ts`;
    const commands = [
      "git status --short",
      `git diff -- ${file_path}`,
      `npm test -- ${file_path} 2>&1 | tail -40`,
      `grep -rn "${this.hex(4)}" src | head -20`,
      `git add -A && git commit -m "Fix ${this.hex(5)}"`,
    ];
    const roll = this.random();
    if (roll < 0.35) return { name: "Bash", input: { command: this.pick(commands), description: "Run a check" } };
    if (roll < 0.65) return { name: "Read", input: { file_path } };
    if (roll < 0.75) return { name: "Grep", input: { pattern: this.hex(6), path: "src" } };
    return { name: "Edit", input: { file_path, old_string: this.words(200), new_string: this.words(300) } };
  }
}

/** Writes one thread's rows. */
export class ThreadWriter {
  model: string = MODELS[0];
  private parent: string | null = null;

  constructor(
    private readonly author: Author,
    readonly session: string,
    private readonly agentId?: string,
  ) {}

  row(fields: object): string {
    const { author, agentId, session } = this;
    const [parentUuid, uuid] = [this.parent, author.uuid()];
    this.parent = uuid;
    author.now += Math.floor(author.random() * 6000);
    const timestamp = new Date(author.now).toISOString();
    const envelope = {
      userType: "external",
      entrypoint: "cli",
      cwd: `/work/project-${session[0]}`,
      sessionId: session,
      version: "2.1.358",
      gitBranch: "main",
    };
    return `${JSON.stringify({ parentUuid, isSidechain: agentId !== undefined, agentId, ...fields, uuid, timestamp, ...envelope })}\n`;
  }

  prompt(content: unknown = this.author.words(150), fields = {}): string {
    return this.row({ type: "user", message: { role: "user", content }, ...fields });
  }

  response(...blocks: { type: string; [field: string]: unknown }[]): string {
    const { author, model } = this;
    const [id, requestId] = [`msg_01${author.hex(22)}`, `req_01${author.hex(22)}`];
    const cache_creation = { ephemeral_5m_input_tokens: 900, ephemeral_1h_input_tokens: 0 };
    const usage = {
      input_tokens: 4,
      cache_creation_input_tokens: 900,
      cache_read_input_tokens: 60_000,
      cache_creation,
      output_tokens: 210,
      service_tier: "standard",
    };
    const stop_reason = blocks.at(-1)?.type === "tool_use" ? "tool_use" : "end_turn";
    const message = (block: object): object => ({
      id,
      type: "message",
      role: "assistant",
      model,
      content: [block],
      stop_reason,
      stop_sequence: null,
      usage,
    });
    return blocks
      .map((block) => this.row({ message: message(block), requestId, requestedModel: model, type: "assistant" }))
      .join("");
  }

  exchange(call = this.author.call(), id = `toolu_01${this.author.hex(22)}`): string {
    const { author } = this;
    const remark = author.random() < 0.4 ? [{ type: "text", text: author.words(160) }] : [];
    const content = author.output();
    const result = [{ tool_use_id: id, type: "tool_result", content }];
    return (
      this.response(...remark, { type: "tool_use", id, ...call }) +
      this.prompt(result, { toolUseResult: { stdout: content, stderr: "", interrupted: false } })
    );
  }

  turn(calls: number): string {
    const reminder = (): string =>
      this.row({ attachment: { type: "task_reminder", content: this.author.words(300) }, type: "attachment" });
    return (
      this.prompt() +
      reminder() +
      Array.from({ length: calls }, () => this.exchange()).join("") +
      this.response({ type: "text", text: this.author.words(600) })
    );
  }

  /** Moves to the other model, with the client's record of it. */
  fallback(): string {
    const originalModel = this.model;
    this.model = originalModel === MODELS[0] ? MODELS[1] : MODELS[0];
    const requestId = `req_01${this.author.hex(22)}`;
    return this.row({
      type: "system",
      subtype: "model_refusal_fallback",
      originalModel,
      fallbackModel: this.model,
      requestId,
      apiRefusalCategory: "cyber",
    });
  }
}

export function pathOf(projects: string, session: string): string {
  return join(
    projects,
    `-work-project-${session.slice(0, 1)}${Number.parseInt(session.slice(1, 2), 16) % 4}`,
    `${session}.jsonl`,
  );
}

export function writeFile(path: string, content: string): number {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return Buffer.byteLength(content);
}

export interface Corpus {
  bytes: number;
  files: number;
  calls: number;
  threads: ThreadWriter[];
}

function writeAgent(projects: string, author: Author, parent: ThreadWriter, calls: number, corpus: Corpus): string {
  const [agentId, toolUseId] = [`a${author.hex(16)}`, `toolu_01${author.hex(22)}`];
  const input = { description: `Review part ${author.hex(3)}`, prompt: author.words(500) };
  const launch = parent.exchange({ name: "Agent", input }, toolUseId);
  const agent = new ThreadWriter(author, parent.session, agentId);
  const stem = pathOf(projects, parent.session).replace(/\.jsonl$/, `/subagents/agent-${agentId}`);
  corpus.bytes += writeFile(`${stem}.jsonl`, agent.prompt(input.prompt) + agent.turn(calls));
  writeFile(`${stem}.meta.json`, JSON.stringify({ description: input.description, toolUseId }));
  corpus.files++;
  corpus.calls += calls;
  return launch;
}

/** Writes sessions of up to `turns` turns until `isEnough`. One session in five has agents, and one in 25 a fallback. */
export function writeCorpus(
  projects: string,
  author: Author,
  turns: number,
  isEnough: (corpus: Corpus) => boolean,
): Corpus {
  const corpus: Corpus = { bytes: 0, files: 0, calls: 0, threads: [] };
  while (!isEnough(corpus)) {
    const thread = new ThreadWriter(author, author.uuid());
    const path = pathOf(projects, thread.session);
    const [hasAgents, fallsBack] = [author.random() < 0.2, author.random() < 0.04];
    mkdirSync(dirname(path), { recursive: true });
    const fd = openSync(path, "w");
    for (let turn = Math.ceil(author.random() * turns); turn > 0; turn--) {
      const calls = Math.floor(author.random() * Math.min(16, turns * 2));
      const launch =
        hasAgents && turn % 3 === 1 ? thread.prompt() + writeAgent(projects, author, thread, calls, corpus) : "";
      corpus.bytes += writeSync(
        fd,
        (fallsBack && turn === 1 ? thread.prompt() + thread.fallback() : "") + launch + thread.turn(calls),
      );
      corpus.calls += calls;
    }
    closeSync(fd);
    corpus.files++;
    corpus.threads.push(thread);
  }
  flushDisk();
  return corpus;
}
