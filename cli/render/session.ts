/** One session on one screen. */

import { SEVERITY_STYLE } from "../../notifier/colour.ts";
import { describeAnswers, incidentParts, sessionTitle } from "../../notifier/format.ts";
import { withNotes } from "../../notifier/notices.ts";
import { clockTime } from "../../notifier/sinks/terminal.ts";
import { clientName } from "../../probes/clients/list.ts";
import { displayName } from "../../probes/clients/models.ts";
import { PRICES_DATED } from "../../probes/clients/prices.ts";
import { type AnyProbe, probeOf } from "../../probes/detectors/list.ts";
import type { Finding } from "../../probes/finding.ts";
import type { Cost } from "../../probes/reports/cost.ts";
import type { AgentDetail, IncidentCost, SessionDetail } from "../../probes/reports/session-detail.ts";
import type { SessionLocation } from "../../probes/session/location.ts";
import type { SessionState } from "../../probes/state/session-state.ts";
import { statusSegment } from "../../probes/state/status-segment.ts";
import { groupBy, sumOf, unique } from "../../probes/util/collections.ts";
import { plural, sanitize, shorten, shortId } from "../../probes/util/text.ts";
import { paint } from "../output.ts";
import { counts, dateTime, modelNow, percent, price, shortPath } from "./format.ts";
import { stayLines } from "./stays.ts";
import { atMost, type Cell, indent, section, table } from "./table.ts";

function heading(session: SessionDetail & Partial<SessionLocation>, state: SessionState): string[] {
  const segment = statusSegment(state);
  const client = `${clientName(session.client)} ${session.clientVersion ?? ""}`.trim();
  const [from, to] = [dateTime(session.startedAt), dateTime(session.lastAt)];
  const span = from === to ? from : `${from} to ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to}`;
  const model = sanitize(`${session.ended ? "Ended" : session.displacedBy ? "Still" : "Now"} on ${modelNow(session)}.`);
  return [
    `${paint("bold", sanitize(sessionTitle(session.project, session.id, session)))}  ${sanitize(client)}, ${span}`,
    `${session.displacedBy ? paint("yellow", model) : model} Answers: ${sanitize(describeAnswers(session)[0])}.`,
    ...(segment ? [paint("yellow", `Open: ${segment}`)] : []),
  ];
}

/** The heading gives the day, unless the session spans several. */
function timeIn({ startedAt, lastAt }: SessionDetail, at: string | null): string {
  const dayOf = (time: string | null): string => dateTime(time).slice(0, 10);
  return dayOf(startedAt) === dayOf(lastAt) ? clockTime(at) : `${dayOf(at).padEnd(10)} ${clockTime(at)}`;
}

function findingLines(session: SessionDetail, part?: AnyProbe["about"]): string[] {
  return findingsIn(session, part).map((finding, _, all) => {
    const words = sanitize(withNotes(finding, all));
    return `${timeIn(session, finding.at)}  ${paint(SEVERITY_STYLE[finding.severity], words)}`;
  });
}

/** With no part, those that are about none. */
function findingsIn({ findings }: SessionDetail, part?: AnyProbe["about"]): Finding[] {
  return findings.filter(({ kind }) => probeOf(kind)?.about === part);
}

function modelLines(session: SessionDetail): string[] {
  const spans = session.timeline.map(({ model, from, responses }) => ({
    at: from,
    line: `${timeIn(session, from)}  ${sanitize(model ? displayName(model) : "An unnamed model")}, ${plural(responses, "response")}`,
  }));
  const events = findingsIn(session, "models");
  return [...findingLines(session, "models").map((line, index) => ({ at: events[index]?.at, line })), ...spans]
    .sort((a, b) => Date.parse(a.at ?? "") - Date.parse(b.at ?? "") || 0)
    .map(({ line }) => line);
}

function agentRow(agent: AgentDetail, depth: number): Cell[] {
  const duplicate = agent.twinId && `${agent.likely ? "likely " : ""}launched again as ${shortId(agent.twinId)}`;
  const unknown = !agent.recorded && "unknown to the session";
  const extra =
    agent.extra && `EXTRA: ${[unknown, duplicate].filter(Boolean).join(", ") || "launched by an extra agent"}`;
  const models =
    unique(agent.timeline.map((span) => span.model ?? ""))
      .map(displayName)
      .join(" → ") || displayName(agent.model ?? "");
  const notes = [
    extra || unknown,
    agent.continued && "launched before /clear",
    agent.continuedIn && `went on in ${shortId(agent.continuedIn)}`,
    agent.missingCalls !== undefined && "no file found",
    agent.running && "still running",
  ]
    .filter(Boolean)
    .join("; ");
  return [
    `${"  ".repeat(depth)}${shortId(agent.id)}`,
    shorten(agent.label, 40),
    models,
    agent.timeline.length > 0 ? price(agent.cost) : "",
    notes,
  ];
}

function agentLines(session: SessionDetail, most: number): string[] {
  const { agentList } = session;
  const ids = new Set(agentList.map((agent) => agent.id));
  const children = groupBy(agentList, (agent) =>
    agent.parent !== agent.id && ids.has(agent.parent ?? "") ? agent.parent : null,
  );
  const tree = (parent: string | null, depth: number): [AgentDetail, number][] =>
    (children.get(parent) ?? []).flatMap((agent) => [
      [agent, depth] as [AgentDetail, number],
      ...tree(agent.id, depth + 1),
    ]);
  const all = tree(null, 0);
  // When the list is cut short, the agents that need a look stay in it.
  const kept = new Set(
    all
      .toSorted(([a], [b]) => Number(b.extra) - Number(a.extra) || Number(b.running) - Number(a.running))
      .slice(0, most),
  );
  const shown = all.filter((entry) => kept.has(entry));
  const lines = table(
    null,
    shown.map(([agent, depth]) => agentRow(agent, depth)),
  );
  return [
    ...findingLines(session, "agents"),
    ...lines.map((line, index) => (shown[index]?.[0].extra ? paint("red", line) : line)),
    ...(all.length > shown.length ? [paint("dim", `and ${all.length - shown.length} more (--all lists them)`)] : []),
  ];
}

