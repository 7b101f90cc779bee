/** Reads some files and audits the sessions in them, as if there were no other files. */

import { auditSession, type Run } from "../../probes/reports/runs.ts";
import type { SessionReport } from "../../probes/reports/session-report.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { decodeOptions } from "../../store/files/decode-options.ts";
import { type Claims, claimsOf } from "./claims.ts";
import { isOutput } from "./coverage.ts";
import { type Expectation, expectedModels } from "./expected-models.ts";
import type { Input } from "./find-inputs.ts";
import { applyPlans } from "./folder-plans.ts";
import { type JoinedSession, joinSessions } from "./join-sessions.ts";
import { applyJournals } from "./journal-evidence.ts";
import { matcherOf } from "./patterns.ts";
import { type FileSummary, type Reading, readInput } from "./read-input.ts";
import type { Problem } from "./report.ts";

export interface AuditOptions {
  settings: ProbeSettings;
  hash: boolean;
  expectations?: Expectation[];
  /** For the files in archives. */
  exclude?: { patterns: readonly string[]; roots: readonly string[] };
}

export interface Audit {
  /** The paths that its files were read from. An archive can be in several audits. */
  inputs: Set<string>;
  files: FileSummary[];
  sessions: SessionReport[];
  runs: Run[];
  /** Sessions that were still being written. */
  inProgress: string[];
  /** The sessions on which a probe threw. */
  unchecked: Problem[];
  claims: Claims;
}

/** An unfinished run whose file changed this recently is taken to be still going. */
const RECENT_MS = 60_000;

/** The facts of this many files of output are held at a time. */
const FILES_PER_AUDIT = 500;

function isInProgress(runs: readonly Run[], { readings }: JoinedSession): boolean {
  return [...readings].some(
    ({ grew, modifiedAt }) => grew || (runs.some((run) => run.unfinished) && Date.now() - modifiedAt < RECENT_MS),
  );
}

function auditReadings(
  readings: readonly Reading[],
  from: Audit["inputs"],
  { settings, expectations = [] }: AuditOptions,
): Audit {
  const claims = claimsOf(readings);
  applyPlans(readings);
  applyJournals(readings);
  const audit: Audit = {
    inputs: from,
    files: readings.map(({ facts, ...file }) => file),
    sessions: [],
    runs: [],
    inProgress: [],
    unchecked: [],
    claims,
  };
  for (const joined of joinSessions(readings)) {
    const { id, facts, parts } = joined;
    const sources = [...joined.readings];
    const files = sources.map(({ input }) => input.path);
    const cutOff = sources.filter((it) => it.cutOff.has(id)).map(({ input }) => input.path);
    const { report, runs, gap } = auditSession(
      { id, facts, parts, files, cutOff, name: sources.map(({ names }) => names.get(id)).find(Boolean) },
      { settings, expectedFor: (paths, name) => expectedModels(expectations, paths, name) },
    );
    if (gap) audit.unchecked.push({ file: files[0] ?? "", line: null, reason: `${gap}, which is a bug in swapwatch` });
    audit.sessions.push(report);
    for (const run of runs) audit.runs.push(run);
    if (isInProgress(runs, joined)) audit.inProgress.push(id);
  }
  return audit;
}

/** Output that no harness's plan can apply to. Whether it shares a session with another file shows in its claims. */
function mayStandAlone(reading: Reading): boolean {
  return reading.hasRuns && isOutput(reading) && !/(^|[\\/])(agent|samples)[\\/]/.test(reading.input.path);
}

export interface BatchOptions {
  onRead?(bytes: number): void;
  /** Audits just these files, and all of them together. */
  only?: ReadonlySet<string>;
}

export async function auditBatch(
  inputs: readonly Input[],
  options: AuditOptions,
  { onRead, only }: BatchOptions = {},
): Promise<Audit[]> {
  const { settings, hash, exclude } = options;
  const isExcluded = exclude && (await matcherOf(exclude.patterns, exclude.roots));
  const reading = { ...decodeOptions(settings), hash, isExcluded };
  // A pipe cannot be read a second time.
  const canSplit = !only && inputs.every(({ isFile }) => isFile);
  const audits: Audit[] = [];
  const [together, alone] = [new Map<Reading, Input>(), new Map<Reading, Input>()];
  const finish = (held: Map<Reading, Input>): void => {
    audits.push(auditReadings([...held.keys()], new Set([...held.values()].map(({ path }) => path)), options));
    held.clear();
  };
  for (const input of inputs) {
    const take = (file: Reading): void => {
      if (only && !only.has(file.input.path)) return;
      (canSplit && mayStandAlone(file) ? alone : together).set(file, input);
      if (alone.size === FILES_PER_AUDIT) finish(alone);
    };
    for (const file of await readInput(input, { ...reading, onMember: take }, onRead)) take(file);
  }
  finish(new Map([...together, ...alone]));
  return audits;
}
