import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, Sandbox } from "../test/support/sandbox.ts";

export function quantile(samples: readonly number[], share: number): number {
  return (
    samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * share))] ?? Number.NaN
  );
}

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;
export const millis = (ms: number): string => `${ms.toFixed(ms < 20 ? 1 : 0)} ms`;

export interface Timed {
  program: string;
  args: string[];
  env?: Record<string, string>;
  input?: string;
}

export const swapwatch = (...args: string[]): Timed => ({ program: process.execPath, args: [BIN, ...args] });

/** The median wall time of each command, start-up included. They take turns, so that noise hits all alike. */
export function timeCommands(box: Sandbox, commands: Timed[], runs = 5): number[] {
  const samples = commands.map((): number[] => []);
  for (let run = 0; run <= runs; run++) {
    for (const [index, { program, args, env, input }] of commands.entries()) {
      const start = performance.now();
      const { status, stderr } = spawnSync(program, args, {
        env: { ...box.env, ...env },
        input,
        stdio: ["pipe", "ignore", "pipe"],
      });
      if (![0, 1, 3].includes(status ?? -1) || stderr.includes("Error"))
        throw new Error(`${args.join(" ")} failed: ${stderr}`);
      // The first run only warms the page cache.
      if (run > 0) samples[index]?.push(performance.now() - start);
    }
  }
  return samples.map((times) => quantile(times, 0.5));
}

/** A freshly written history is still on its way to the disk, and that would be measured too. */
export function flushDisk(): void {
  spawnSync("sync");
}

export function memoryMb(pid: number, field: "VmRSS" | "VmHWM"): number {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

/** User and system time of all threads. */
export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /, "")
    .split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

export type Daemon = Awaited<ReturnType<Sandbox["startDaemon"]>>;

export async function untilHistoryIsRead(daemon: Daemon): Promise<void> {
  while (!daemon.stderr.includes("History read")) {
    if (daemon.child.exitCode !== null) throw new Error(`the daemon exited: ${daemon.stderr}`);
    await sleep(50);
  }
}

export async function inSandbox<Result>(work: (box: Sandbox) => Promise<Result>): Promise<Result> {
  const box = new Sandbox();
  try {
    return await work(box);
  } finally {
    await box.dispose();
  }
}
