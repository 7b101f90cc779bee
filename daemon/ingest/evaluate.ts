/** Runs the probes over what has changed in a session, and stores what follows from it. */

import { type Evaluation, evaluate } from "../../probes/evaluate.ts";
import type { Finding } from "../../probes/finding.ts";
import { listAgents } from "../../probes/reports/agent-list.ts";
import { explainUntraced } from "../../probes/reports/lower-bound.ts";
import { sessionBudget } from "../../probes/session/agent-usage.ts";
import { type Agent, familyOf, taskOf } from "../../probes/session/agents.ts";
import { modelOf } from "../../probes/session/calls.ts";
import { isLaunch, Series, Tag, tagFacts, Weight } from "../../probes/session/excerpt.ts";
import type { Fact, Task } from "../../probes/session/facts.ts";
import { readModelState } from "../../probes/session/model-state.ts";
import { workKeys } from "../../probes/session/repeats.ts";
import type { Session } from "../../probes/session/session.ts";
import { similarity } from "../../probes/session/similarity.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { groupBy, isPresent, unique } from "../../probes/util/collections.ts";
import { agentIds, agentSpendOf, countAgents, saveAgent } from "../../store/sql/agents.ts";
import type { StoredFacts } from "../../store/sql/facts.ts";
import { mainThreadFindings, mainThreadFindingsOfKinds, type SessionFindings } from "../../store/sql/findings.ts";
import { saveCallMarks } from "../../store/sql/ledger.ts";
import { saveSessionSummary } from "../../store/sql/session-updates.ts";
import { addTag, clearTags, hasTag, isTagInUse, taggedFacts } from "../../store/sql/tags.ts";
import { type AgentChanges, mayPassLimit } from "./agent-limits.ts";
import { Excerpt } from "./excerpt.ts";
import { COUNTING_KINDS, concernsMainThread, excerptsSuffice, openAgentLimits } from "./probe-needs.ts";

/** Stands for the position of the earliest change when everything is to be evaluated. */
export const WHOLE = -Infinity;

/** A fact with no time at all, such as an agent's meta file, is as old as the others. */
function isNews(facts: readonly Fact[]): boolean {
  const timed = facts.filter(({ order }) => order > 0);
  return (timed.length > 0 ? timed : facts).some(({ evidence }) => evidence.some(({ history }) => !history));
}

export class SessionEvaluator {
  constructor(
    private readonly stored: StoredFacts,
    private readonly id: number,
    private readonly settings: ProbeSettings,
  ) {}

  /** With no position, only single agents have changed. They are evaluated alone unless an incident involves them. */
  run(from: number | null): Omit<SessionFindings, "quiet"> {
    if (from !== WHOLE && !excerptsSuffice(this.stored.store, this.id)) return this.run(WHOLE);
    const excerpt = this.load(from);
    const evaluation = this.evaluate(excerpt, from);
    const { session, findings, detections, failures } = evaluation;
    const involvedAt = from === null ? this.findInvolved(session) : undefined;
    if (involvedAt !== undefined) return this.run(involvedAt);

    // An agent with no file of its own goes by its launch's id.
    const launchIds = [...excerpt.facts.values()].filter(isLaunch).map(({ id }) => id);
    const threads = from === WHOLE ? undefined : new Set([...excerpt.threads, ...launchIds]);
    const changes = this.saveAgents(session, threads ?? agentIds(this.stored.store, this.id));
    this.saveTags(evaluation, excerpt);
    if (from !== WHOLE && this.passesAgentLimit(changes, from === null ? undefined : evaluation))
      return this.run(WHOLE);
    if (from !== null) this.saveSummary(session);
    const results = findings
      .filter(({ agentId }) => threads?.has(agentId ?? "") ?? true)
      .map((finding) => {
        return { finding, isNews: isNews(detections.get(finding)?.evidence ?? []) };
      });
    const context = { project: session.project, agents: countAgents(this.stored.store, this.id) };
    return { session: this.id, threads: threads && [...threads], context, results, failures };
  }

  private load(from: number | null): Excerpt {
    const { stored, id } = this;
    const excerpt = new Excerpt(stored, id, from ?? Infinity);
    if (!excerptsSuffice(stored.store, id)) excerpt.add([...stored.ofSession(id)]);
    for (const row of taggedFacts(stored.store, id, Tag.changed)) {
      excerpt.add([row]);
      if (row.weight >= Weight.basic) excerpt.addThread(row.thread);
    }
    if (from !== null) {
      const turnStart = stored.previous(Series.prompt, { session: id, thread: "", position: from, line: Infinity });
      for (const thread of ["", ...stored.threads(id, from === WHOLE ? Weight.waiting : Weight.trigger)])
        excerpt.addThread(thread);
      excerpt.addTagged(Tag.pinned);
      excerpt.addTagged(Tag.closed, turnStart?.position);
      if (from === WHOLE && this.hasPassedSpendLimit()) excerpt.add(stored.agentResponses(id));
    }
    // Old clients link an agent to its launch by the prompt alone, so any of these may belong together.
    const facts = [...excerpt.facts.values()];
    const linked = new Set(facts.flatMap((fact) => (fact.kind === "agent" ? (fact.launchIds ?? []) : [])));
    if (excerpt.addTagged(Tag.unlinkedLaunch) || facts.some((fact) => isLaunch(fact) && !linked.has(fact.id)))
      excerpt.addTagged(Tag.unlinkedAgent);
    return excerpt;
  }

