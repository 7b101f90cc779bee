/** What was done on each model that nobody chose, so that the operator knows what to review. */

import { mayServe } from "../clients/models.ts";
import { familyOf } from "../session/agents.ts";
import { type Call, mayChangeSomething, mayHaveRun, modelOf, type Outcome } from "../session/calls.ts";
import { type Cause, type Fact, factsOfKind } from "../session/facts.ts";
import { isTurnResponse } from "../session/interruptions.ts";
import {
  isChosenAtPause,
  isInherited,
  isOperators,
  type ModelSwitch,
  momentOf,
  servedBy,
} from "../session/model-history.ts";
import { isUnwanted } from "../session/model-state.ts";
import type { Session, Thread } from "../session/session.ts";
import { firstIndexWhere, groupBy, unique } from "../util/collections.ts";
import { once } from "../util/lazy.ts";
import { isoTime } from "../util/text.ts";

export interface StayCall {
  id: string;
  agentId: string | null;
  at: string | null;
  tool: string;
  /** For a commit, the first line of its message. */
  label: string;
  outcome: Outcome;
}

export interface Stay {
  agentId: string | null;
  model: string;
  /** The model that the thread had left. */
  insteadOf: string;
  cause: Cause;
  from: string | null;
  /** Null when the thread never left it. */
  to: string | null;
  files: string[];
  commits: StayCall[];
  outward: StayCall[];
  destructive: StayCall[];
  /** Calls that may have changed something and do not say what, such as scripts. */
  otherCalls: number;
}

/** Each switch that led to a model that nobody chose, with the switch that left the chosen one. */
function findDepartures(switches: ModelSwitch[], session: Session): Map<ModelSwitch, ModelSwitch> {
  const departures = new Map<ModelSwitch, ModelSwitch>();
  let departure: ModelSwitch | undefined;
  for (const change of switches) {
    const isBack = departure !== undefined && mayServe(departure.from, change.to);
    if (isBack || isOperators(change.cause) || isChosenAtPause(change)) departure = undefined;
    if (isUnwanted(change, session) && !isChosenAtPause(change)) departure ??= change;
    if (departure) departures.set(change, departure);
  }
  return departures;
}

/** The last switch before the call, unless its model shows that it was stamped on the wrong side of one. */
function switchBefore(call: Call, switches: ModelSwitch[]): ModelSwitch | undefined {
  const next = firstIndexWhere(switches, ({ anchor }) => anchor.order > call.fact.order);
  const model = modelOf(call);
  const fits = (change: ModelSwitch | undefined): boolean => Boolean(model && change && mayServe(change.to, model));
  const [last, coming] = [switches[next - 1], switches[next]];
  if (!model || fits(last)) return last;
  if (call.aborted && last && mayServe(last.from, model)) return switches[next - 2];
  return coming && fits(coming) && call.fact.order > coming.since ? coming : last;
}

function toStayCall({ fact, outcome }: Call, label = fact.label): StayCall {
  return { id: fact.id, agentId: fact.thread, at: isoTime(fact.at), tool: fact.tool, label, outcome };
}

/** A file tool that failed wrote nothing. A command that failed may have got part of the way. */
function filesOf({ fact, outcome }: Call): string[] {
  if (fact.path === undefined) return fact.writes ?? [];
  return outcome === "failed" ? [] : (fact.writes ?? [fact.path]);
}

function summarise(calls: Call[]): Pick<Stay, "files" | "commits" | "outward" | "destructive" | "otherCalls"> {
  const changing = calls
    .filter((call) => !call.fact.inherited && mayHaveRun(call) && mayChangeSomething(call))
    .sort((a, b) => a.fact.order - b.fact.order);
  const byEffect = groupBy(changing, ({ fact }) => fact.effect);
  const unnamed = byEffect.get("write")?.filter(({ fact }) => !(fact.path ?? fact.writes ?? fact.commits)) ?? [];
  return {
    files: unique(changing.flatMap(filesOf)),
    commits: changing.flatMap((call) => (call.fact.commits ?? []).map((line) => toStayCall(call, line || undefined))),
    outward: (byEffect.get("outward") ?? []).map((call) => toStayCall(call)),
    destructive: (byEffect.get("destructive") ?? []).map((call) => toStayCall(call)),
    otherCalls: unnamed.length + (byEffect.get("unknown")?.length ?? 0),
  };
}

