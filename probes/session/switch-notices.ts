/** Joins what hooks, the wire and a launch's result say to a thread's switches, so that each stays one finding. */

import { mayServe, sameModel } from "../clients/models.ts";
import { firstIndexWhere, flatMap } from "../util/collections.ts";
import { type Cause, type Fact, type FactOf, factsOfKind } from "./facts.ts";
import { isRefusal, isTurnResponse } from "./interruptions.ts";
import { isLoneSwap, type ModelHistory, type ModelSwitch, servedBy } from "./model-history.ts";
import { mayBePlanSwitch } from "./switch-cause.ts";
import type { Turn } from "./turns.ts";

type SwitchNotice = FactOf<"switch-notice">;

/** A hook is a process of its own, and may start this long after the event on a busy machine. */
const HOOK_DELAY_MS = 5000;

function describes(notice: SwitchNotice, change: ModelSwitch): boolean {
  const source = notice.evidence[0]?.source;
  // The wire shows a switch only when the new model starts to answer, however long that takes.
  const answeredAt = source === "wire" ? (change.response?.order ?? Infinity) : 0;
  return (
    notice.order >= change.since &&
    notice.order <= Math.max(change.anchor.order + HOOK_DELAY_MS, answeredAt) &&
    mayServe(notice.from, change.from) &&
    mayServe(notice.to, change.to) &&
    !change.facts.some((fact) => fact.kind === "switch-notice" && fact.evidence[0]?.source === source)
  );
}

/** A hook cannot tell a fallback from opusplan, which moves only the main thread. */
function mayBePlanMode(notice: SwitchNotice, cause: Cause): boolean {
  return cause === "unknown" && notice.thread === null;
}

function join(notice: SwitchNotice, change: ModelSwitch): void {
  change.facts.push(notice);
  if (change.cause !== "unknown") return;
  change.cause = notice.cause;
  change.provisional = mayBePlanMode(notice, notice.cause);
}

/** /clear and /rewind undo a fallback, and the hook that sees it gives no reason. /clear also starts a new session. */
function undoesFallback(notice: SwitchNotice, { switches }: ModelHistory, turn: Turn): boolean {
  if (turn.start === -Infinity && turn.facts.some((fact) => fact.kind === "restart" && fact.cleared)) return true;
  const last = switches.findLast(({ anchor }) => anchor.order <= notice.order);
  return last?.cause === "refusal" && mayServe(notice.from, last.to) && mayServe(notice.to, last.from);
}

/** A notice that matches no switch is one of its own, unless later responses show that it came to nothing. */
function addSwitch(notice: SwitchNotice, cause: Cause, refusals: readonly Fact[], history: ModelHistory): void {
  const { switches, current, answeredAt } = history;
  const { from, to } = notice;
  const isLatest = notice.order >= Math.max(answeredAt, switches.at(-1)?.anchor.order ?? 0);
  const isNews = current === undefined || !sameModel(current, to);
  const isFallback = cause !== "unknown" && cause !== "manual" && cause !== "resume" && cause !== "restored";
  const isLasting = isFallback || cause === "restored";
  const isKnown = !isLasting || switches.some((change) => sameModel(change.to, to) && change.cause === cause);
  if (!(isLatest && isNews) && isKnown) return;
  const provisional = mayBePlanMode(notice, cause) || cause === "resume";
  const index = firstIndexWhere(switches, ({ anchor }) => anchor.order > notice.order);
  switches.splice(index, 0, {
    from,
    to,
    cause,
    anchor: notice,
    facts: [notice, ...refusals],
    since: answeredAt,
    provisional,
  });
  if (!isLatest) return;
  history.current = to;
  if (cause === "manual") history.chosen = to;
  else if (isFallback) history.chosen ??= from;
}

function addLoneSwap(response: FactOf<"response">, { switches }: ModelHistory): void {
  const [from = "", to = ""] = [response.requested, servedBy(response)];
  if (switches.some((change) => sameModel(change.to, to) && change.cause !== "manual")) return;
  const cause = response.handover ? "refusal" : "upstream";
  switches.push({ from, to, cause, anchor: response, facts: [response], since: response.order, response });
}

/** Output leaves out an agent's last response, but the launch's result lists every model that it ran on. */
function addReportedSwitches(agent: FactOf<"agent">, history: ModelHistory): void {
  for (const [index, to] of agent.used?.entries() ?? []) {
    const from = agent.used?.[index - 1];
    if (!from || sameModel(from, to) || history.switches.some((change) => sameModel(change.to, to))) continue;
    history.switches.push({ from, to, cause: "unknown", anchor: agent, facts: [agent], since: agent.order });
    history.current = to;
  }
}

export function joinSwitchNotices(turns: readonly Turn[], history: ModelHistory): ModelHistory {
  for (const turn of turns) {
    let unanswered: Fact[] = [];
    for (const fact of turn.facts) {
      if (isRefusal(fact)) unanswered.push(fact);
      else if (isTurnResponse(fact)) unanswered = [];
      else if (fact.kind === "switch-notice") {
        const change = history.switches.find((it) => describes(fact, it));
        if (change) join(fact, change);
        else if (fact.cause !== "unknown") addSwitch(fact, fact.cause, [], history);
        else if (undoesFallback(fact, history, turn)) addSwitch(fact, "restored", [], history);
        else if (unanswered.length > 0) addSwitch(fact, "refusal", unanswered, history);
        // Under opusplan, each Shift+Tab through plan mode is one. The next response shows where it ends.
        else if (fact.thread !== null || !mayBePlanSwitch(fact)) addSwitch(fact, "unknown", [], history);
      }
    }
  }
  const facts = flatMap(turns, (turn) => turn.facts);
  for (const response of factsOfKind(facts, "response").filter(isLoneSwap)) addLoneSwap(response, history);
  for (const agent of factsOfKind(facts, "agent")) addReportedSwitches(agent, history);
  return history;
}
