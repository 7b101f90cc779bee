/**
 * Audits a large history one session at a time, on several threads, so that no thread holds or copies all its facts.
 * Sessions that turn out to share an id or some history are then read again, together.
 */

import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { HARBOR_TRIAL_FILE } from "../../probes/harnesses/harbor.ts";
import { folderOf } from "../../probes/harnesses/harness.ts";
import { groupBy, sumOf } from "../../probes/util/collections.ts";
import { type Audit, type AuditOptions, auditBatch } from "./audit-batch.ts";
import { findOverlapping } from "./claims.ts";
import type { Input } from "./find-inputs.ts";
import { enclosing } from "./folder-plans.ts";
import { isHarnessFile } from "./journal-evidence.ts";

/** Less than this is read sooner than a thread starts. */
const BYTES_PER_THREAD = 24 * 1024 * 1024;
const MOST_THREADS = 4;

export interface SharedWork {
  batches: Input[][];
  options: AuditOptions;
  /** Shared by the threads: the next batch to take, and the bytes read so far. */
  counters: BigInt64Array;
}

/** Takes batches until none is left. Returns the audits by batch number. */
export async function takeBatches(
  { batches, options, counters }: SharedWork,
  onRead?: (bytes: number) => void,
): Promise<Map<number, Audit[]>> {
  const audits = new Map<number, Audit[]>();
  const countRead = (bytes: number): void => {
    const before = Atomics.add(counters, 1, BigInt(bytes));
    onRead?.(Number(before) + bytes);
  };
  for (;;) {
    const index = Number(Atomics.add(counters, 0, 1n));
    const batch = batches[index];
    if (!batch) return audits;
    audits.set(index, await auditBatch(batch, options, { onRead: countRead }));
  }
}

/** A thread that fails returns nothing, and its batches are taken again. */
async function inAnotherThread(work: SharedWork): Promise<Map<number, Audit[]>> {
  try {
    const [audits] = await once(
      new Worker(new URL("./scan-thread.mjs", import.meta.url), { workerData: work }),
      "message",
    );
    return audits;
  } catch {
    return new Map();
  }
}

/** Files that name one session in their path most likely hold it, and a trial's files go together. The largest go first, so that the threads end together. */
function splitBySession(inputs: readonly Input[]): Input[][] {
  const results = inputs.filter(({ path }) => HARBOR_TRIAL_FILE.test(path));
  const trials = new Set(results.map(({ path }) => folderOf(path).replaceAll("\\", "/")));
  const batches = groupBy(
    inputs,
    ({ path }) =>
      enclosing(path, trials) ?? /^.*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/.exec(path)?.[1] ?? folderOf(path),
  );
  const sized = [...batches.values()].map((batch) => ({ batch, bytes: sumOf(batch, ({ bytes }) => bytes) }));
  return sized.sort((a, b) => b.bytes - a.bytes).map(({ batch }) => batch);
}

function hasJournal({ files }: Audit): boolean {
  return files.some(({ format }) => format === "journal");
}

function hasHarnessRuns({ files }: Audit): boolean {
  return files.some((file) => file.hasRuns && isHarnessFile(file));
}

/** `onRead` gets the bytes read so far. */
export async function auditAll(
  inputs: readonly Input[],
  options: AuditOptions,
  onRead: (bytes: number) => void,
): Promise<Audit[]> {
  const shares = Math.floor(sumOf(inputs, ({ bytes }) => bytes) / BYTES_PER_THREAD);
  // A pipe cannot be read a second time.
  const isSplit = shares >= 2 && inputs.every(({ isFile }) => isFile);
  const batches = isSplit ? splitBySession(inputs) : [[...inputs]];
  const counters = new BigInt64Array(new SharedArrayBuffer(16));
  const work = { batches, options, counters };
  const threads = Math.min(shares, batches.length, availableParallelism(), MOST_THREADS);
  const others = Array.from({ length: threads - 1 }, () => inAnotherThread(work));
  const taken = new Map(
    [await takeBatches(work, onRead), ...(await Promise.all(others))].flatMap((audits) => [...audits]),
  );

  const audits: Audit[] = [];
  for (const [index, batch] of batches.entries())
    audits.push(...(taken.get(index) ?? (await auditBatch(batch, options))));
  if (audits.length === 1) return audits;
  const overlapping = findOverlapping(audits);
  // The proxy's journal and a harness's files can hold one run with no id in common.
  if (audits.some(hasJournal) && audits.some(hasHarnessRuns))
    for (const audit of audits.filter((it) => hasJournal(it) || hasHarnessRuns(it))) overlapping.add(audit);
  const only = new Set([...overlapping].flatMap(({ files }) => files.map(({ input }) => input.path)));
  const sources = new Set([...overlapping].flatMap((audit) => [...audit.inputs]));
  const again = await auditBatch(
    inputs.filter(({ path }) => sources.has(path)),
    options,
    { only },
  );
  return [...audits.filter((audit) => !overlapping.has(audit)), ...again];
}
