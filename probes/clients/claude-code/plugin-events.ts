/** What Claude Code shows a plugin, as journal events. It follows each thread from one request to the next. */

import type { HookEvent } from "../../journals/hook-journal.ts";
import type { RowEvent } from "../../journals/plugin-journal.ts";
import type { FallbackCause, PromptInfo } from "../../session/facts.ts";
import { callIdIn, withoutNumber } from "../../session/ids.ts";
import { describeTask } from "../../session/task.ts";
import { own } from "../../util/collections.ts";
import { contentText, flag, isObject, type Json, name, object, objects, text } from "../../util/json.ts";
import { toLabel } from "../../util/text.ts";
import { canonicalModel, mayServe, sameModel } from "../models.ts";
import { agentInResult } from "./agent-rows.ts";
import { handoverInBlock, tokensOf } from "./api-message.ts";
import { modelsChosen, skillModel } from "./model-choices.ts";
import { causeInNotice } from "./system-rows.ts";
import { claudeErrorResult, wasCutOff } from "./tools.ts";

/** The oldest client that the plugin is tested on. */
export const PLUGIN_SINCE = "2.1.300";

export type PluginEvent = HookEvent | RowEvent;

/** A request, from when it is about to be sent until the thread's next. */
interface Request {
  id: string;
  turn: string;
  model: string;
  /** The model that answers, once a block has come. */
  served?: string;
  calls: string[];
  /** The client reads a response to its end, unless it gives up on the model. */
  returned?: boolean;
  refused?: boolean;
  /** What the client's notices since then would explain. */
  fallback?: FallbackCause;
  category?: string;
  /** Why it would be given up, where no notice says so. */
  trouble?: FallbackCause;
}

