/** Claude Code transcripts, in every layout: agents inline (1.0), beside the session (2.0), or in its folder. */

import { type FileContext, Row } from "../../jsonl/row.ts";
import { OPENING_CHARS } from "../../jsonl/skim.ts";
import type { GoalInfo } from "../../session/facts.ts";
import { callIdIn, closeCalls } from "../../session/ids.ts";
import { describeTask } from "../../session/task.ts";
import { contentText, flag, type Json, name, names, object, path, text, time } from "../../util/json.ts";
import { toLabel } from "../../util/text.ts";
import type { Format } from "../client.ts";
import { canonicalModel } from "../models.ts";
import { trackSettings } from "../setting-tracker.ts";
import { compareVersions } from "../versions.ts";
import { agentTypeOf, definedModelOf } from "./agent-definition.ts";
import { addReportedEnds, agentsEndedIn } from "./agent-rows.ts";
import { usageParts } from "./api-message.ts";
import { addAssistantRow, hasOnlyThinking, type ResponseState } from "./assistant-rows.ts";
import { type BranchState, type Placement, placeRow } from "./branches.ts";
import { addUnknownRecords } from "./known-records.ts";
import { addModelAttachment, addResumeInHookRow, namesResumeHook } from "./model-choices.ts";
import { callIdOf } from "./row-ids.ts";
import { addSystemRow } from "./system-rows.ts";
import { addTeammateRow } from "./teams.ts";
import { describeClaudeCall } from "./tools.ts";
import { addUserRow, hasOnlyToolResults, promptAuthor, type UserRowState } from "./user-rows.ts";
import { windowOf } from "./window.ts";

interface TranscriptState extends ResponseState, BranchState, UserRowState {
  session?: string;
  version?: string;
  /** When a headless run queued its first prompt. Rows stamped earlier were copied in. */
  openedAt?: number;
  /** The agent whose start is on record. */
  agent?: string;
  /** The file has had a prompt or a response, so a later prompt is no agent's brief. */
  begun?: boolean;
  /** The agent's type has been looked up. */
  typed?: boolean;
  planning?: boolean;
  /** For inline agents: recent rows, each with the agent that it belongs to. */
  chains?: [uuid: string, agent: string][];
  sideModel?: string;
  /** An agent's file goes on from another file of the same agent. */
  isSecondFile?: boolean;
}

const AGENT_FILE = /(?:^|[\\/])agent-([\w-]+)\.jsonl(?:\.gz|\.zst)?$/;
const AGENT_META_FILE = /([^\\/]+)[\\/]subagents[\\/](?:.+[\\/])?agent-([\w-]+)\.meta\.json(?:\.gz|\.zst)?$/;
const WORKFLOW_RUN = /[\\/]subagents[\\/]workflows[\\/]([\w-]+)[\\/]/;
/** The oldest client that was seen to resume a session on the model that last answered. */
const KEEPS_MODEL_SINCE = "2.1.251";
const SIDE_AGENT = /^a(compact|side_question|prompt_suggestion)\b/;
const SIDE_REQUESTS = "model-calls";
const REMEMBERED_INLINE_ROWS = 200;
const PAYLOAD_TYPES = /^(attachment|progress|queue-operation|file-history-snapshot|api-request.*)$/;

function isTranscriptRow(record: Json): boolean {
  if (typeof record.type !== "string") return false;
  return typeof record.sessionId === "string" || record.type === "summary" || record.type === "file-history-snapshot";
}

export function isPayloadRow(record: Json): boolean {
  if ((text(record.cwd)?.length ?? 0) >= OPENING_CHARS) return false;
  if (object(record.attachment).type === "queued_command") return false;
  if (record.type === "assistant") return hasOnlyThinking(record);
  return record.type === "user" ? hasOnlyToolResults(record) : PAYLOAD_TYPES.test(text(record.type) ?? "");
}

function decodeAgentMeta(record: Json, line: number, context: FileContext): void {
  const [, folder, id] = AGENT_META_FILE.exec(context.file) ?? [];
  const [session, thread, launchId] = [name(folder), name(id), name(record.toolUseId)];
  if (!session || !thread) return;
  const description = text(record.description);
  new Row(context, { source: "transcript", line, session, thread, at: undefined }).add(thread, {
    kind: "agent",
    launchIds: launchId ? [callIdIn(name(record.parentAgentId), launchId)] : undefined,
    parent: name(record.parentAgentId),
    label: description && toLabel(description),
    finished: flag(record.finished === true),
    asked: record.modelNotNamed === true ? undefined : canonicalModel(record.model),
  });
}

