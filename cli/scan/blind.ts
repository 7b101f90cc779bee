/** A report that does not tell which model any run used. Of a run, only listed fields stay. */

import type { Run } from "../../probes/reports/runs.ts";
import type { Report } from "./report.ts";

/** A vendor shows in the ids that it gives its replies. */
const REPLY_ID = /^(msg|resp|chatcmpl|gen)[_-]/;

export function blind(report: Report): Report {
  const ids = new Map([...report.runs, ...report.unsaved].map(({ id }, index) => [id, `run-${index + 1}`]));
  const idOf = (id: string): string => ids.get(id) ?? "";
  const hide = ({ id, name, files, verdict, usable, unusableBecause, refused, unfinished, warnings }: Run): Run => ({
    id: idOf(id),
    sessionId: idOf(id),
    name: name && !REPLY_ID.test(name) ? name : null,
    files,
    verdict,
    usable,
    unusableBecause,
    refused,
    unfinished,
    warnings,
    requestedModel: null,
    exactModel: null,
    answerChars: {},
    unattributedChars: 0,
    effort: null,
    stopReason: null,
    refusalCategory: null,
    switchCause: null,
    findingIds: [],
    switches: 0,
    agentsRan: 0,
    callsRan: 0,
    costUsd: null,
  });
  const { plan } = report;
  return {
    ...report,
    arguments: { ...report.arguments, expect: null, expectations: [] },
    rates: { ...report.rates, byRequestedModel: [] },
    refusalLimitExceeded: report.refusalLimitExceeded.map(() => null),
    sessions: [],
    runs: report.runs.map((run) => ({ ...hide(run), group: run.group, subgroup: run.subgroup })),
    unsaved: report.unsaved.map(hide),
    plan: plan && {
      cells: plan.cells,
      open: plan.open.map((cell) => ({ ...cell, model: null, runs: cell.runs.map(idOf) })),
      unplanned: plan.unplanned.map(idOf),
    },
  };
}
