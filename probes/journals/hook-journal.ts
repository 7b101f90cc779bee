/** The hook journal's events, and the facts that they hold. */

import { canonicalModel } from "../clients/models.ts";
import type { Row } from "../jsonl/row.ts";
import {
  type CallDescription,
  FALLBACK_CAUSES,
  type GuardInfo,
  MEASURES,
  type Measure,
  type PromptInfo,
  type SwitchNoticeInfo,
  type Task,
} from "../session/facts.ts";
import { amount, flag, isObject, type Json, name, names, object, oneOf, path } from "../util/json.ts";
import { type GapEvent, readCallDescription, readTask } from "./journal.ts";

export type HookEvent =
  | {
      event: "start";
      resumed: boolean;
      cleared?: boolean;
      keepsModel?: boolean;
      model?: string;
      project?: string;
      plugin?: string;
      /** The client's. */
      version?: string;
      parent?: string;
    }
  /** `ended`: the agents whose end it reports. */
  | { event: "prompt"; by: PromptInfo["by"]; ended?: string[] }
  | ({ event: "call"; id: string; model?: string; request?: string; isResent?: boolean } & CallDescription)
  /** For the destructive guard: what a call makes, and where it moves what cannot be had back. */
  | { event: "work"; id: string; made?: string[]; moved?: string[] }
  | {
      event: "ran";
      id: string;
      failed?: boolean;
      interrupted?: boolean;
      cutOff?: boolean;
      ended?: string[];
      launched?: { id: string; resolved?: string; finished: boolean };
    }
  /** A refusal stopped it before it was known to run. With the plugin loaded, the transcript says that it was running. */
  | { event: "given-up"; id: string; neverStarted?: boolean }
  /**
   * The calls of a response that stayed in the conversation. A withdrawn response has no batch.
   * The command hooks write it once the calls have ended, and the plugin while they may still run.
   */
  | { event: "batch"; ids: string[] }
  | {
      event: "switch";
      from: string;
      to: string;
      cause: SwitchNoticeInfo["cause"];
      category?: string;
      /** The calls of the response that a fallback gave up. Only the plugin sees them. */
      withdrawn?: string[];
      pausesOnFlag?: boolean;
      /** The client's estimate of what the switch costs. */
      cacheWriteUsd?: number;
    }
  /** The calls that an earlier client left open. */
  | { event: "cut-off"; ids: string[] }
  | { event: "paused" }
  | { event: "compaction" }
  /** A fork shares its history with these sessions. */
  | { event: "forked"; from: string[] }
  /** The program that drives the session set it. */
  | { event: "effort"; value: string }
  | { event: "agent-start"; launch: string; parent?: string; model?: string; label?: string; task?: Task; run?: string }
  | { event: "agent-stop"; stopped?: boolean; failed?: boolean }
  | { event: "ack" | "unack"; findings?: string[] }
  /** The main thread's context window, at first and when it or the model changes. */
  | { event: "window"; tokens: number; model?: string }
  | { event: "machine-budget"; id: string; measure: Measure; limit: number }
  | { event: "child-report"; id: string; child: string; from: string; to: string; cause: string }
  | { event: "loaded"; path: string }
  | ({ event: "guard" } & Omit<GuardInfo, "kind">)
  /** In Codex: the operator let a denied call run once, and then the call that used this up. */
  | { event: "allow"; code: string; usedBy?: string }
  | { event: "end" }
  | GapEvent;

export function batchedIn(entries: readonly Json[]): string[] {
  return entries.flatMap(({ event, ids }) => (event === "batch" ? names(ids) : []));
}

const CALL_ENDS = ["ran", "not-run", "closed", "given-up"];

/** The calls that a client left open when it died. `ended` are those that have ended with no entry of their own. */
export function cutOffEvents(entries: readonly Json[], ended: readonly string[] = []): HookEvent[] {
  const last = entries.slice(entries.findLastIndex(({ event }) => event === "start" || event === "cut-off") + 1);
  const closed = new Set([...last.filter(({ event }) => oneOf(event, CALL_ENDS)).map(({ id }) => id), ...ended]);
  const ids = names(last.filter(({ event, id }) => event === "call" && !closed.has(id)).map(({ id }) => id));
  return ids.length > 0 ? [{ event: "cut-off", ids }] : [];
}

function addStart(entry: Json, id: string, row: Row): void {
  const model = canonicalModel(entry.model);
  row.add(
    "",
    {
      kind: "session",
      client: "claude-code",
      version: name(entry.version),
      project: path(entry.project),
      startedBy: name(entry.parent),
    },
    null,
  );
  if (entry.cleared === true) row.add(id, { kind: "restart", ended: false, cleared: true });
  if (entry.resumed === true)
    row.add(id, { kind: "restart", ended: false, keepsModel: flag(entry.keepsModel === true) });
  else if (model) row.add(id, { kind: "request", model });
}