/** A thread's time on one model that nobody chose. */
interface Stretch {
  change: ModelSwitch;
  departure: ModelSwitch;
  next?: ModelSwitch;
  /** Picking the model that the thread is on makes it the operator's, with no switch. */
  pick?: Fact;
  /** Those of the agents that were launched meanwhile. */
  delegated: Thread[];
}

function stretchesIn(thread: Thread, session: Session): Stretch[] {
  const { switches } = thread.history;
  const departures = findDepartures(switches, session);
  if (departures.size === 0) return [];
  const choices = factsOfKind(thread.facts, "choice");
  const launched = groupBy(
    session.agents.filter(({ parent }) => parent === thread.id),
    ({ startedAt }) => switches[firstIndexWhere(switches, ({ anchor }) => anchor.order > (startedAt ?? 0)) - 1],
  );
  return switches.flatMap((change, index) => {
    const [departure, next] = [departures.get(change), switches[index + 1]];
    if (!departure) return [];
    const pick = choices.find(
      ({ order, models }) =>
        order > change.anchor.order &&
        order < (next?.anchor.order ?? Infinity) &&
        models.some((model) => mayServe(model, change.to)),
    );
    const delegated = (launched.get(change) ?? [])
      .filter(({ startedAt }) => (startedAt ?? 0) < (pick?.order ?? Infinity))
      .flatMap(familyOf)
      .flatMap(({ id }) => session.threads.get(id) ?? []);
    return { change, departure, next, pick, delegated };
  });
}

/** `listed` holds the calls that an agent's own stay has taken. */
function staysIn(thread: Thread, session: Session, listed: Set<Call>): Stay[] {
  const callsAfter = once(() => groupBy(thread.calls, (call) => switchBefore(call, thread.history.switches)));
  return stretchesIn(thread, session).flatMap(({ change, departure, next, pick, delegated }): Stay[] => {
    const own = (callsAfter().get(change) ?? []).filter(({ fact }) => fact.order < (pick?.order ?? Infinity));
    const isOnModel = (call: Call): boolean => !listed.has(call) && mayServe(change.to, modelOf(call) ?? change.to);
    const calls = [...own, ...delegated.flatMap((it) => it.calls).filter(isOnModel)];
    for (const call of calls) listed.add(call);
    if (isInherited(change) && calls.every(({ fact }) => fact.inherited)) return [];
    return [
      {
        agentId: thread.id,
        model: change.to,
        insteadOf: departure.from,
        cause: change.cause === "restored" ? departure.cause : change.cause,
        from: isoTime(momentOf(change).at),
        to: isoTime((pick ?? (next && momentOf(next)))?.at),
        ...summarise(calls),
      },
    ];
  });
}

/** The session's own responses in all of its stays. */
export function findUnchosenResponses(session: Session): Fact[] {
  const inStays = [...session.threads.values()].flatMap((thread) =>
    stretchesIn(thread, session).flatMap(({ change, next, pick, delegated }) => {
      const indexOf = (at: number): number => firstIndexWhere(thread.facts, ({ order }) => order >= at);
      const start = Math.min(change.anchor.order, change.response?.order ?? Infinity);
      const own = thread.facts.slice(indexOf(start), indexOf((pick ?? next?.anchor)?.order ?? Infinity));
      return [...own, ...delegated.flatMap(({ facts }) => facts)]
        .filter(isTurnResponse)
        .filter((it) => !it.inherited && mayServe(change.to, servedBy(it) ?? it.requested ?? change.to));
    }),
  );
  return unique(inStays);
}

/** A stay takes in the agents that were launched during it, as far as they ran on its model. */
export function listStays(session: Session): Stay[] {
  const listed = new Set<Call>();
  const agentsFirst = [...session.threads.values()].reverse();
  return agentsFirst
    .map((thread) => staysIn(thread, session, listed))
    .reverse()
    .flat();
}
