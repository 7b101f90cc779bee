/** Follows one thread from model to model, and keeps what may explain each switch. */

import { isAlias, isDeploymentOf, isOpaque, mayServe, sameModel } from "../clients/models.ts";
import { type Cause, type Fact, type FactOf, isOnlyPrintedByAgent } from "./facts.ts";
import { isTurnResponse } from "./interruptions.ts";
import { isOperators, type ModelHistory, type ModelSwitch, servedBy, skillOf } from "./model-history.ts";
import { explainSwitch, fits, leadsTo, type SwitchContext } from "./switch-cause.ts";
import type { Turn } from "./turns.ts";
import { WayBack } from "./way-back.ts";

class HistoryBuilder {
  readonly history: ModelHistory = { switches: [], ignoredSkills: [], chosenFor: new Map(), answeredAt: 0 };
  private turn = 0;
  private context: SwitchContext = { plans: [] };
  /** What the client requests, which an upstream swap leaves unchanged. */
  private asked?: string;
  private announced?: FactOf<"request">;
  private previous?: FactOf<"response">;
  private readonly wayBack = new WayBack();

  constructor(start: string | undefined) {
    this.history.current = start;
  }

  take(fact: Fact): void {
    const { context } = this;
    if (isTurnResponse(fact)) this.takeResponse(fact);
    else if (fact.kind === "fallback") this.takeFallback(fact);
    else if (fact.kind === "request") this.takeRequest(fact);
    else if (fact.kind === "choice") this.takeChoice(fact);
    else if (fact.kind === "refusal") this.takeRefusal(fact);
    else if (fact.kind === "model-override")
      context.modelOverride = fact.skill ? fact : (context.modelOverride ?? fact);
    else if (fact.kind === "plan") context.plans.push(fact);
    else if (fact.kind === "restart" && !fact.cleared) this.takeRestart(fact);
    else if (fact.kind === "error" && fact.cause) context.error = fact;
  }

  endTurn(): void {
    const { choice, plans, restart, keepsModel } = this.context;
    this.turn++;
    this.context = { choice, plans, restart, keepsModel };
  }

  /** Each source tells of a restart, and one that saw an upgrade has the last word. */
  private takeRestart(restart: FactOf<"restart">): void {
    const { context } = this;
    context.restart = restart;
    if (context.keepsModel !== false) context.keepsModel = restart.keepsModel ?? context.keepsModel;
  }

  /** The first request on record is the operator's choice, unless a pick or an automatic switch has come between. */
  private noteRequest(model: string): void {
    const { history } = this;
    if (history.chosen !== undefined && !(isAlias(history.chosen) && sameModel(history.chosen, model))) return;
    const automatic = history.switches.find((it) => it.anchor.kind === "fallback");
    history.chosen = automatic?.from ?? model;
    history.firstChosen ??= history.chosen;
  }

  private choose(model: string): void {
    this.history.chosen = model;
    if (!this.previous) this.history.firstChosen ??= model;
    this.wayBack.forget();
  }

  private takeRequest(request: FactOf<"request">): void {
    const isFirst = !this.announced && !this.previous && this.history.switches.length === 0;
    this.announced = request;
    if (!isFirst) return;
    this.noteRequest(request.model);
    // A differing request proves nothing yet: the response that follows shows the switch.
    const { current } = this.history;
    if (current === undefined || (isAlias(current) && sameModel(current, request.model)))
      this.history.current = request.model;
  }

  private takeChoice(fact: FactOf<"choice">): void {
    this.context.choice = { fact, turn: this.turn };
    this.history.choseAt = fact.order;
  }

  private takeRefusal(fact: FactOf<"refusal"> | FactOf<"response">): void {
    const { refusal } = this.context;
    this.context.refusal = {
      facts: [...(refusal?.facts ?? []), fact],
      requested: refusal?.requested ?? this.announced?.model,
    };
    if (fact.kind === "refusal" && fact.model && !this.previous) this.noteRequest(fact.model);
  }

  private takeFallback(record: FactOf<"fallback">): void {
    const { from, to, cause } = record;
    if (to === undefined) this.takeNotice(record);
    else if (cause === "restricted" && from !== undefined) this.takeRestriction(from, to, record);
    else this.fallBack(from, to, cause, record);
  }

