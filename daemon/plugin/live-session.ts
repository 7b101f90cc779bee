/**
 * The session as the plugin knows it: its own journal's facts. The guards and the status line get an excerpt, without
 * the calls and responses that nothing is wrong with, so that a call costs the same however many came before.
 */

import { type Evaluation, evaluate } from "../../probes/evaluate.ts";
import { addHookEvent } from "../../probes/journals/hook-journal.ts";
import { addRowEvent } from "../../probes/journals/plugin-journal.ts";
import { type FileContext, Row } from "../../probes/jsonl/row.ts";
import { isDescribed } from "../../probes/session/calls.ts";
import { Weight, weightAfter } from "../../probes/session/excerpt.ts";
import type { CallDescription, Fact, FactOf } from "../../probes/session/facts.ts";
import { recordsInterruption } from "../../probes/session/interruptions.ts";
import { mergeInto } from "../../probes/session/merge.ts";
import { workKeys } from "../../probes/session/repeats.ts";
import { buildSession, type Session } from "../../probes/session/session.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { amount, type Json, name } from "../../probes/util/json.ts";

/** A command that is run over and over is compared with this many of its latest runs, and with all in the excerpt. */
const ALIKE_KEPT = 20;

interface ThreadPosition {
  previous?: FactOf<"response">;
  latest?: FactOf<"response">;
  /** The latest response's calls. */
  calls: string[];
  /** Something has happened that the next response may answer or depend on. */
  keepsNext: boolean;
}

export class LiveSession {
  /** A refusal, a switch or a compaction has happened. Until then nothing can be a repeat. */
  hasIncident = false;
  /** Grows whenever the excerpt may give other findings. */
  revision = 0;
  private readonly facts = new Map<string, Fact>();
  private readonly excerpt = new Set<string>();
  private readonly threads = new Map<string | null, ThreadPosition>();
  private readonly byWork = new Map<string, string[]>();
  private readonly context: FileContext;
  private lines = 0;
  private cached?: { revision: number; evaluation: Evaluation };

  constructor(
    readonly id: string,
    private settings: ProbeSettings,
  ) {
    const listener = { fact: (fact: Fact): void => this.take(fact), parseError(): void {} };
    this.context = { file: "journal", rules: [], state: { latest: 0 }, listener };
  }

  useSettings(settings: ProbeSettings): void {
    if (settings !== this.settings) this.revision++;
    this.settings = settings;
  }

  add(entry: Json): void {
    const origin = { line: ++this.lines, session: this.id, thread: name(entry.agent) ?? null, at: amount(entry.at) };
    if (entry.event === "not-sent") return this.dropRequest(origin.thread);
    // These are the transcript's rows, seen before they reach the disk, and they prove as much.
    addRowEvent(entry, new Row(this.context, { ...origin, source: "transcript" }));
    addHookEvent(entry, new Row(this.context, { ...origin, source: "hook" }));
  }

  /** The findings, from the excerpt. */
  evaluate(): Evaluation {
    if (this.cached?.revision !== this.revision) {
      const evaluation = evaluate(this.id, this.select(this.excerpt), this.settings, false);
      this.cached = { revision: this.revision, evaluation };
    }
    return this.cached.evaluation;
  }

  /** With every call and every response's cost. */
  evaluateWhole(): Evaluation {
    const isSettled = (fact: Fact): boolean => fact.kind !== "response" || fact.ended || this.excerpt.has(fact.key);
    return evaluate(this.id, [...this.facts.values()].filter(isSettled), this.settings, false);
  }

  /** The excerpt with the calls that this one may repeat. Undefined when there are none. */
  around(call: CallDescription): Session | undefined {
    const alike = this.alike(call);
    if (!this.hasIncident || alike.length < 2) return undefined;
    return buildSession(this.id, this.select(new Set([...this.excerpt, ...alike])), this.settings, false);
  }

  /** Puts a repeat, and what it repeats, in the excerpt. */
  keepAlike(call: CallDescription): void {
    for (const key of this.alike(call)) this.excerpt.add(key);
    this.revision++;
  }

  private dropRequest(id: string | null): void {
    const thread = this.threads.get(id);
    if (!thread?.latest) return;
    this.facts.delete(thread.latest.key);
    thread.latest = thread.previous;
    this.revision++;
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
      fact.kind === "compaction"
    ) {
      this.hasIncident = true;
      for (const key of [thread.latest?.key ?? fact.key, ...thread.calls]) this.excerpt.add(key);
    }
    if (this.excerpt.has(fact.key)) this.revision++;
  }

  private takeResponse(response: FactOf<"response">, thread: ThreadPosition): void {
    if (response.key !== thread.latest?.key) Object.assign(thread, { previous: thread.latest, calls: [] });
    thread.latest = response;
    const standsOut = weightAfter(thread.previous, response) !== Weight.ordinary || response.refused === true;
    // A request is no answer until it has ended.
    if (!standsOut && !response.ended) return;
    if (standsOut || thread.keepsNext) this.excerpt.add(response.key);
    thread.keepsNext = standsOut;
  }

  private takeCall(call: FactOf<"call">, isNew: boolean, thread: ThreadPosition): void {
    if (!isNew || !isDescribed(call) || call.effect === "read") return;
    thread.calls.push(call.key);
    // A call can start after its response has been refused or withdrawn.
    const isLate = thread.latest?.refused || (call.responseId !== undefined && call.responseId !== thread.latest?.id);
    if (call.task || isLate) this.excerpt.add(call.key);
    for (const work of workKeys(call)) {
      const earlier = this.byWork.get(work) ?? [];
      const kept = earlier.filter((key, index) => index >= earlier.length - ALIKE_KEPT || this.excerpt.has(key));
      this.byWork.set(work, [...kept, call.key]);
    }
  }
}
