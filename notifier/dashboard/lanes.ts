/** Turns a session into the timeline's lanes. Times are milliseconds. */

import type { AgentDetail, CallDetail, Span, SwitchDetail } from "../../probes/reports/session-detail.ts";
import type { ThreadEvent } from "../../probes/reports/thread-events.ts";
import { groupBy, isPresent } from "../../probes/util/collections.ts";
import { plural, shortId } from "../../probes/util/text.ts";
import { inAgent, withCategory } from "../../probes/wording.ts";
import { modelName, remarksAmong } from "./format.ts";
import type { PageFinding, SessionPage } from "./shapes.ts";

export const GLYPHS = {
  refusal: "✕",
  withdrawal: "↩",
  automatic: "⇄",
  manual: "✎",
  finding: "◆",
  call: "●",
  outward: "↗",
  destructive: "▲",
};

export interface Stretch {
  model: string | null;
  from: number;
  to: number;
}

export interface Mark {
  kind: keyof typeof GLYPHS;
  at: number;
  words: string;
  call?: CallDetail;
}

export interface TimelineLane {
  /** Null for the main thread. */
  id: string | null;
  label: string;
  depth: number;
  agent?: AgentDetail;
  /** The agent that makes this one extra: itself, or the nearest above it. */
  extraBy?: AgentDetail;
  /** It was launched for the task of this one. */
  repeats?: AgentDetail;
  stretches: Stretch[];
  marks: Mark[];
}

type TimedSwitch = Omit<SwitchDetail, "at"> & { at: number };

function timeOf(at: string | null | undefined): number {
  return Date.parse(at ?? "");
}

/** A return that only the next fallback shows has that fallback's time. It came before the refusals that led there. */
function timesOf(switches: SwitchDetail[], events: ThreadEvent[]): number[] {
  const times = switches.map(({ at }) => timeOf(at));
  return times.map((at, index) => {
    if (at !== times[index + 1]) return at;
    const refusals = events.map((event) => timeOf(event.at)).filter((it) => it > (times[index - 1] ?? -Infinity));
    return Math.min(at, ...refusals) - 1;
  });
}

function stretchesOf(
  spans: Span[],
  switches: TimedSwitch[],
  start: number,
  end: number,
  model: string | null,
): Stretch[] {
  const [first] = switches;
  const changes = [
    ...switches.map((it) => ({ model: it.to, from: it.at })),
    ...spans.map((span) => ({ model: span.model, from: timeOf(span.from) })),
  ]
    .filter(({ from }) => Number.isFinite(from))
    .sort((a, b) => a.from - b.from);
  // A refused attempt may leave no response, and then only the switch tells of the model that it ran on.
  const leftUnseen = first?.cause === "refusal" && first.at === changes[0]?.from;
  const starts = [{ model: (leftUnseen ? first.from : changes[0]?.model) ?? model, from: start }, ...changes].filter(
    (change, index, all) => index === 0 || change.model !== all[index - 1]?.model,
  );
  return starts
    .map((change, index) => ({ ...change, to: starts[index + 1]?.from ?? Math.max(end, change.from + 1) }))
    .filter(({ from, to }) => Number.isFinite(from + to));
}

function eventMark(event: ThreadEvent): Mark {
  const at = timeOf(event.at);
  if (event.kind === "withdrawal")
    return { kind: event.kind, at, words: `${plural(event.messages, "message")} withdrawn.` };
  const request = event.model ? `A request to ${modelName(event.model)}` : "A request";
  return { kind: event.kind, at, words: `${withCategory(`${request} was refused`, event.category)}.` };
}

/** A switch is marked where its stretch starts, in the words of its finding. Other findings keep their own time. */
function findingMarks(findings: PageFinding[], switches: TimedSwitch[]): Mark[] {
  const unmarked = groupBy(switches, ({ from, to, cause }) => `${from} ${to} ${cause}`);
  return findings.map(({ from, to, cause, chosenAtPause, at, summary, agentId }): Mark => {
    const change = unmarked.get(`${from} ${to} ${cause}`)?.shift();
    const isManual = cause === "manual" || cause === "plan-mode" || chosenAtPause;
    const kind = !change ? "finding" : isManual ? "manual" : "automatic";
    return { kind, at: change?.at ?? timeOf(at), words: summary.replace(inAgent(agentId), "") };
  });
}