  /** The operator asked for `from`, which never ran. Transcript and output both say so, and so does each resume. */
  private takeRestriction(from: string, to: string, record: Fact): void {
    const { history } = this;
    const last = history.switches.at(-1);
    if (sameModel(from, to) || (last?.cause === "restricted" && last.from === from && last.to === to)) return;
    // Output and hooks announce the substitute as the model that was asked for.
    if (!this.previous) history.firstChosen = from;
    this.choose(from);
    history.current = from;
    this.context = { plans: [] };
    this.addSwitch(to, "restricted", record, []);
    this.asked = to;
  }

  /** A notice in prose explains the switch beside it. Old clients write it after the answer. */
  private takeNotice(notice: FactOf<"fallback">): void {
    const last = this.history.switches.at(-1);
    const explainsLast = last?.cause === "unknown" || (last?.cause === "restored" && leadsTo(notice, last.to));
    if (last?.turn === this.turn && explainsLast) this.describe(last, notice.cause, notice);
    else {
      this.context.notice = notice;
      if (!last) this.startFromNotice(notice);
    }
  }

  /** In a thread's first turn, the notice may be all that names the model that was left. */
  private startFromNotice(notice: FactOf<"fallback">): void {
    const { history } = this;
    const { current } = history;
    if (!notice.mentioned || (current !== undefined && (isOpaque(current) || !leadsTo(notice, current)))) return;
    this.noteRequest(notice.mentioned.from);
    history.current = notice.mentioned.from;
    if (current === undefined) return;
    this.context.notice = undefined;
    this.addSwitch(current, notice.cause, notice, []);
  }

  private describe(change: ModelSwitch, cause: Cause, fact: Fact): void {
    const wasReturn = change.cause === "restored";
    change.cause = cause;
    if (!change.facts.includes(fact)) change.facts.push(fact);
    if (wasReturn) this.wayBack.record(change);
  }

  private fallBack(from: string | undefined, to: string, cause: Cause, fact: Fact): void {
    const { history, context } = this;
    if (from !== undefined && !context.choice && !history.switches.some((it) => isOperators(it.cause)))
      this.noteRequest(from);
    if (this.joinLastSwitch(to, cause, fact)) return;
    this.context = { ...context, refusal: undefined, notice: undefined, error: undefined };
    if (from !== undefined) this.leave(from, fact);
    this.context = { plans: [] };
    if (history.current !== undefined && history.current !== to)
      this.addSwitch(to, cause, fact, context.refusal?.facts ?? []);
    history.current = to;
    this.asked = to;
  }

  /** Returns whether a fallback to the model that the thread is already on only repeats the last switch. */
  private joinLastSwitch(to: string, cause: Cause, fact: Fact): boolean {
    const { current, switches } = this.history;
    const last = switches.at(-1);
    if (!last || current === undefined || isOpaque(current) || !(sameModel(current, to) || last.to === to))
      return false;
    const isSameSwitch = last.turn === this.turn && !isOperators(last.cause) && last.cause !== "restored";
    if (isSameSwitch && fact.kind === "fallback") this.describe(last, cause, fact);
    // The client drops back after one turn and falls again, or the server keeps routing: the answers never moved.
    const isRenewed = cause !== "refusal" || fact.kind === "response";
    return isSameSwitch || (isRenewed && !this.context.choice);
  }

  /** A fallback names the model that it left, and so shows that the thread had come to it. */
  private leave(from: string, fact: Fact): void {
    const { history } = this;
    const { choice } = this.context;
    const last = history.switches.at(-1);
    // The client went on asking for it while a gateway answered with another. That is no return.
    if (last?.cause === "upstream" && !choice && sameModel(this.asked ?? last.from, from)) history.current = from;
    else if (history.current === undefined || !isDeploymentOf(from, history.current)) this.arrive(from, fact);
    if (choice && fits(choice.fact, from)) this.choose(from);
  }

  private takeResponse(response: FactOf<"response">): void {
    const { history } = this;
    const served = servedBy(response);
    const { requested, handover } = response;
    if (this.previous?.inherited && !response.inherited) this.context.restart ??= response;
    if (handover) {
      const named = [handover.from, requested, response.model].find((model) => model && !sameModel(model, handover.to));
      this.fallBack(named, handover.to, "refusal", response);
    } else this.followRequest(response, served);
    this.asked = requested ?? this.asked;

    const last = history.switches.at(-1);
    if (last && mayServe(last.to, served ?? requested ?? "")) last.response ??= response;
    if (history.chosen !== undefined) history.chosenFor.set(response, history.chosen);
    this.previous = response;
    history.answeredAt = response.order;
    const { choice, refusal } = this.context;
    // A pick made while a response streams applies to the next.
    this.context = {
      plans: [],
      choice: choice?.turn === this.turn ? choice : undefined,
      refusal: response.refused || isOnlyPrintedByAgent(response) ? refusal : undefined,
    };
    if (response.refused) this.takeRefusal(response);
  }

