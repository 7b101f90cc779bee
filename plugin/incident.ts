/** What `/swapwatch` shows, and what the operator can do about it. */

import { price } from "../notifier/format.ts";
import { withNotes } from "../notifier/notices.ts";
import { displayName } from "../probes/clients/models.ts";
import { shellCommand } from "../probes/commands/shell.ts";
import { probeOf } from "../probes/detectors/list.ts";
import type { Finding } from "../probes/finding.ts";
import { journalStem } from "../probes/journals/journal.ts";
import { readDiskState, renderHandover } from "../probes/reports/handover.ts";
import {
  type AgentDetail,
  type CallDetail,
  detailSession,
  type SessionDetail,
} from "../probes/reports/session-detail.ts";
import { reportSession } from "../probes/reports/session-report.ts";
import { factsOfKind } from "../probes/session/facts.ts";
import { lastAcknowledged, standingOf } from "../probes/state/session-state.ts";
import { wordGap } from "../probes/state/status-segment.ts";
import { text } from "../probes/util/json.ts";
import { plural, sanitize, toLabel } from "../probes/util/text.ts";
import { latestSummaries, modelNow } from "../probes/wording.ts";
import { type Host, isLive } from "./host.ts";
import type { Job } from "./jobs.ts";
import type { Observer } from "./observer.ts";

/** An extra agent, or a job that was started twice. */
export interface Extra {
  id: string;
  kind: "agent" | Job["kind"];
  line: string;
  isLive: boolean;
  /** Another has its task, and the operator has not yet stopped it or kept it. */
  isOpen: boolean;
  /** The other's task only resembles its own. */
  isLikely?: boolean;
}

export interface Incident {
  headline: string;
  models: string[];
  extras: Extra[];
  calls: string[];
  /** The ids of the open findings that all this tells of. */
  open: string[];
  canUndo: boolean;
}

const CALLS_LISTED = 10;

export function detailOf({ recorder }: Observer): SessionDetail {
  const evaluation = recorder.live.evaluate();
  return detailSession({ session: evaluation.session, report: reportSession(evaluation, []) });
}

function extraAgent(
  { id, label, model, cost, running, extra, handled }: AgentDetail,
  status: string | undefined,
  isLikely: boolean,
): Extra {
  const runs = status === undefined ? running : isLive({ status });
  const state = handled === "stopped" || status === "killed" ? "stopped" : (status ?? (running ? "running" : "ended"));
  // A response's tokens are counted when it ends.
  const spent = Object.keys(cost.byModel).length > 0 ? price(cost) : "no cost counted yet";
  const parts = [
    state,
    !extra && "the only one on its task",
    extra && isLikely && "its twin's task may differ",
    handled === "kept" && "kept as a cross-check",
    model && displayName(model),
    spent,
  ];
  const line = `Agent "${label}" ${id}: ${parts.filter(Boolean).join(", ")}`;
  return { id, kind: "agent", line, isLive: runs, isLikely, isOpen: extra && !handled && status !== "killed" };
}

/** Of two jobs that do the same, the session knows only of the second. The first is extra while the second is live. */
function extraJob({ id: callId, label, tool }: CallDetail, twin: CallDetail | undefined, { jobs }: Observer): Extra[] {
  const [job, isOpen] = [jobs.of(callId), twin !== undefined && jobs.of(twin.id) !== undefined];
  const what = job?.kind === "command" ? "Background command" : "Scheduled job";
  const why = isOpen ? "started twice, still live" : "unrecorded, still live, the only one on its task";
  return job
    ? [{ ...job, line: `${what} "${label || tool}" ${job.id}: ${why}`, isLive: true, isOpen, isLikely: twin?.likely }]
    : [];
}

/** Those that can be stopped together with no work lost. */
export function safeToStop({ extras }: Incident): Extra[] {
  return extras.filter(({ isLive, isOpen, isLikely }) => isLive && isOpen && !isLikely);
}

