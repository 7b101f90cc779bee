/** What `/swapwatch` shows, and what the operator can do about it. */

import { withNotes } from "../notifier/notices.ts";
import { shellCommand } from "../probes/commands/quote.ts";
import { probeOf } from "../probes/detectors/list.ts";
import type { Finding } from "../probes/finding.ts";
import { journalStem } from "../probes/journals/journal.ts";
import { readDiskState, renderHandover, warnOfFlaggedFiles } from "../probes/reports/handover.ts";
import { detailSession, type SessionDetail } from "../probes/reports/session-detail.ts";
import { reportSession } from "../probes/reports/session-report.ts";
import { factsOfKind } from "../probes/session/facts.ts";
import { lastAcknowledged, standingOf } from "../probes/state/session-state.ts";
import { wordGap } from "../probes/state/status-segment.ts";
import { plural, sanitize } from "../probes/util/text.ts";
import { latestSummaries, modelNow } from "../probes/wording.ts";
import { type Extra, listExtras } from "./extras.ts";
import { type Host, isLive } from "./host.ts";
import type { Observer } from "./observer.ts";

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

export async function readIncident(host: Host, observer: Observer): Promise<Incident> {
  const detail = detailOf(observer);
  const { findings, agentList, callList, agents } = detail;
  const state = observer.announcer.state;
  const warnings = findings.filter(({ severity }) => severity !== "info");
  const about = (...subjects: unknown[]): Finding[] =>
    warnings.filter(({ kind }) => subjects.includes(probeOf(kind)?.about));
  const repeated = new Set(callList.map(({ repeats }) => repeats));
  const calls = about("calls").filter(({ callId }) => !repeated.has(callId ?? ""));
  const count =
    agents.ran > agents.recorded ? ` ${plural(agents.ran, "agent")} ran, the session knows of ${agents.recorded}.` : "";
  const standing = standingOf(observer.recorder.live.evaluate());
  return {
    headline: sanitize(
      `Model: ${modelNow(detail)}.${warnings.length + state.gaps.length === 0 ? " Nothing to report." : count}`,
    ),
    models: [
      ...state.gaps.map(wordGap),
      ...latestSummaries(about("models")),
      ...(state.hold ? [state.hold.summary] : []),
      ...about("agents", undefined).map((it, _, all) => withNotes(it, all)),
    ].map(sanitize),
    extras: await listExtras(host, detail, observer),
    calls: [
      ...(calls.length > CALLS_LISTED ? [`After ${plural(calls.length - CALLS_LISTED, "earlier one")}:`] : []),
      ...calls.slice(-CALLS_LISTED).map(({ summary }) => sanitize(summary)),
    ],
    open: state.open.map(({ id }) => id),
    canUndo: lastAcknowledged(standing).length > 0 || agentList.some(({ handled }) => handled === "kept"),
  };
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
  const detail = detailOf(observer);
  const prompt = `${renderHandover(detail, disk).join("\n")}\n`;
  const file = `${setup.journals}/${journalStem(id)}.handover.md`;
  await host.write(file, prompt);
  const { isCopied } = await host.copy(prompt).catch(() => ({ isCopied: false }));
  const start = `claude "$(${shellCommand(["cat", file])})"`;
  // After /clear they would go on, and report to a conversation that does not know them.
  const hasAgents = (await host.agents()).some(isLive) || detail.agentList.some(({ running }) => running);
  const where = isCopied ? "The handover is on the clipboard" : "The handover is ready";
  const how = hasAgents
    ? `${where}. Agents still run here, so leave this session open, and run in another terminal: ${start}`
    : `${where}${isCopied ? ": /clear, and paste it. Or run" : ". Run"}: ${start}`;
  return [warnOfFlaggedFiles(detail, disk), how].filter(Boolean).join(" ");
}