  /** Which calls can be repeated shows only in the session, so the calls that may repeat them are read second. */
  private evaluate(excerpt: Excerpt, from: number | null): Evaluation {
    const { stored, id, settings } = this;
    const run = (): Evaluation => evaluate(stored.sessionName(id), [...excerpt.facts.values()], settings, false);
    const [first, size] = [run(), excerpt.facts.size];
    if (from === null) return first;
    const { repeatable, duplicates } = first.session;
    for (const [thread, own] of groupBy(repeatable, ({ call }) => call.fact.thread ?? "")) {
      const since = Math.max(
        from,
        own.reduce((first, { call }) => Math.min(first, call.fact.order), Infinity),
      );
      excerpt.add(stored.calls(id, thread, since, unique(own.flatMap(({ call }) => workKeys(call.fact)))));
    }
    for (const agent of duplicates.pairs.flatMap(({ first, again }) => [...familyOf(first), ...familyOf(again)]))
      excerpt.add(stored.calls(id, agent.id, WHOLE));
    return excerpt.facts.size === size ? first : run();
  }

  /** When the first of these agents, or of the launches that were turned down, touches an incident. */
  private findInvolved(session: Session): number | undefined {
    const { agents, calls } = session;
    const readFindings = (): Finding[] => mainThreadFindings(this.stored.store, this.id);
    const agent = agents.find((it) => this.isInvolved(it) || concernsMainThread(it, session, readFindings));
    if (agent) return agent.startedAt ?? 0;
    const denied = [...calls.values()].filter(({ outcome }) => outcome === "denied");
    return denied.find(({ fact }) => this.duplicatesTask(fact.task, fact.order))?.fact.order;
  }

  private isInvolved({ id: thread, fact, launches, parent, task, startedAt }: Agent): boolean {
    const { stored, id } = this;
    const start = startedAt ?? 0;
    const lastTrigger = (of: string): number => stored.latest(id, of, Weight.trigger)?.position ?? -Infinity;
    if (lastTrigger(thread) > -Infinity || lastTrigger(parent ?? "") >= start) return true;
    if (fact.kind === "agent" && fact.run && isTagInUse(stored.store, id, Tag.withdrawnWorkflow, 0)) return true;
    const keys = [fact.key, `agent:${parent}`, ...launches.map(({ key }) => key)];
    return keys.some((key) => hasTag(stored.store, id, key, Tag.pinned)) || this.duplicatesTask(task, start);
  }

  private duplicatesTask(task: Task | undefined, start: number): boolean {
    const { stored, id } = this;
    if (!task) return false;
    const atRisk = taggedFacts(stored.store, id, Tag.task, start).map((row) => taskOf(stored.decode(row)));
    return (
      isTagInUse(stored.store, id, Tag.work(task.exact), start) ||
      atRisk.some((other) => other && similarity(other, task) > 0)
    );
  }

  private saveAgents(session: Session, covered: Iterable<string>): AgentChanges {
    const { store } = this.stored;
    const agents = new Map(listAgents(session).map((agent) => [agent.id, agent]));
    const changes = { since: Infinity, nesting: false };
    for (const id of new Set([...agents.keys(), ...covered])) {
      const [after, before] = [agents.get(id), saveAgent(store, this.id, id, agents.get(id))];
      changes.nesting ||= (before?.parent ?? null) !== (after?.parent ?? null);
      if (before?.startedAt === after?.startedAt) continue;
      for (const start of [before?.startedAt, after?.startedAt].filter(isPresent))
        changes.since = Math.min(changes.since, Date.parse(start));
    }
    return changes;
  }

  private saveTags({ session, detections }: Evaluation, excerpt: Excerpt): void {
    const { store } = this.stored;
    const context = excerpt.threads.has("") ? [...detections.values()].flatMap((it) => it.context ?? []) : [];
    for (const key of excerpt.facts.keys()) clearTags(store, this.id, key);
    for (const tag of tagFacts(session, context)) addTag(store, this.id, tag);
  }

  /** Whether a probe that counts agents may have something new to say, which takes all of them to tell. */
  private passesAgentLimit(changes: AgentChanges, evaluation: Evaluation | undefined): boolean {
    const { store } = this.stored;
    if (changes.since === Infinity && !changes.nesting) return false;
    const findings = evaluation?.findings ?? mainThreadFindingsOfKinds(store, this.id, COUNTING_KINDS);
    const found = findings.filter(({ at }) => Date.parse(at ?? "") < changes.since);
    return openAgentLimits(this.settings, found).some((limit) => mayPassLimit(store, this.id, limit, changes));
  }

  private hasPassedSpendLimit(): boolean {
    return agentSpendOf(this.stored.store, this.id) > (sessionBudget(this.settings).usd ?? Infinity);
  }

  private saveSummary(session: Session): void {
    const { store } = this.stored;
    const { client, clientVersion, project, calls, repeats } = session;
    const lowerBound = explainUntraced(session);
    saveSessionSummary(store, this.id, { client, clientVersion, project, lowerBound, ...readModelState(session) });
    const marks = [...calls.values()].map((call) => ({
      id: call.fact.id,
      withdrawn: call.withdrawnBy !== undefined,
      repeats: repeats.get(call.fact.id)?.first.fact.id ?? null,
      model: modelOf(call),
    }));
    saveCallMarks(
      store,
      this.id,
      marks.filter(({ withdrawn, repeats }) => withdrawn || repeats),
    );
  }
}