  private followRequest(response: FactOf<"response">, served: string | undefined): void {
    const { history } = this;
    // A deployment's name does not say which model is behind it, so there the responses are compared with each other.
    const isDeployment = response.requested && served && isDeploymentOf(response.requested, served);
    const requested = isDeployment ? undefined : response.requested;
    const model = requested ?? served;
    if (model === undefined) return;
    const { choice, modelOverride } = this.context;
    if (modelOverride && !mayServe(modelOverride.model, model)) this.noteIgnoredSkill(modelOverride, model, response);
    const [only, ...others] = choice?.fact.models ?? [];
    const staysOn = history.current !== undefined && sameModel(history.current, model);
    const isPickDue = choice && only && others.length === 0 && choice.turn < this.turn && !modelOverride;
    const isPickIgnored = isPickDue && !fits(choice.fact, model) && (!requested || staysOn);
    if (isPickIgnored) {
      // The operator picked one model, and another answered.
      this.arrive(only, choice.fact);
      this.choose(only);
    }
    if (response.requested && !choice) this.noteRequest(response.requested);

    const swapped = requested !== undefined && served !== undefined && !sameModel(requested, served);
    const stillSwapped = swapped && history.current !== undefined && sameModel(history.current, served);
    const sameRequest = requested !== undefined && this.asked !== undefined && sameModel(this.asked, requested);
    if (stillSwapped && this.asked === undefined && history.switches.length === 0) history.current = requested;
    else if (isPickIgnored || !(sameRequest && (swapped || served === undefined))) this.arrive(model, response);
    const last = history.switches.at(-1);
    if (isPickIgnored && staysOn && last?.anchor === response) last.pickIgnored = true;
    if (choice && fits(choice.fact, model)) {
      this.choose(model);
      this.context.choice = undefined;
    }
    if (swapped && history.current !== undefined && !sameModel(history.current, served))
      this.addSwitch(served, "upstream", response, []);
  }

  private noteIgnoredSkill(override: FactOf<"model-override">, to: string, response: FactOf<"response">): void {
    const { ignoredSkills, answeredAt: since } = this.history;
    if (ignoredSkills.some((it) => skillOf(it) === override.skill)) return;
    ignoredSkills.push({
      from: override.model,
      to,
      cause: "unknown",
      anchor: response,
      facts: [response, override],
      since,
    });
  }

  /** The thread is seen on `model`. */
  private arrive(model: string, fact: Fact): void {
    const { history, wayBack, announced, previous } = this;
    const { current } = history;
    if (current === undefined || this.isBetterName(model, current)) history.current = model;
    else if (!sameModel(current, model)) {
      const [cause, ...reasons] = explainSwitch(current, model, this.context, { wayBack, announced, previous });
      this.addSwitch(model, cause, fact, reasons);
    }
  }

  /** Whether `current` is an alias or a deployment that the client asked for, and `model` is what it stands for. */
  private isBetterName(model: string, current: string): boolean {
    if (isAlias(current) || isOpaque(current)) return sameModel(current, model);
    return isDeploymentOf(current, model) && current !== (this.previous && servedBy(this.previous));
  }

  private addSwitch(to: string, cause: Cause, anchor: Fact, reasons: Fact[]): void {
    const { history, turn, previous } = this;
    const from = history.current ?? to;
    const atStart = !previous && history.switches.length === 0;
    const facts = [anchor, ...reasons.filter((fact) => fact !== anchor)];
    const change = { from, to, cause, anchor, facts, turn, since: history.answeredAt, atStart, previous };
    history.switches.push(change);
    history.current = to;
    this.wayBack.record(change);
    if (isOperators(cause)) this.choose(to);
  }
}

/** `start` is the model that the thread was asked to run on, where that is known from outside it. */
export function buildModelHistory(turns: readonly Turn[], start: string | undefined): ModelHistory {
  const builder = new HistoryBuilder(start);
  for (const { facts } of turns) {
    for (const fact of facts) builder.take(fact);
    builder.endTurn();
  }
  return builder.history;
}
