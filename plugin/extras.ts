/** The agents and jobs that `/swapwatch` offers to stop. */

import { price } from "../notifier/format.ts";
import { displayName } from "../probes/clients/models.ts";
import type { AgentDetail, CallDetail, SessionDetail } from "../probes/reports/session-detail.ts";
import { countBy } from "../probes/util/collections.ts";
import { type Json, text } from "../probes/util/json.ts";
import { plural, sanitize, toLabel } from "../probes/util/text.ts";
import { type Host, isLive } from "./host.ts";
import type { Job } from "./jobs.ts";
import type { Observer } from "./observer.ts";

/** An extra agent or its twin, or a job that was started twice. */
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

interface Twins {
  /** The client's word for it, where it still lists it. */
  status?: string;
  calls: number;
  /** The other's task only resembles its own. */
  isLikely: boolean;
  /** It is the later of the two, and the one that the conversation shows. */
  isSecond: boolean;
}

function agentRow(agent: AgentDetail, { status, calls, isLikely, isSecond }: Twins): Extra {
  const { id, label, model, cost, running, extra, handled } = agent;
  const runs = status === undefined ? running : isLive({ status });
  const state = handled === "stopped" || status === "killed" ? "stopped" : (status ?? (running ? "running" : "ended"));
  // A response's tokens are counted when it ends.
  const spent = Object.keys(cost.byModel).length > 0 ? price(cost) : "no cost counted yet";
  const parts = [
    state,
    !extra && !isSecond && "the only one on its task",
    extra && isLikely && "its twin's task may differ",
    handled === "kept" && "kept as a cross-check",
    model && displayName(model),
    plural(calls, "call"),
    spent,
  ];
  const line = `${isSecond ? "Its twin" : "Agent"} "${label}" ${id}: ${parts.filter(Boolean).join(", ")}`;
  return { id, kind: "agent", line, isLive: runs, isLikely, isOpen: extra && !handled && status !== "killed" };
}

/** Each is followed by its twin, so that the operator can stop either. */
function listExtraAgents({ agentList, callList }: SessionDetail, listed: Json[], { jobs }: Observer): Extra[] {
  const statuses = new Map(listed.map(({ id, status }) => [id, text(status)]));
  const calls = countBy(callList, ({ agentId }) => agentId ?? "");
  const byId = new Map(agentList.map((agent) => [agent.id, agent]));
  const likely = new Set<string | null>();
  for (const it of agentList) if (it.likely || likely.has(it.parent)) likely.add(it.id);
  const row = (agent: AgentDetail, isSecond: boolean): Extra => {
    const { id } = agent;
    return agentRow(agent, { status: statuses.get(id), calls: calls[id] ?? 0, isLikely: likely.has(id), isSecond });
  };
  // The client stops a workflow only as a whole.
  const own = agentList.filter(({ launchId }) => jobs.of(launchId ?? "")?.kind !== "workflow");
  const firsts = new Set(own.filter(({ extra, recorded, twinId }) => extra || !recorded || twinId));
  return [...firsts].flatMap((first) => {
    const twin = byId.get(first.twinId ?? "");
    return [row(first, false), ...(twin && !firsts.has(twin) ? [row(twin, true)] : [])];
  });
}

const JOB_NAMES: Record<Job["kind"], string> = {
  command: "Background command",
  schedule: "Scheduled job",
  workflow: "Workflow",
};

/** Of two jobs that do the same, the session knows only of the second. The first is extra while the second is live. */
function extraJob({ id: callId, label, tool }: CallDetail, twin: CallDetail | undefined, { jobs }: Observer): Extra[] {
  const [job, isOpen] = [jobs.of(callId), twin !== undefined && jobs.of(twin.id) !== undefined];
  if (!job) return [];
  const why = isOpen ? "started twice, still live" : "unrecorded, still live, the only one on its task";
  const line = `${JOB_NAMES[job.kind]} "${label || tool}" ${job.id}: ${why}`;
  return [{ ...job, line, isLive: true, isOpen, isLikely: twin?.likely }];
}

function listExtraJobs({ callList }: SessionDetail, observer: Observer): Extra[] {
  const repeated = new Map(callList.map((call) => [call.repeats, call]));
  return callList
    .filter(({ id, recorded }) => repeated.has(id) || !recorded)
    .flatMap((call) => extraJob(call, repeated.get(call.id), observer));
}

export async function listExtras(host: Host, detail: SessionDetail, observer: Observer): Promise<Extra[]> {
  const extras = [...listExtraAgents(detail, await host.agents(), observer), ...listExtraJobs(detail, observer)];
  return extras.map((extra) => ({ ...extra, line: sanitize(extra.line) }));
}

/** Those that can be stopped together with no work lost. */
export function safeToStop(extras: readonly Extra[]): Extra[] {
  return extras.filter(({ isLive, isOpen, isLikely }) => isLive && isOpen && !isLikely);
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
