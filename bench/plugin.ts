/**
 * What an install adds to a tool call and to a session, in the real client. A call is timed at the API, from the reply
 * that makes it to the request that brings its result. The clients take turns call by call, so that noise hits all alike.
 */

import { loadavg } from "node:os";
import { installFor, PLUGIN_VERSIONS, runClaude } from "../test/support/clients.ts";
import { bash, call } from "../test/support/messages-api.ts";
import { Sandbox } from "../test/support/sandbox.ts";
import { FABLE } from "../test/support/scenarios.ts";
import { memoryMb, millis, quantile, timeCommands } from "./measure.ts";

const ROUNDS = 40;
const GUARDS = ["repeats", "destructive", "switch"].flatMap((rule) => ["--guard", rule]);

/** From the least work for the guards to the most: the last makes the destructive guard look at the disk. */
const CALLS: Record<string, (round: number, box: Sandbox) => object> = {
  "a read": (round, box) => call("Read", { file_path: box.write(`shop/notes-${round}.md`, "Notes.\n") }),
  "a command": (round) => bash(`echo ${round % 10} | tee -a log`),
  "a command that makes a folder": (round) => bash(`mkdir -p out && echo ${round % 10} | tee -a out/log`),
};
const KINDS = Object.keys(CALLS);

/** The events that each call takes, handed straight on. What this adds is the client's own cost. */
const EMPTY_HOOKS = `export function register(on) {
  on("turn.step", async function* ($, e, next) { return yield* next(e); });
  on("session.append", { door: "response" }, async ($, e, next) => next(e));
  on("tool.call", async ($, e, next) => next(e));
  on("classic.PreToolUse", async ($, e, next) => next(e));
  on("tool.check", async ($, e, next) => next(e));
}`;

const INSTALLS: Record<string, (box: Sandbox, version: string) => Promise<void>> = {
  async none() {},
  "the plugin": (box, version) => installFor(box, version, GUARDS),
  async "empty hooks"(box, version) {
    await installFor(box, version);
    box.write(".claude/skills/swapwatch/hooks/register.js", EMPTY_HOOKS);
  },
};

/** Resolves, in the order asked, with the way to hand on. */
function queue(): () => Promise<() => void> {
  let last = Promise.resolve();
  return () => {
    const before = last;
    let handOn = (): void => {};
    last = new Promise((resolve) => {
      handOn = resolve;
    });
    return before.then(() => handOn);
  };
}

async function runSession(box: Sandbox, version: string, takeTurn: ReturnType<typeof queue>) {
  const [times, memory]: number[][] = [[], []];
  let [pid, refusals] = [0, 0];
  let open: { at: number; handOn(): void } | undefined;
  const script = async ({ model }: { model: string }) => {
    // After a fallback the guards have the most to do.
    if (model === FABLE) return { flagged: "cyber", parts: ++refusals === 2 ? [bash("./refund 42"), 1000] : [] };
    if (open) times.push(performance.now() - open.at);
    open?.handOn();
    memory.push(memoryMb(pid, "VmRSS"));
    if (times.length === ROUNDS * KINDS.length) return { parts: ["Done."] };
    const part = CALLS[KINDS[times.length % KINDS.length]](Math.floor(times.length / KINDS.length), box);
    open = { handOn: await takeTurn(), at: performance.now() };
    return { parts: [part] };
  };
  box.settings({ acceptedSwitches: [{ from: "fable", to: "opus" }] });
  await runClaude(
    box,
    { prompts: ["Work"], script },
    { version, onStart: (started: number) => (pid = started), limitMs: 900_000 },
  );
  if (times.length < ROUNDS * KINDS.length) throw new Error(`only ${times.length} calls were made`);
  return { times, memory: quantile(memory, 0.5), peak: Math.max(...memory) };
}

function wordMedians(times: number[]): string {
  const ofKind = (kind: number): number[] => times.filter((_, index) => index % KINDS.length === kind);
  const kinds = KINDS.map((name, kind) => `${name} ${millis(quantile(ofKind(kind), 0.5))}`);
  return `${millis(quantile(times, 0.5))} a call (${kinds.join(", ")})`;
}

export async function benchPlugin(): Promise<string[]> {
  const lines: string[] = [];
  for (const version of PLUGIN_VERSIONS) {
    const boxes = Object.values(INSTALLS).map((install) => ({ box: new Sandbox(), install }));
    try {
      for (const { box, install } of boxes) await install(box, version);
      const takeTurn = queue();
      const [none, ...installed] = await Promise.all(boxes.map(({ box }) => runSession(box, version, takeTurn)));
      const [node] = timeCommands(boxes[0].box, [{ program: process.execPath, args: ["-e", "0"] }], 21);
      lines.push(
        `Claude Code ${version} alone: ${wordMedians(none.times)}, ${none.memory.toFixed(0)} MB; node -e 0: ${millis(node)}`,
        ...installed.map(({ times, memory, peak }, index) => {
          const time = wordMedians(times.map((it, call) => it - none.times[call]));
          const size = `${(memory - none.memory).toFixed(0)} MB (${(peak - none.peak).toFixed(0)} MB at the peak)`;
          return `  Added by ${Object.keys(INSTALLS)[index + 1]}: ${time}, ${size}`;
        }),
      );
    } finally {
      for (const { box } of boxes) await box.dispose();
    }
  }
  return [...lines, `Load average: ${loadavg()[0].toFixed(1)}`];
}