/** An inline agent is named by its first row, and each later row points to the one before. */
function inlineAgent(record: Json, state: TranscriptState): string {
  const [uuid = "", parent] = [name(record.uuid), name(record.parentUuid)];
  const chains = state.chains ?? [];
  const agent = chains.findLast(([row]) => row === parent)?.[1] ?? uuid;
  state.chains = [...chains.slice(-REMEMBERED_INLINE_ROWS), [uuid, agent]];
  return agent;
}

function threadOf(record: Json, file: string, state: TranscriptState): string | null {
  if (record.isSidechain === false) return null;
  const named = (record.isSidechain === true ? name(record.agentId) : undefined) ?? name(AGENT_FILE.exec(file)?.[1]);
  return named ?? (record.isSidechain === true ? inlineAgent(record, state) : null);
}

function placeAgentRow(record: Json, file: string, state: TranscriptState): Placement {
  const isFirst = state.agent === undefined && typeof record.uuid === "string";
  const opensSecond =
    isFirst && typeof record.parentUuid === "string" && AGENT_FILE.test(file) && !WORKFLOW_RUN.test(file);
  state.isSecondFile ||= flag(opensSecond);
  if (!state.isSecondFile) return {};
  return { branch: "copy", marks: opensSecond ? [{ kind: "branch", name: "copy" }] : [] };
}

function goalEvent(goal: Json): GoalInfo["event"] {
  if (goal.sentinel === true) return goal.met === true ? "cleared" : "set";
  if (goal.met === true) return "met";
  return goal.failed === true || goal.impossible === true ? "impossible" : "unmet";
}

function addAttachment(attachment: Json, row: Row, state: TranscriptState): void {
  addModelAttachment(attachment, row, state.command);
  const context = attachment.type === "model" ? windowOf(object(attachment.identity).modelId, state) : undefined;
  if (context) trackSettings({ id: row.stamp, values: { context } }, row, state);
  if (attachment.type === "queued_command") addReportedEnds(agentsEndedIn(contentText(attachment.prompt)), row);
  else if (attachment.type === "goal_status") {
    const event = goalEvent(attachment);
    row.add(`${event}${row.stamp}`, { kind: "goal", event });
  }
}

/** Compaction and the like: they cost tokens, and are no agent. */
function addSideRequest(call: Json, row: Row, state: TranscriptState): void {
  state.sideModel = canonicalModel(object(call.sent).model) ?? state.sideModel;
  const came = object(call.came);
  const requestId = name(came.requestId);
  if (!requestId) return;
  const usage = usageParts(object(came.usage));
  row.add(
    requestId,
    { kind: "response", id: requestId, requestId, role: "side", requested: state.sideModel, usage },
    null,
  );
}

function addPrompt(record: Json, prompt: string, row: Row, state: TranscriptState): void {
  const id = name(record.uuid) ?? row.stamp;
  const { thread } = row.origin;
  state.response = undefined;
  row.add(id, { kind: "prompt", by: promptAuthor(prompt) });
  if (thread !== null && (record.parentUuid === null || !state.begun)) {
    row.add(thread, { kind: "agent", task: describeTask("", prompt), side: flag(prompt === "Warmup") });
  }
  state.begun = true;
  const planning = record.permissionMode === "plan";
  if (typeof record.permissionMode === "string" && planning !== (state.planning ?? false)) {
    state.planning = planning;
    row.add(id, { kind: "plan", entered: planning });
  }
}

function addStarts(record: Json, row: Row, file: string, state: TranscriptState): void {
  const { session, thread, at } = row.origin;
  const version = nameOrSame(record.version, state.version) ?? state.version;
  if ((session !== state.session || version !== state.version) && typeof record.uuid === "string") {
    if (session === state.session && thread === null)
      row.add(row.stamp, { kind: "restart", ended: false, keepsModel: false });
    row.add("", { kind: "session", client: "claude-code", version, project: path(record.cwd) }, null);
    Object.assign(state, { session, version });
  }
  if (thread !== null && thread !== state.agent && at !== undefined) {
    state.agent = thread;
    const run = name(WORKFLOW_RUN.exec(file)?.[1]);
    row.add(thread, { kind: "agent", hasFile: true, run, side: flag(SIDE_AGENT.test(thread)) });
  }
}

/** An agent's own rows name its type, which holds where its launch was withdrawn or is a Workflow's. */
function addDefinition(record: Json, row: Row, state: TranscriptState): void {
  const [{ thread }, type] = [row.origin, agentTypeOf(record.attributionAgent)];
  if (thread === null || !type || state.typed) return;
  state.typed = true;
  const defined = definedModelOf(type, record, row);
  if (defined) row.add(thread, { kind: "agent", defined });
}

