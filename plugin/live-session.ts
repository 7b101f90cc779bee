/**
 * The session as the plugin knows it: its own journal's facts. The probes get all of them. What a call waits for gets an
 * excerpt, without the calls and responses that nothing is wrong with, so that it costs the same however many came before.
 */

import { type Evaluation, evaluate } from "../probes/evaluate.ts";
import { addHookEvent } from "../probes/journals/hook-journal.ts";
import { addRowEvent } from "../probes/journals/plugin-journal.ts";
import { type FileContext, Row } from "../probes/jsonl/row.ts";
import { isDescribed } from "../probes/session/calls.ts";
import { Weight, weightAfter } from "../probes/session/excerpt.ts";
import type { CallDescription, Fact, FactOf } from "../probes/session/facts.ts";
import { recordsInterruption } from "../probes/session/interruptions.ts";
import { mergeInto } from "../probes/session/merge.ts";
import { workKeys } from "../probes/session/repeats.ts";
import { buildSession, type Session } from "../probes/session/session.ts";
import type { ProbeSettings } from "../probes/settings.ts";
import { amount, type Json, name } from "../probes/util/json.ts";

/** A command that is run over and over is compared with this many of its latest runs, and with all in the excerpt. */
const ALIKE_KEPT = 20;

/** A healthy session has these all the time. */
const ROUTINE_KINDS = new Set<Fact["kind"]>(["session", "prompt", "response", "call", "agent"]);

/** For this long after anything else, a launch or a response may be part of it. */
const UNFOLDING_MS = 60_000;

interface ThreadPosition {
  previous?: FactOf<"response">;
  latest?: FactOf<"response">;
  /** The latest response's calls. */
  calls: string[];
  /** Something has happened that the next response may answer or depend on. */
  keepsNext: boolean;
  /** The latest response holds one call twice. */
  hasTwins?: boolean;
}

export class LiveSession {
  /** The conversation may have lost sight of something. Until then only one response can hold a repeat. */
  hasIncident = false;
  /** Each grows with a change: to any fact, to the excerpt, and to a part of the excerpt that is not routine. */
  readonly revision = { whole: 0, excerpt: 0, notable: 0 };
  private notableAt = -Infinity;
  private readonly facts = new Map<string, Fact>();
  private readonly excerpt = new Set<string>();
  private readonly threads = new Map<string | null, ThreadPosition>();
  private readonly byWork = new Map<string, string[]>();
  private readonly context: FileContext;
  private readonly parents: LiveSession[] = [];
  private otherClients?: LiveSession;
  private lines = 0;
  private evaluated?: { revision: number; evaluation: Evaluation };
  private built?: { revision: LiveSession["revision"]; session: Session };

  constructor(
    readonly id: string,
    private settings: ProbeSettings,
  ) {
    const listener = { fact: (fact: Fact): void => this.take(fact), parseError(): void {} };
    this.context = { file: "journal", rules: [], state: { latest: 0 }, listener };
  }

  /** In facts. */
  get size(): number {
    return this.facts.size;
  }

  useSettings(settings: ProbeSettings): void {
    if (settings !== this.settings) this.noteChange(true);
    this.settings = settings;
  }

  add(entry: Json): void {
    const origin = { line: ++this.lines, session: this.id, thread: name(entry.agent) ?? null, at: amount(entry.at) };
    if (entry.event === "not-sent") return this.dropRequest(origin.thread);
    // These are the transcript's rows, seen before they reach the disk, and they prove as much.
    addRowEvent(entry, new Row(this.context, { ...origin, source: "transcript" }));
    addHookEvent(entry, new Row(this.context, { ...origin, source: "hook" }));
  }

  evaluate(): Evaluation {
    const revision = this.revision.whole;
    const isSettled = (fact: Fact): boolean => fact.kind !== "response" || fact.ended || this.excerpt.has(fact.key);
    if (this.evaluated?.revision !== revision) {
      const evaluation = evaluate(this.id, [...this.facts.values()].filter(isSettled), this.settings, false);
      this.evaluated = { revision, evaluation };
    }
    return this.evaluated.evaluation;
  }

  /** It has every agent and every incident. `upTo` is the kind of change that it must reflect. */
  excerptSession(upTo: "excerpt" | "notable" = "excerpt"): Session {
    if (!this.built || this.built.revision[upTo] !== this.revision[upTo]) {
      const session = buildSession(this.id, this.select(this.excerpt), this.settings, false);
      this.built = { revision: { ...this.revision }, session };
    }
    return this.built.session;
  }

  /** The excerpt with the calls that this one may repeat. Undefined when there are none. */
  around(call: CallDescription, agent?: string): Session | undefined {
    const alike = this.alike(call);
    const outside = [...this.fromParents(call), ...this.fromOtherClients(call, agent ?? null)];
    const mayRepeat = alike.length > 1 && (this.hasIncident || this.threads.get(agent ?? null)?.hasTwins);
    if (outside.length === 0 && !mayRepeat) return undefined;
    const facts = [...outside, ...this.select(new Set([...this.excerpt, ...alike]))];
    const session = buildSession(this.id, facts, this.settings, false);
    // A repeat stays, with what it repeats, so that a later run is not taken for it.
    if (session.repeats.size > 0) for (const key of alike) this.excerpt.add(key);
    return session;
  }