const FALLBACK_NOTICES: Record<string, FallbackCause> = {
  model_refusal_fallback: "refusal",
  model_consent_fallback: "usage-limit",
  model_fallback: "unavailable",
};
const INTERRUPTED = /\[Request interrupted/;
/** What a plugin is told of any call that a refusal stopped, whether it ran or still waited. */
const GIVEN_UP = /^The user doesn't want to take this action right now/;
const CATEGORY = /Details: `\[(\w+)\]`/;
const OPERATOR_ORIGINS = ["composer", "bridge", "sdk", "scheduled-trigger", "slack-ping"];

export function promptAuthorOf(submission: Json): PromptInfo["by"] {
  return OPERATOR_ORIGINS.includes(text(object(submission.origin).kind) ?? "") ? "operator" : "client";
}

/** How far a call got in its permission check. A plugin does not hear how a question is answered. */
export type Permission = "none" | "unknown" | "allowed";

export function resultEvent(id: string, tool: string, outcome: Json, permission: Permission): PluginEvent {
  if (outcome.deny !== undefined) return { event: "not-run", id };
  if (outcome.isError !== true) {
    const launched = /^(Agent|Task|Skill)$/.test(tool) ? agentInResult(object(outcome.result)) : undefined;
    return { event: "ran", id, launched };
  }
  const error = text(outcome.text) ?? "";
  const isOwnError = claudeErrorResult(error, undefined, {}) === "failed";
  const allowed = permission === "allowed";
  if (!allowed && GIVEN_UP.test(error)) return { event: "given-up", id, neverStarted: flag(permission === "none") };
  if (!allowed && !error.startsWith("Exit code")) return { event: isOwnError ? "closed" : "not-run", id };
  const interrupted = flag(!isOwnError || INTERRUPTED.test(error));
  return { event: "ran", id, failed: true, interrupted, cutOff: flag(wasCutOff(error)) };
}

export function overrideEvent(model: string | undefined, skill: string | undefined): RowEvent[] {
  return model ? [{ event: "override", model, skill }] : [];
}

export class ThreadTracker {
  private request?: Request;
  /** The model that a server has been answering with in place of the one requested. */
  private swappedTo?: string;
  /** The client retries once in this turn. At the next refusal it falls back, and an agent shows no sign of the cause. */
  private refusedIn?: string;

  /** A call starts while its response still streams, and may start after the next request. */
  private readonly streamed = new Map<string, { id: string; request: Request }>();
  /** How many calls have had each id. */
  private readonly uses = new Map<string, number>();

  constructor(private readonly agent?: string) {}

  get model(): string | undefined {
    return this.request?.model;
  }

  /** The response to this request still streams, and a refusal would now withdraw it, as its turn has had one. */
  mayWithdraw(requestId: string | undefined): boolean {
    const { request } = this;
    return request !== undefined && request.id === requestId && !request.returned && request.turn === this.refusedIn;
  }

  /** A call's id in the journal, and the request that it answers. */
  takeCall(given: string): { id: string; request?: Pick<Request, "id" | "model" | "served">; isResent?: boolean } {
    const call = this.streamed.get(given);
    this.streamed.delete(given);
    if (call) return call;
    const { request } = this;
    const isResent = request?.calls.some((id) => withoutNumber(id) === callIdIn(this.agent, given));
    return isResent ? { id: this.number(given), request, isResent } : { id: this.number(given) };
  }

  /** From an earlier process's journal. */
  noteCall(id: string): void {
    this.uses.set(withoutNumber(id), (this.uses.get(withoutNumber(id)) ?? 0) + 1);
  }

  private number(given: string): string {
    const id = callIdIn(this.agent, given);
    this.noteCall(id);
    return callIdIn(this.agent, given, this.uses.get(id));
  }

  /** Before the request is sent. */
  start(turn: string, index: number, model: string): PluginEvent[] {
    const [id, last] = [`${turn.slice(0, 13)}:${index}`, this.request];
    if (last?.refused) this.refusedIn = last.turn;
    this.request = { id, turn, model, calls: [], trouble: this.refusedIn === turn ? "refusal" : undefined };
    const request: RowEvent = { event: "request", id, model };
    if (!last || sameModel(last.model, model)) return [request];
    const wasSwapped = this.swappedTo !== undefined && sameModel(this.swappedTo, model);
    const givenUp = last.turn === turn && (!last.returned || last.refused);
    this.swappedTo = undefined;
    if (wasSwapped || !(givenUp || last.fallback)) return [request];
    const cause = last.fallback ?? (last.refused ? "refusal" : last.trouble) ?? "unknown";
    const withdrawn = last.returned ? [] : last.calls;
    return [{ event: "switch", from: last.model, to: model, cause, category: last.category, withdrawn }, request];
  }

  /** A piece of the response. Nearly all are text, which says nothing. */
  chunk(chunk: Json): void {
    const { request } = this;
    const given = chunk.kind === "tool" ? name(chunk.id) : undefined;
    // The client may drop a block whose id comes again, so that one is numbered only if it starts.
    if (request?.calls.some((id) => given && withoutNumber(id) === callIdIn(this.agent, given))) return;
    if (request && given) {
      const id = this.number(given);
      request.calls.push(id);
      this.streamed.set(given, { id, request });
    } else if (request && chunk.kind === "stop" && chunk.stopReason === "refusal") request.refused = true;
  }

  end(result: Json): PluginEvent[] {
    const { request } = this;
    if (!request) return [];
    request.returned = true;
    request.refused ||= result.stopReason === "refusal";
    const { id, refused, calls } = request;
    const usage = object(result.usage);
    const swap = request.served ? [] : this.answeredBy(canonicalModel(usage.model), false);
    // The client flattens this one count.
    const tokens = isObject(result.usage) ? tokensOf({ cache_creation: usage, ...usage }) : undefined;
    const ended = flag(typeof result.stopReason === "string");
    return [
      ...swap,
      { event: "response", id, model: request.served, refused: flag(refused), ended, tokens },
      ...(calls.length > 0 && ended && !refused ? [{ event: "batch", ids: calls } as const] : []),
    ];
  }

  /** A row that the client adds to the thread's conversation. */
  row({ door, origin, message }: Json): PluginEvent[] {
    const { name: kind, content } = object(message);
    if (door === "response") {
      const handover = objects(content).map(handoverInBlock).findLast(Boolean);
      if (handover) {
        // The server drops the calls so far from the conversation, though they have started.
        const ids = this.request?.calls.splice(0) ?? [];
        return [...(ids.length > 0 ? [{ event: "dropped", ids } as const] : []), ...this.answeredBy(handover.to, true)];
      }
      return this.request?.served ? [] : this.answeredBy(canonicalModel(object(origin).model), false);
    }
    if (kind === "plan_mode" || kind === "plan_mode_exit") return [{ event: "plan", entered: kind === "plan_mode" }];
    if (kind === "compact_boundary") return [{ event: "compaction" }];
    if (door === "notice") this.takeNotice(text(kind), contentText(content));
    const models = door === "command" || door === "notice" ? modelsChosen(contentText(content)) : undefined;
    return models ? this.pick(models) : [];
  }

  pick(models: string[]): RowEvent[] {
    if (this.request) this.request.fallback = undefined;
    return [{ event: "pick", models }];
  }

  private takeNotice(kind: string | undefined, words: string): void {
    const { request } = this;
    const cause = own(FALLBACK_NOTICES, kind);
    if (request && kind === "api_error") request.trouble = "overload";
    if (!request || !cause) return;
    request.fallback = kind === "model_fallback" ? (causeInNotice(words) ?? cause) : cause;
    request.category = name(CATEGORY.exec(words)?.[1]);
  }

  private answeredBy(model: string | undefined, handover: boolean): PluginEvent[] {
    const { request, swappedTo } = this;
    if (!request || !model) return [];
    request.served = model;
    this.swappedTo = mayServe(request.model, model) ? undefined : model;
    const response: RowEvent = { event: "response", id: request.id, model, handover: flag(handover) };
    if (!this.swappedTo) return swappedTo ? [response] : [];
    if (swappedTo && sameModel(swappedTo, model)) return [response];
    return [response, { event: "switch", from: request.model, to: model, cause: handover ? "refusal" : "upstream" }];
  }
}

/** What a call's result says of the models that follow. */
export function eventsInResult(outcome: Json): RowEvent[] {
  const result = object(outcome.result);
  return overrideEvent(skillModel(result), name(result.commandName));
}

/** A workflow's agents share their launch, which says nothing of their tasks. */
export function spawnEvent(launch: string | undefined, spawn: Json, result: Json): HookEvent | undefined {
  if (!launch || spawn.resume !== undefined) return undefined;
  const [description = "", prompt = ""] = [text(spawn.description), text(spawn.prompt)];
  const run = name(object(spawn.workflow).runId);
  const own = spawn.workflow !== undefined && { label: toLabel(description), task: describeTask("", prompt), run };
  const model = canonicalModel(result.model);
  return { event: "agent-start", launch, parent: name(spawn.parentAgentId), model, ...own };
}
