/**
 * The note that tells the model of a fallback. It needs the client's own record, or a switch that withdrew a call:
 * a switch alone may be opusplan. It gives no reason for the fallback, and no advice.
 */

import { displayName, sameModel } from "../clients/models.ts";
import { didRun, isMissing } from "../session/calls.ts";
import { type Fact, factsOfKind } from "../session/facts.ts";
import { isChosenAtPause } from "../session/model-history.ts";
import { isAutomatic } from "../session/model-state.ts";
import type { Session, Thread } from "../session/session.ts";
import { mayBePlanSwitch } from "../session/switch-cause.ts";
import { countBy, unique } from "../util/collections.ts";
import { amount, flag, type Json, name, objects, text } from "../util/json.ts";
import { withoutTags } from "../util/text.ts";
import { LISTED } from "../wording.ts";
import { nameCall } from "./question.ts";
import { attemptsIn, findUnfinishedLaunches, mayBeRepeated } from "./repeats.ts";

interface Switch {
  from: string;
  to: string;
  at: number;
  /** The operator chose it when the session paused. */
  chosen?: boolean;
  /** The record of a fallback after a refusal. Each is a switch of its own. */
  key?: string;
}

/** All that the note says. It only grows, because a client can drop or compact away an earlier note. */
export interface Told {
  switches: Switch[];
  calls: { id: string; name: string; ran: boolean }[];
}

const SAME_SWITCH_MS = 10_000;
const CALLS_LISTED = 20;

export function readTold(stored: Json): Told {
  return {
    switches: objects(stored.switches).map((it) => ({
      from: name(it.from) ?? "",
      to: name(it.to) ?? "",
      at: amount(it.at),
      chosen: flag(it.chosen === true),
      key: name(it.key),
    })),
    calls: objects(stored.calls).map((it) => ({
      id: name(it.id) ?? "",
      name: text(it.name) ?? "",
      ran: it.ran === true,
    })),
  };
}

function recordedSwitch(fact: Fact): Switch[] {
  if (fact.kind === "response" && fact.handover?.from)
    return [{ from: fact.handover.from, to: fact.handover.to, at: 0 }];
  // A restriction applies before the first request, so the conversation has seen no change.
  if (fact.kind !== "fallback" || fact.cause === "restricted" || !fact.from || !fact.to) return [];
  // Other fallbacks come anew with every turn, and are told once.
  return [
    { from: fact.from, to: fact.to, at: 0, ...(fact.cause === "refusal" && { at: fact.at ?? 0, key: fact.key }) },
  ];
}

function isSameSwitch(a: Switch, b: Switch): boolean {
  if (a.key && b.key) return a.key === b.key;
  return sameModel(a.from, b.from) && sameModel(a.to, b.to) && Math.abs(a.at - b.at) < SAME_SWITCH_MS;
}

/** Hooks do not say whether such a switch is a fallback or opusplan. A return, as by /rewind or /clear, is neither. */
function noticedSwitches(thread: Thread): Switch[] {
  const returns = new Set(thread.history.switches.flatMap(({ cause, facts }) => (cause === "restored" ? facts : [])));
  return factsOfKind(thread.facts, "switch-notice")
    .filter((notice) => notice.cause === "unknown" && !returns.has(notice))
    .map(({ from, to, at, pausesOnFlag }) => ({ from, to, at: at ?? 0, chosen: pausesOnFlag }));
}

/**
 * A switch has just happened, and the record that would explain it may be on its way to the disk.
 * The first batch after it waits, or the turn's end when there was no batch.
 */
export function awaitsRecord(session: Session, told: Told, endsTurn: boolean): boolean {
  const batches = unique(session.main.facts.map((fact) => (fact.kind === "call" ? (fact.batchedAt ?? 0) : 0)));
  return noticedSwitches(session.main)
    .filter((it) => !mayBePlanSwitch(it) && batches.filter((at) => at > it.at).length === (endsTurn ? 0 : 1))
    .some((it) => !told.switches.some((known) => isSameSwitch(known, it)));
}

/** No record tells of an agent's fallback, but its file shows the switch. */
function agentSwitches({ id, history }: Thread): Switch[] {
  const fallbacks = id === null ? [] : history.switches.filter((it) => isAutomatic(it) && it.cause !== "upstream");
  return fallbacks.filter((it) => !it.atStart || it.cause === "refusal").map(({ from, to }) => ({ from, to, at: 0 }));
}

