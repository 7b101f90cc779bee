import type { SessionReport } from "../../probes/reports/session-report.ts";
import { sumOf } from "../../probes/util/collections.ts";
import type { GroupedRun, Report } from "../scan/report.ts";
import { csv } from "./csv.ts";
import { mainFile } from "./scan-report.ts";
import type { Cell } from "./table.ts";

/** Scripts read these by position, so a new one goes at the end. */
const COLUMNS: Record<string, (run: GroupedRun, session: SessionReport | undefined) => Cell> = {
  session: (run) => run.sessionId,
  client: (_, session) => session?.client,
  client_version: (_, session) => session?.clientVersion,
  group: (run) => run.group,
  verdict: (run) => run.verdict,
  requested_model: (run) => run.requestedModel,
  answered_by: (run) => Object.keys(run.answerChars).join(" "),
  answer_chars: (run) => sumOf(Object.values(run.answerChars), Number) + run.unattributedChars,
  refused: (run) => run.refused,
  unfinished: (run) => run.unfinished,
  switches: (run) => run.switches,
  warnings: (run) => run.warnings,
  agents_ran: (run) => run.agentsRan,
  calls_ran: (run) => run.callsRan,
  cost_usd: (run) => (run.costUsd === null ? "unpriced" : Number(run.costUsd.toFixed(6))),
  file: mainFile,
  run: (run) => run.id,
  name: (run) => run.name,
  subgroup: (run) => run.subgroup,
  usable: (run) => run.usable,
  unusable_because: (run) => run.unusableBecause.join(" "),
  refusal_category: (run) => run.refusalCategory,
  switch_cause: (run) => run.switchCause,
  exact_model: (run) => run.exactModel,
  effort: (run) => run.effort,
  stop_reason: (run) => run.stopReason,
};

const BLIND_COLUMNS = "group verdict refused unfinished warnings file run name subgroup usable unusable_because".split(
  " ",
);

export function runsCsv({ runs, sessions, arguments: given }: Report): Generator<string> {
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const cells = Object.entries(COLUMNS).map(([name, cell]) =>
    given.blind && !BLIND_COLUMNS.includes(name) ? () => null : cell,
  );
  const rows = runs.map((run) => cells.map((cell) => cell(run, byId.get(run.sessionId))));
  return csv(Object.keys(COLUMNS), rows);
}
