/** Reads some files and audits the sessions in them, as if there were no other files. */

import { auditSession, type Run } from "../../probes/reports/runs.ts";
import type { SessionReport } from "../../probes/reports/session-report.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { decodeOptions } from "../../store/files/decode-options.ts";
import { type Claims, claimsOf } from "./claims.ts";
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

function isInProgress(runs: readonly Run[], { readings }: JoinedSession): boolean {
  return [...readings].some(
    ({ grew, modifiedAt }) => grew || (runs.some((run) => run.unfinished) && Date.now() - modifiedAt < RECENT_MS),
  );
}

export async function auditBatch(
  inputs: readonly Input[],
  { settings, hash, expectations = [], exclude }: AuditOptions,
  onRead?: (bytes: number) => void,
): Promise<Audit> {
  const isExcluded = exclude && (await matcherOf(exclude.patterns, exclude.roots));
  const options = { ...decodeOptions(settings), hash, isExcluded };
  const readings: Reading[] = [];
  for (const input of inputs) for (const reading of await readInput(input, options, onRead)) readings.push(reading);
  const claims = claimsOf(readings);
  applyPlans(readings);
  applyJournals(readings);
  const audit: Audit = {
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