function callLines(session: SessionDetail, most: number): string[] {
  const { callList, denials, callsMayHaveRun, callsLowerBound } = session;
  const { "classifier-unavailable": unjudged = 0, ...denied } = denials;
  const deniedCount = sumOf(Object.values(denied), Number);
  const rate = (count: number): string => percent(count / Math.max(count, callList.length + session.agents.ran));
  const unproven = callList.filter((call) => call.outcome === "issued" && !call.recorded && call.effect !== "read");
  return [
    ...(session.calls.ran > 0 ? [counts(session.effects)] : []),
    ...atMost(most, findingLines(session, "calls")),
    ...atMost(
      most,
      unproven.map((call) =>
        sanitize(`${timeIn(session, call.at)}  ${call.tool} call "${call.label}" was withdrawn, and may have run.`),
      ),
    ),
    ...(callsMayHaveRun > unproven.length
      ? [`${plural(callsMayHaveRun - unproven.length, "more call")} had no result on record, and may have run.`]
      : []),
    ...(callsLowerBound ? [paint("yellow", sanitize(`This is a lower bound: ${callsLowerBound}.`))] : []),
    ...(deniedCount > 0 ? [`${deniedCount} denied (${rate(deniedCount)} of calls): ${counts(denied)}`] : []),
    ...(unjudged > 0
      ? [`${unjudged} stopped because the classifier could not judge (${rate(unjudged)} of calls)`]
      : []),
  ];
}

function isEmpty(cost: Cost): boolean {
  return Object.keys(cost.byModel).length === 0;
}

function incidentLine(incident: IncidentCost, session: SessionDetail): string[] {
  const { at, agentId } = incident;
  const parts = incidentParts(incident);
  return parts.length === 0
    ? []
    : [
        sanitize(
          `Incident from ${timeIn(session, at)}${agentId ? ` in agent ${shortId(agentId)}` : ""}: ${parts.join(", ")}`,
        ),
      ];
}

function costLines(session: SessionDetail, most: number): string[] {
  const { cost, sideCost, incidents, agentList } = session;
  const rows = Object.entries(cost.byModel).map(([model, it]): Cell[] => [
    displayName(model),
    it.input,
    it.cacheWrite + it.cacheWriteHour,
    it.cacheRead,
    it.output,
    price({ usd: it.usd, unpriced: [] }),
  ]);
  return [
    ...(rows.length > 0 ? table(["", "input", "cache write", "cache read", "output", ""], rows) : []),
    ...atMost(
      most,
      incidents.flatMap((incident) => incidentLine(incident, session)),
    ),
    ...(agentList.some(({ missingCalls }) => missingCalls !== undefined)
      ? ["This is too low: it leaves out the agents whose files were not found."]
      : []),
    ...(isEmpty(sideCost) ? [] : [sanitize(`Side requests, not counted above: ${price(sideCost)}`)]),
  ];
}

function flagLines({ firstFlag }: SessionDetail, most: number): string[] {
  if (!firstFlag) return [];
  const { requestId, loaded, read } = firstFlag;
  return [
    ...(requestId ? [`Request id, to report a false positive: ${sanitize(requestId)}`] : []),
    ...atMost(most, [
      ...loaded.map((file) => `Loaded before it: ${shortPath(file)}`),
      ...read.map((file) => `Read before it: ${shortPath(file)}`),
    ]),
  ];
}

function evidenceLines({ findings }: SessionDetail, most: number): string[] {
  const evidence = findings.filter(({ severity }) => severity !== "info").flatMap((finding) => finding.evidence);
  const byFolder = groupBy(
    groupBy(evidence, ({ file }) => file),
    ([file]) => file.slice(0, file.lastIndexOf("/") + 1),
  );
  return [...byFolder].flatMap(([folder, files]) => {
    const named = files.map(([file, lines]) =>
      sanitize(`${file.slice(folder.length)}:${unique(lines.map(({ line }) => line)).sort((a, b) => a - b)}`),
    );
    return named.length === 1 ? [shortPath(folder) + named[0]] : [shortPath(folder), ...indent(atMost(most, named))];
  });
}

export function renderSession(session: SessionDetail, state: SessionState, all: boolean): string[] {
  const [many, few] = all ? [Infinity, Infinity] : [10, 4];
  const { agents, calls, goals, cost } = session;
  const known = ({ ran, recorded }: typeof agents): string =>
    ran === recorded ? `${ran} ran` : `${ran} ran, the session knows of ${recorded}`;
  return [
    ...heading(session, state),
    ...section("Models", atMost(many, modelLines(session))),
    ...section("What the other model did", stayLines(session, many)),
    ...section(`Agents: ${known(agents)}`, agentLines(session, many)),
    ...section(`Calls: ${known(calls)}`, callLines(session, few)),
    ...section("Other findings", atMost(many, findingLines(session))),
    ...section("Goals", goals.length > 0 ? [goals.map((goal) => goal.outcome).join(", ")] : []),
    ...section(
      sanitize(`Cost: ${price(cost)}, an estimate at list prices of ${PRICES_DATED}`),
      costLines(session, few),
    ),
    ...section("First flag", flagLines(session, few)),
    ...section("Evidence", evidenceLines(session, few)),
  ];
}