export async function readIncident(host: Host, observer: Observer): Promise<Incident> {
  const statuses = new Map((await host.agents()).map(({ id, status }) => [id, text(status)]));
  const detail = detailOf(observer);
  const { findings, agentList, callList, agents } = detail;
  const state = observer.announcer.state;
  const warnings = findings.filter(({ severity }) => severity !== "info");
  const about = (...subjects: unknown[]): Finding[] =>
    warnings.filter(({ kind }) => subjects.includes(probeOf(kind)?.about));
  const repeated = new Map(callList.map((call) => [call.repeats, call]));
  const calls = about("calls").filter(({ callId }) => !repeated.has(callId ?? ""));
  const count =
    agents.ran > agents.recorded ? ` ${plural(agents.ran, "agent")} ran, the session knows of ${agents.recorded}.` : "";
  const likely = new Set<string | null>();
  for (const it of agentList) if (it.likely || likely.has(it.parent)) likely.add(it.id);
  const extras = [
    ...agentList
      .filter(({ extra, recorded, twinId }) => extra || !recorded || twinId)
      .map((it) => extraAgent(it, statuses.get(it.id), likely.has(it.id))),
    ...callList
      .filter(({ id, recorded }) => repeated.has(id) || !recorded)
      .flatMap((it) => extraJob(it, repeated.get(it.id), observer)),
  ];
  const standing = standingOf(observer.recorder.live.evaluate());
  return {
    headline: sanitize(
      `Model: ${modelNow(detail)}.${warnings.length + state.gaps.length === 0 ? " Nothing to report." : count}`,
    ),
    models: [
      ...state.gaps.map(wordGap),
      ...latestSummaries(about("models")),
      ...about("agents", undefined).map((it, _, all) => withNotes(it, all)),
    ].map(sanitize),
    extras: extras.map((extra) => ({ ...extra, line: sanitize(extra.line) })),
    calls: [
      ...(calls.length > CALLS_LISTED ? [`After ${plural(calls.length - CALLS_LISTED, "earlier one")}:`] : []),
      ...calls.slice(-CALLS_LISTED).map(({ summary }) => sanitize(summary)),
    ],
    open: state.open.map(({ id }) => id),
    canUndo: lastAcknowledged(standing).length > 0 || agentList.some(({ handled }) => handled === "kept"),
  };
}

export async function stopExtra(host: Host, { recorder, jobs }: Observer, { id, kind }: Extra): Promise<string> {
  const outcome = await host.callTool(
    kind === "schedule" ? { tool: "CronDelete", id } : { tool: "TaskStop", task_id: id },
  );
  if (outcome.isError === true || outcome.deny !== undefined)
    return `Could not stop ${id}: ${toLabel(text(outcome.deny ?? outcome.text) ?? "the client gave no reason")}`;
  if (kind === "agent") recorder.record(id, { event: "agent-stop", stopped: true });
  else jobs.end((job) => job.id === id);
  return `Stopped ${id}.`;
}

export function keepExtra({ recorder }: Observer, { id }: Extra): string {
  recorder.record(id, { event: "ack" });
  return `Kept ${id} as a cross-check.`;
}

/** `seen` are the ids of the findings that the operator has been shown. */
export function acknowledge({ recorder, announcer }: Observer, seen: readonly string[]): string {
  const { open } = announcer.state;
  const findings = open.map(({ id }) => id).filter((id) => seen.includes(id));
  recorder.record(undefined, { event: "ack", findings });
  const left = open.length - findings.length;
  return `Acknowledged ${plural(findings.length, "finding")}. ${left > 0 ? `Still open, as it has only just come: ${left}.` : "The status line stays clear until something new happens."}`;
}

/** Takes back the latest acknowledgement, or the latest choice to keep an agent. */
export function undo({ recorder }: Observer): string {
  const evaluation = recorder.live.evaluate();
  const standing = standingOf(evaluation);
  const findings = lastAcknowledged(standing).map(({ id }) => id);
  const acknowledgedAt = standing.acknowledgements.findLast((it) => it.findings?.includes(findings[0] ?? ""))?.at ?? 0;
  const [kept] = [...evaluation.session.threads.values()]
    .flatMap(({ id, facts }) => (id === null ? [] : factsOfKind(facts, "ack").slice(-1)))
    .filter(({ undone, order }) => !undone && order > acknowledgedAt)
    .sort((a, b) => b.order - a.order);
  if (kept?.thread) {
    recorder.record(kept.thread, { event: "unack" });
    return `${kept.thread} is no longer kept.`;
  }
  if (findings.length === 0) return "There is nothing to undo.";
  recorder.record(undefined, { event: "unack", findings });
  return `Opened ${plural(findings.length, "finding")} again.`;
}

/** The file is beside the journal, so that `prune` removes both. */
export async function prepareHandover(host: Host, observer: Observer): Promise<string> {
  const { live, setup, id } = observer.recorder;
  const output = async (argv: string[]): Promise<string | undefined> => {
    const { exitCode, stdout } = await host.run(argv).catch(() => ({ exitCode: 1, stdout: "" }));
    return exitCode === 0 ? stdout : undefined;
  };
  const disk = await readDiskState(live.evaluate().session, { exists: host.exists, output });
  const prompt = `${renderHandover(detailOf(observer), disk).join("\n")}\n`;
  const file = `${setup.journals}/${journalStem(id)}.handover.md`;
  await host.write(file, prompt);
  const { isCopied } = await host.copy(prompt).catch(() => ({ isCopied: false }));
  const start = `claude "$(${shellCommand(["cat", file])})"`;
  return isCopied
    ? `The handover is on the clipboard: /clear, and paste it. Or run: ${start}`
    : `The handover is ready. Run: ${start}`;
}