function callMarks(call: CallDetail, remarks: string): Mark[] {
  const { effect, outcome } = call;
  const isGrave = (effect === "outward" || effect === "destructive") && outcome !== "denied" && outcome !== "cancelled";
  if (!isGrave && !remarks) return [];
  const about = [isGrave && effect, outcome === "issued" && "may have run", remarks].filter(Boolean).join(", ");
  const words = `${call.tool} call "${call.label}": ${about}.`;
  return [{ kind: isGrave ? effect : "call", at: timeOf(call.at), words, call }];
}

interface AgentInTree {
  agent: AgentDetail;
  depth: number;
  extraBy?: AgentDetail;
}

/** Each agent under its parent, and a duplicate right after the agent that it repeats. */
export function inTreeOrder(agents: AgentDetail[]): AgentInTree[] {
  const byId = new Map(agents.map((agent) => [agent.id, agent]));
  const children = groupBy(agents, (agent) => agent.parent);
  const tree = new Map<AgentDetail, AgentInTree>();
  const visit = (agent: AgentDetail | undefined, depth: number, above?: AgentDetail): void => {
    if (!agent || tree.has(agent)) return;
    const extraBy = agent.extra ? (agent.twinId ? agent : (above ?? agent)) : undefined;
    tree.set(agent, { agent, depth, extraBy });
    for (const child of children.get(agent.id) ?? []) visit(child, depth + 1, extraBy);
    visit(byId.get(agent.twinId ?? ""), depth, above);
  };
  const byStart = agents.toSorted((a, b) => timeOf(a.startedAt) - timeOf(b.startedAt) || 0);
  // The second pass takes agents whose parents form a loop.
  for (const agent of [...byStart.filter(({ parent }) => !byId.has(parent ?? "")), ...byStart]) visit(agent, 1);
  return [...tree.values()];
}

export function lanesOf(session: SessionPage): TimelineLane[] {
  const byThread = <Item extends { agentId: string | null }>(items: Item[]) => groupBy(items, (it) => it.agentId);
  const switches = byThread(session.switches);
  const findings = byThread(session.findings.filter((it) => it.onTimeline));
  const events = byThread(session.events);
  const calls = byThread(session.markedCalls);
  const remarksOn = remarksAmong(session.markedCalls);
  const byDuplicate = new Map(session.agentList.map((agent) => [agent.twinId, agent]));
  const lane = ({ agent, depth = 0, extraBy }: Partial<AgentInTree>): TimelineLane => {
    const id = agent?.id ?? null;
    const { timeline, startedAt, model } = agent ?? session;
    const [own, ownEvents] = [switches.get(id) ?? [], events.get(id) ?? []];
    const timed = timesOf(own, ownEvents).map((at, index) => ({ ...(own[index] as SwitchDetail), at }));
    const start = timeOf(startedAt ?? timeline[0]?.from);
    const ends = !agent || agent.running ? [session.lastAt] : [agent.endedAt, timeline.at(-1)?.to, own.at(-1)?.at];
    const end = Math.max(start, ...ends.filter(isPresent).map(timeOf));
    // A finding that only restates an event needs no second mark.
    const marked = new Set(ownEvents.map(({ at }) => timeOf(at)));
    const marks = [
      ...ownEvents.map(eventMark),
      ...findingMarks(findings.get(id) ?? [], timed).filter(({ kind, at }) => kind !== "finding" || !marked.has(at)),
      ...(calls.get(id) ?? []).flatMap((call) => callMarks(call, remarksOn(call))),
    ];
    return {
      id,
      label: agent ? agent.label || shortId(agent.id) : "Main thread",
      depth,
      agent,
      extraBy,
      repeats: agent && byDuplicate.get(agent.id),
      stretches: stretchesOf(timeline, timed, start, end, model ?? agent?.asked ?? null),
      marks: marks.filter(({ at }) => Number.isFinite(at)).sort((a, b) => a.at - b.at),
    };
  };
  return [lane({}), ...inTreeOrder(session.agentList).map(lane)];
}

/** When the list is cut short, the lanes that need a look stay in it. */
export function importanceOf({ agent, repeats, marks }: TimelineLane): number {
  if (!agent) return 5;
  if (marks.some(({ kind }) => kind === "destructive")) return 4;
  return agent.extra || agent.recorded === false || repeats ? 3 : marks.length > 0 ? 2 : Number(agent.running);
}

export type ExtraTag = "extra" | "likely extra";

/** It is only likely where no more than a likeness of two tasks makes it extra. */
export function extraTagOf({ extraBy }: { extraBy?: AgentDetail }): ExtraTag | undefined {
  return extraBy && (extraBy.likely && extraBy.recorded ? "likely extra" : "extra");
}