  /** Only the guard sees it. The transcript shows the rest. */
  addOtherClients(entry: Json): void {
    this.otherClients ??= new LiveSession(this.id, this.settings);
    this.otherClients.add(entry);
  }

  /** From a session that this one was forked from. Only the guard sees it, as its findings are that session's. */
  inherit(parent: LiveSession): void {
    if (parent.hasIncident) this.parents.push(parent);
  }

  private fromParents(call: CallDescription): Fact[] {
    return this.parents
      .filter((parent) => parent.alike(call).some((key) => parent.excerpt.has(key)))
      .flatMap((parent) => parent.select(new Set([...parent.excerpt, ...parent.alike(call)])))
      .filter(({ key }) => !this.facts.has(key));
  }

  /** As a branch of the asking thread that grows beside its own. */
  private fromOtherClients(call: CallDescription, thread: string | null): Fact[] {
    const calls = this.otherClients?.select(this.otherClients.alike(call)) ?? [];
    const [first] = calls;
    if (!first) return [];
    const mark = (name: string): Fact => ({
      ...first,
      kind: "branch",
      key: `branch:${name}`,
      thread,
      name,
      live: true,
    });
    return [mark(""), mark("other"), ...calls.map((fact) => ({ ...fact, thread, branch: "other" }))];
  }

  private dropRequest(id: string | null): void {
    const thread = this.threads.get(id);
    if (!thread?.latest) return;
    this.facts.delete(thread.latest.key);
    thread.latest = thread.previous;
    this.noteChange(true);
  }

  /** Of the excerpt. */
  private noteChange(isNotable: boolean): void {
    this.revision.whole++;
    this.revision.excerpt++;
    if (isNotable) this.revision.notable++;
  }

  private alike(call: CallDescription): string[] {
    const earlier = (key: string): string[] => this.byWork.get(key) ?? [];
    return call.effect === "read" ? [] : [...new Set(workKeys(call).flatMap(earlier))];
  }

  private select(keys: Iterable<string>): Fact[] {
    return [...keys].flatMap((key) => this.facts.get(key) ?? []);
  }

  private take(given: Fact): void {
    mergeInto(this.facts, given);
    const fact = this.facts.get(given.key) ?? given;
    const thread = this.threads.get(fact.thread) ?? { calls: [], keepsNext: true };
    this.threads.set(fact.thread, thread);
    if (fact.kind === "response") this.takeResponse(fact, thread);
    else if (fact.kind === "call") this.takeCall(fact, isDescribed(given), thread);
    else {
      this.excerpt.add(fact.key);
      thread.keepsNext = true;
    }
    if (
      recordsInterruption(fact) ||
      (fact.kind === "switch-notice" && fact.cause !== "manual") ||
      fact.kind === "compaction" ||
      (fact.kind === "call" && fact.resumesRun !== undefined)
    ) {
      this.hasIncident = true;
      for (const key of [thread.latest?.key ?? fact.key, ...thread.calls]) this.excerpt.add(key);
    }
    if (!ROUTINE_KINDS.has(fact.kind) || recordsInterruption(fact)) this.notableAt = given.order;
    if (fact.kind === "call" && fact.cutOff) {
      this.hasIncident = true;
      this.excerpt.add(fact.key);
    }
    // A guard's ruling says nothing of whether the call then ran.
    if (fact.kind === "guard" && fact.rule !== "switch") this.excerpt.add(`call:${fact.callId}`);
    // Any other call is in the excerpt because something is wrong with it.
    const isNotable = given.order - this.notableAt < UNFOLDING_MS || (fact.kind === "call" && !fact.task);
    if (this.excerpt.has(fact.key)) this.noteChange(isNotable);
    else this.revision.whole++;
  }

  private takeResponse(response: FactOf<"response">, thread: ThreadPosition): void {
    if (response.key !== thread.latest?.key)
      Object.assign(thread, { previous: thread.latest, calls: [], hasTwins: false });
    thread.latest = response;
    const weight = weightAfter(thread.previous, response);
    if (weight === Weight.trigger) this.notableAt = response.order;
    const standsOut = weight !== Weight.ordinary || response.refused === true;
    // A request is no answer until it has ended.
    if (!standsOut && !response.ended) return;
    if (standsOut || thread.keepsNext) this.excerpt.add(response.key);
    thread.keepsNext = standsOut;
  }

  private takeCall(call: FactOf<"call">, isNew: boolean, thread: ThreadPosition): void {
    if (!isNew || !isDescribed(call) || call.effect === "read") return;
    thread.hasTwins ||= this.alike(call).some((key) => thread.calls.includes(key));
    thread.calls.push(call.key);
    // A call can start after its response has been refused or withdrawn.
    const isLate = thread.latest?.refused || (call.responseId !== undefined && call.responseId !== thread.latest?.id);
    if (call.task || call.isWorkflow || isLate) this.excerpt.add(call.key);
    // It may be a repeat, which is news.
    else if (this.hasIncident && this.alike(call).some((key) => this.excerpt.has(key))) this.noteChange(true);
    for (const work of workKeys(call)) {
      const earlier = this.byWork.get(work) ?? [];
      const kept = earlier.filter((key, index) => index >= earlier.length - ALIKE_KEPT || this.excerpt.has(key));
      this.byWork.set(work, [...kept, call.key]);
    }
  }
}