export function addToTold(told: Told, session: Session, thread: Thread = session.main): Told {
  const withdrawn = attemptsIn(thread, session).filter((call) => mayBeRepeated(call) && isMissing(call));
  const withdrewCall = ({ at }: Switch): boolean =>
    withdrawn.some(({ fact, turn }) => (fact.at ?? 0) < at && at < turn.end);
  const picks = thread.history.switches
    .filter(isChosenAtPause)
    .map(({ from, to, anchor }) => ({ from, to, at: anchor.at ?? 0 }));
  const switches = [...told.switches];
  const recorded = thread.id === null ? thread.facts.flatMap(recordedSwitch) : agentSwitches(thread);
  for (const it of [...recorded, ...noticedSwitches(thread).filter(withdrewCall)]) {
    const known = switches.findIndex((other) => isSameSwitch(other, it));
    const chosen = flag(it.chosen === true || picks.some((pick) => isSameSwitch(pick, it)));
    if (known === -1) switches.push({ ...it, chosen });
    else if (it.key) switches[known] = { ...it, chosen: switches[known]?.chosen ?? chosen };
  }
  if (switches.length === 0) return told;
  const calls = new Map(told.calls.map((call) => [call.id, call]));
  const agentIds = new Map(session.agents.flatMap(({ id, launchIds }) => [id, ...launchIds].map((it) => [it, id])));
  const unfinished = findUnfinishedLaunches(session);
  for (const call of withdrawn) {
    const { id, task } = call.fact;
    const agent = task && agentIds.get(id);
    // TaskStop and SendMessage take only the whole id.
    const about = unfinished.has(id)
      ? "stopped before it had finished"
      : agent && !agent.startsWith("toolu_") && `id ${agent}`;
    const name = `${nameCall(call.fact)}${about ? ` (${about})` : ""}`;
    calls.set(id, { id, name, ran: didRun(call) || calls.get(id)?.ran === true });
  }
  return { switches, calls: [...calls.values()] };
}

function wordSwitches(switches: Switch[], where: string): string {
  const list = (some: Switch[]): string =>
    Object.entries(countBy(some, ({ from, to }) => `from ${displayName(from)} to ${displayName(to)}`))
      .map(([change, count = 1]) => (count > 1 ? `${count} times ${change}` : change))
      .join(", ");
  const [chosen, automatic] = [list(switches.filter((it) => it.chosen)), list(switches.filter((it) => !it.chosen))];
  return [
    automatic &&
      `Claude Code changed the model automatically ${where}, ${automatic}. The client did this, not the operator.`,
    chosen && `The session paused, and the operator chose to change the model, ${chosen}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function wordTold({ switches, calls }: Told, where: string, whose: string): string[] {
  if (switches.length === 0) return [];
  const lines = calls.map(({ name, ran }) => `- ${ran ? "ran" : "may have run"}: ${name}`);
  const earlier = lines.length - CALLS_LISTED;
  return [
    `swapwatch: ${wordSwitches(switches, where)}`,
    ...(lines.length > 0 ? [`These came from a response that was withdrawn, so ${whose} does not show them:`] : []),
    ...(earlier > 0 ? [`(${earlier} earlier not listed)`] : []),
    ...lines.slice(-CALLS_LISTED),
  ];
}

/** An agent is told of its own fallbacks, and of the main thread's where something ran that it might do again. */
export function wordNote(main: Told, agent?: Told): string | undefined {
  const lines = agent
    ? [
        ...(main.calls.length > 0 ? wordTold(main, "in the session that launched you", "that session") : []),
        ...wordTold(agent, "during your task", "the conversation"),
      ]
    : wordTold(main, "during this session", "the conversation");
  return lines.length > 0 ? withoutTags(lines.join("\n")) : undefined;
}

/** The same for the operator, from a hook. */
export function wordNotice({ switches, calls }: Told): string | undefined {
  const last = switches.at(-1);
  if (!last) return undefined;
  const times = switches.length > 1 ? ` (switch ${switches.length} of this session)` : "";
  const listed = calls.slice(-LISTED).map(({ name, ran }) => `${name}${ran ? "" : " (perhaps)"}`);
  const more = calls.length > LISTED ? ` and ${calls.length - LISTED} more` : "";
  const withdrawn = calls.length > 0 ? ` Ran in a withdrawn response: ${listed.join(", ")}${more}.` : "";
  return `${displayName(last.from)} → ${displayName(last.to)}, ${last.chosen ? "chosen at the pause" : "automatic"}${times}.${withdrawn}`;
}

const NOTHING_TOLD: Told = { switches: [], calls: [] };

/** From a session that holds all of its incidents. */
export function noteFor(session: Session, agent: string | null): string | undefined {
  const main = addToTold(NOTHING_TOLD, session);
  if (agent === null) return wordNote(main);
  const thread = session.threads.get(agent);
  return wordNote(main, thread ? addToTold(NOTHING_TOLD, session, thread) : NOTHING_TOLD);
}
