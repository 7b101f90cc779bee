/** swapwatch's own journals: one line for each thing that a hook or the proxy saw. docs/settings.md has the format. */

import { canonicalModel } from "../clients/models.ts";
import { type CallDescription, EFFECTS, type Task } from "../session/facts.ts";
import { flag, isObject, type Json, name, names, oneOf, path, text } from "../util/json.ts";

export const JOURNAL_VERSION = 1;

export interface JournalHeader {
  swapwatch: typeof JOURNAL_VERSION;
  source: "hook" | "wire";
  at: number;
  session: string;
  agent?: string;
}

/** Something happened that could not be journalled. */
export interface GapEvent {
  event: "gap";
  reason: string;
}

/** A session's id comes from outside, and must not steer the path. */
export function journalStem(session: string): string {
  return session.replace(/[^\w-]/g, "_").slice(0, 120);
}

/** The plugin's segments are numbered from 1. */
export function journalName(session: string, source: JournalHeader["source"], segment?: number): string {
  return `${journalStem(session)}.${source}${segment ? `.${segment}` : ""}.jsonl`;
}

export function isPluginJournal(file: string): boolean {
  return /\.hook\.\d+\.jsonl$/.test(file);
}

/** What a kill leaves of a write that had yet to take effect. */
export function isUnfinishedWrite(file: string, bytes: number): boolean {
  return /\.hook\.jsonl\.[\w-]+\.tmp$/.test(file) || (bytes === 0 && /\.hook(\.\d+)?\.jsonl$/.test(file));
}

export function isAcknowledgement({ event }: Json): boolean {
  return event === "ack" || event === "unack";
}

export function isJournalRow(record: Json): boolean {
  return typeof record.swapwatch === "number" && typeof record.event === "string";
}

export function readTask(task: Json): Task {
  return {
    exact: name(task.exact) ?? "",
    subject: names(task.subject),
    words: names(task.words),
    files: names(task.files),
  };
}

export function readCallDescription(call: Json): CallDescription {
  return {
    tool: name(call.tool) ?? "unknown",
    effect: oneOf(call.effect, EFFECTS) ?? "unknown",
    label: name(call.label) ?? "",
    reason: name(call.reason),
    fingerprint: text(call.fingerprint)?.slice(0, 64) ?? "",
    actions: Array.isArray(call.actions) ? names(call.actions) : undefined,
    creates: flag(call.creates === true),
    isCheck: flag(call.isCheck === true),
    skill: name(call.skill),
    messagesAgent: flag(call.messagesAgent === true),
    isWorkflow: flag(call.isWorkflow === true),
    resumesRun: name(call.resumesRun),
    task: isObject(call.task) ? readTask(call.task) : undefined,
    asked: canonicalModel(call.asked),
    defined: canonicalModel(call.defined),
    inheritsModel: flag(call.inheritsModel === true),
    path: path(call.path),
    writes: Array.isArray(call.writes) ? call.writes.flatMap((file) => path(file) ?? []) : undefined,
    commits: Array.isArray(call.commits) ? call.commits.map((line) => name(line) ?? "") : undefined,
  };
}