function addRan(entry: Json, id: string, row: Row): void {
  const [result, interrupted] = [entry.failed === true ? "failed" : "ok", flag(entry.interrupted === true)] as const;
  row.add(id, { kind: "call", id, started: true, result, interrupted, cutOff: flag(entry.cutOff === true) });
  const launched = object(entry.launched);
  const agent = name(launched.id);
  if (!agent) return;
  const endedAt = launched.finished === true ? row.origin.at : undefined;
  row.add(agent, { kind: "agent", launchIds: [id], resolved: canonicalModel(launched.resolved), endedAt }, agent);
}

function addAgentStart(entry: Json, row: Row): void {
  const [{ thread }, launch] = [row.origin, name(entry.launch)];
  if (thread === null || !launch) return;
  row.add(thread, {
    kind: "agent",
    launchIds: [launch],
    parent: name(entry.parent),
    resolved: canonicalModel(entry.model),
    run: name(entry.run),
    label: name(entry.label),
    task: isObject(entry.task) ? readTask(entry.task) : undefined,
  });
}

function addSwitch(entry: Json, id: string, row: Row): void {
  const [from, to] = [canonicalModel(entry.from), canonicalModel(entry.to)];
  const cause = oneOf(entry.cause, [...FALLBACK_CAUSES, "upstream", "manual", "resume"]) ?? "unknown";
  // Such a pick changes only the window, as from `opus[1m]` to `opus`.
  if (from === to && cause === "manual") row.add(id, { kind: "setting-choice", setting: "context" });
  if (!from || !to || from === to) return;
  const pausesOnFlag = flag(entry.pausesOnFlag === true);
  row.add(id, { kind: "switch-notice", from, to, cause, category: name(entry.category), pausesOnFlag });
  if (cause === "manual") row.add(id, { kind: "choice", models: [to] });
}

export function addHookEvent(entry: Json, row: Row): void {
  const id = name(entry.id) ?? `hook${row.stamp}`;
  const { thread, at } = row.origin;
  for (const agent of names(entry.ended)) row.add(agent, { kind: "agent", reportedEndAt: at }, agent);
  switch (entry.event) {
    case "start":
      return addStart(entry, id, row);
    case "prompt":
      row.add("", { kind: "session", client: "claude-code" }, null);
      return row.add(id, { kind: "prompt", by: entry.by === "client" ? "client" : "operator" });
    case "call":
      return row.add(id, { kind: "call", id, model: canonicalModel(entry.model), ...readCallDescription(entry) });
    case "ran":
      return addRan(entry, id, row);
    case "given-up":
      if (entry.neverStarted === true) return row.add(id, { kind: "call", id, result: "cancelled" });
      return row.add(id, { kind: "call", id, mayNotHaveStarted: true });
    case "batch":
      for (const call of names(entry.ids)) row.add(call, { kind: "call", id: call, batchedAt: at });
      return;
    case "cut-off":
      for (const call of names(entry.ids)) row.add(call, { kind: "call", id: call, cutOff: true });
      return;
    case "switch":
      return addSwitch(entry, id, row);
    case "paused":
      return row.add(id, { kind: "refusal", final: true, paused: true });
    case "compaction":
      return row.add(id, { kind: "compaction" });
    case "effort":
      return row.add(id, { kind: "setting-choice", setting: "effort", value: name(entry.value) });
    case "agent-start":
      return addAgentStart(entry, row);
    case "window":
      if (amount(entry.tokens))
        row.add(id, {
          kind: "setting",
          setting: "context",
          value: String(entry.tokens),
          model: canonicalModel(entry.model),
        });
      return;
    case "machine-budget": {
      const measure = oneOf(entry.measure, MEASURES);
      if (measure) row.add(id, { kind: "machine-budget", measure, limit: amount(entry.limit) });
      return;
    }
    case "child-report": {
      const [child, from, to] = [name(entry.child), canonicalModel(entry.from), canonicalModel(entry.to)];
      if (child && from && to)
        row.add(id, {
          kind: "child-report",
          child,
          from,
          to,
          cause: oneOf(entry.cause, [...FALLBACK_CAUSES, "upstream", "resume"]) ?? "unknown",
        });
      return;
    }
    case "ack":
    case "unack": {
      const findings = Array.isArray(entry.findings) ? names(entry.findings) : undefined;
      return row.add(id, { kind: "ack", findings, undone: flag(entry.event === "unack") });
    }
    case "agent-stop":
      if (thread !== null)
        row.add(thread, {
          kind: "agent",
          endedAt: at,
          stopped: flag(entry.stopped === true),
          failed: flag(entry.failed === true),
        });
      return;
    case "loaded": {
      const file = path(entry.path);
      if (file) row.add(file, { kind: "loaded", path: file });
      return;
    }
    case "guard": {
      const [callId = "", rule = ""] = [name(entry.callId), name(entry.rule)];
      const decision = oneOf(entry.decision, ["deny", "skipped"]) ?? "ask";
      return row.add(`${callId}:${rule}`, {
        kind: "guard",
        callId,
        rule,
        decision,
        reason: path(entry.reason),
        background: flag(entry.background === true),
        skipsRepeats: flag(entry.skipsRepeats === true),
        remembered: flag(entry.remembered === true),
      });
    }
    case "end":
      return row.add(id, { kind: "restart", ended: true });
  }
}
