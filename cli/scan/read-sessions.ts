/** Whole sessions straight from their files, for commands that work with no daemon. */

import { type Evaluation, evaluate } from "../../probes/evaluate.ts";
import { type ReportedSession, reportSession } from "../../probes/reports/session-report.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { decodeOptions } from "../../store/files/decode-options.ts";
import type { Input } from "./find-inputs.ts";
import { joinSessions } from "./join-sessions.ts";
import { type Reading, readInput } from "./read-input.ts";

export async function readSessions(
  files: readonly Input[],
  settings: ProbeSettings,
): Promise<{ sessions: (ReportedSession & Evaluation)[]; unread: string[] }> {
  const readings: Reading[] = [];
  for (const file of files) readings.push(...(await readInput(file, { ...decodeOptions(settings), hash: false })));
  const sessions = joinSessions(readings).map(({ id, facts, readings }) => {
    const evaluation = evaluate(id, [...facts.values()], settings, false);
    const paths = [...readings].map(({ input }) => input.path);
    return { ...evaluation, report: reportSession(evaluation, paths) };
  });
  const damaged = readings.filter(
    ({ failure, format, parseErrors }) => failure || (format && parseErrors.some(({ lost }) => lost === "bytes")),
  );
  return { sessions, unread: damaged.map(({ input }) => input.path) };
}
