/** What one hook costs, against a Node that does nothing. The two take turns, so that load on the machine hits both. */

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const HOOK = resolve(import.meta.dirname, "../dist/hook.cjs");
const ROUNDS = 40;
const EARLIER_CALLS = 100;
const TRANSCRIPT_ROWS = 5000;

function timeNode(args: string[], input: string): number {
  const started = performance.now();
  const { status } = spawnSync(process.execPath, args, { input, env: {} });
  if (status !== 0) throw new Error(`node ${args.join(" ")} exited with ${status}`);
  return performance.now() - started;
}

function median(times: number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1] ?? 0;
}

const call = (id: string, tool_name: string, tool_input: object) => ({
  hook_event_name: "PreToolUse",
  tool_use_id: id,
  tool_name,
  tool_input,
});

const CASES: Record<string, (id: string) => object> = {
  "before a command": (id) => call(id, "Bash", { command: `cd api && npm test -- ${id} 2>&1 | tail -20` }),
  "before an agent": (id) =>
    call(id, "Agent", { description: `Review ${id}`, prompt: `Go through src/${id}.ts and say what is wrong.` }),
  "after a call": (id) => ({
    ...call(id, "Bash", { command: "npm test" }),
    hook_event_name: "PostToolUse",
    tool_response: { stdout: "ok\n".repeat(10_000) },
  }),
  "after a batch": (id) => ({ hook_event_name: "PostToolBatch", tool_calls: [{ tool_use_id: id }] }),
};

function longTurn(): string {
  const header = { swapwatch: 1, source: "hook", at: Date.now(), session: "bench" };
  return Array.from({ length: EARLIER_CALLS }, (_, index) => `toolu_${index}`)
    .flatMap((id) => [
      { event: "call", id, tool: "Bash", effect: "unknown", label: `npm test -- ${id}`, fingerprint: id },
      { event: "ran", id },
      { event: "batch", ids: [id] },
    ])
    .map((event) => `${JSON.stringify({ ...header, ...event })}\n`)
    .join("");
}

export async function benchHook(): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), "swapwatch-bench-"));
  mkdirSync(join(folder, "journals"));
  const transcript_path = join(folder, "transcript");
  const row = { type: "user", sessionId: "bench", message: { content: "a line of a tool's output\n".repeat(40) } };
  writeFileSync(transcript_path, `${JSON.stringify(row)}\n`.repeat(TRANSCRIPT_ROWS));
  const args = [HOOK, "--swapwatch-state", folder, "--guard", "repeats", "--guard", "destructive"];
  try {
    return Object.entries(CASES).map(([name, payload]) => {
      const [bare, hooked]: [number[], number[]] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        writeFileSync(join(folder, "journals/bench.hook.jsonl"), longTurn());
        bare.push(timeNode(["-e", "0"], ""));
        hooked.push(
          timeNode(args, JSON.stringify({ session_id: "bench", transcript_path, ...payload(`part${round}`) })),
        );
      }
      const [ours, node] = [median(hooked), median(bare)];
      return `Hook ${name}: ${ours.toFixed(1)} ms, ${(ours / node).toFixed(2)} times node -e 0 (${node.toFixed(1)} ms)`;
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