/** Nearly every row repeats the value before it, which then needs no second check, nor a copy of its own. */
function nameOrSame(value: unknown, before: string | undefined): string | undefined {
  return value === before ? before : name(value);
}

/** A 1.0 resume copies the history under its own id, but leaves the old one on the notices that explain it. */
function isCopiedNotice(record: Json, file: string, { session }: TranscriptState): boolean {
  const isNotice = record.type === "system" && record.subtype === undefined;
  return isNotice && session !== undefined && file.includes(`${session}.jsonl`);
}

/** A third of all rows. A progress row matters only as the first sign of a session, a version, an agent or a resume. */
function isOnlyProgress(record: Json, { session, version }: TranscriptState): boolean {
  if (record.type !== "progress" || record.isSidechain !== false) return false;
  return record.sessionId === session && record.version === version && !namesResumeHook(object(record.data).hookName);
}

export function decodeTranscriptRow(record: Json, line: number, context: FileContext, state: TranscriptState): void {
  const stamp = time(record.timestamp);
  const placement = record.isSidechain === false ? placeRow(record, stamp, state) : {};
  if (isOnlyProgress(record, state)) return;
  const named = nameOrSame(record.sessionId, state.session);
  const session = named && isCopiedNotice(record, context.file, state) ? state.session : named;
  if (!session) return;
  const { latest } = context.state;
  const at = stamp ?? (record.type === "cost-state" && latest > 0 ? latest : undefined);
  if (record.type === "queue-operation" && latest === 0) state.openedAt ??= at;
  const copy =
    (at !== undefined && at < (state.openedAt ?? 0)) ||
    (typeof record.requestSessionId === "string" && record.requestSessionId !== session) ||
    session !== named ||
    record.forkedFrom !== undefined ||
    record.neutralizedByFork === true;
  const thread = threadOf(record, context.file, state);
  const { branch, marks = [] } = thread === null ? placement : placeAgentRow(record, context.file, state);
  const row = new Row(context, { source: "transcript", line, session, thread, at, copy, branch });
  if (thread === SIDE_REQUESTS) return addSideRequest(object(record.attachment), row, state);

  addStarts(record, row, context.file, state);
  addUnknownRecords(record, row);
  for (const mark of marks) row.add(`${thread ?? ""}/${mark.name}`, mark);
  if (thread === null) addTeammateRow(record, row, state);
  switch (record.type) {
    case "assistant":
      state.begun = true;
      addDefinition(record, row, state);
      return addAssistantRow(record, row, state);
    case "user": {
      const prompt = addUserRow(record, row, state);
      if (prompt !== undefined) addPrompt(record, prompt, row, state);
      return;
    }
    case "system":
      if (record.subtype === "compact_boundary") row.add(row.stamp, { kind: "compaction" });
      if (record.retractedMessageUuids !== undefined) closeCalls(state);
      return addSystemRow(record, row);
    case "attachment":
      return addAttachment(object(record.attachment), row, state);
    case "progress":
      return addResumeInHookRow(object(record.data).hookName, row);
    case "call-started": {
      const [id, tool] = [callIdOf(record.toolUseId, "start", record, row, state), name(record.name)];
      if (!id || !tool) return;
      const description = describeClaudeCall(tool, object(record.input), row.rules);
      return row.add(id, Object.assign(description, { kind: "call" as const, id, started: true }));
    }
    // From a Workflow's own journal. Its agents often end with a call, which leaves no end in their files.
    case "result":
      return addReportedEnds(
        names([record.agentId]).map((id) => ({ id })),
        row,
      );
    case "custom-title": {
      const title = toLabel(text(record.customTitle) ?? "");
      if (title) row.add(title, { kind: "name", name: title });
      return;
    }
    // The client writes it as it exits.
    case "cost-state": {
      const keepsModel = flag(compareVersions(state.version ?? "0", KEEPS_MODEL_SINCE) >= 0);
      return row.add(row.stamp, { kind: "restart", ended: true, keepsModel });
    }
  }
}

export const transcript: Format = {
  id: "claude-transcript",
  endings: [".jsonl", ".jsonl.record"],
  recognises: isTranscriptRow,
  openingsSuffice: isPayloadRow,
  decode: decodeTranscriptRow,
};

export const agentMeta: Format = {
  id: "claude-agent-meta",
  endings: [".meta.json"],
  recognises: (_record, file) => !file.endsWith(".jsonl") && AGENT_META_FILE.test(file),
  decode: decodeAgentMeta,
};
