/** A fact is what a record says, in words that no vendor owns. Facts with one key describe one thing and merge. */

import { compareText } from "../util/text.ts";

export type Source = "transcript" | "output" | "hook" | "wire" | "log";

export interface Evidence {
  source: Source;
  file: string;
  line: number;
}

/** Evidence as the daemon keeps it. */
export interface TrackedEvidence extends Evidence {
  /** How often the file had been started again. A later pass replaces the line numbers of an earlier one. */
  pass?: number;
  /** How often the decoders or the effect rules had changed. What a later reading says replaces what an earlier one did. */
  reading?: number;
  /** The line was on disk before the daemon first looked, so it is no news. */
  history?: boolean;
}

/** From mildest to strictest. A script is stricter than a known write, because it may do anything. */
export const EFFECTS = ["read", "write", "unknown", "outward", "destructive"] as const;
export type Effect = (typeof EFFECTS)[number];

export type Denial = "classifier" | "classifier-unavailable" | "rule" | "hook" | "user";

export const FALLBACK_CAUSES = ["refusal", "overload", "unavailable", "usage-limit", "restricted"] as const;
export type FallbackCause = (typeof FALLBACK_CAUSES)[number];
export type Cause = FallbackCause | "upstream" | "manual" | "plan-mode" | "restored" | "resume" | "unknown";

/** What a budget for agents can limit. */
export const MEASURES = ["running", "total", "depth", "usd"] as const;
export type Measure = (typeof MEASURES)[number];

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWriteHour: number;
}

export function countTokens({ input, output, cacheRead, cacheWrite, cacheWriteHour }: Tokens): number {
  return input + output + cacheRead + cacheWrite + cacheWriteHour;
}

/** One model's share of a response. A null model is the response's own. */
export interface UsagePart extends Tokens {
  model: string | null;
  /** The attempt was refused, and another model answered within the same response. */
  declined?: boolean;
  /** What raises the price: fast mode, inference kept within the US, and searches that the server ran. */
  fast?: boolean;
  usOnly?: boolean;
  webSearches?: number;
  /** It ran in a batch, at half the price. */
  batch?: boolean;
}

/** An agent's brief, reduced to hashes: enough to recognise a duplicate, and no conversation. */
export interface Task {
  exact: string;
  /** The description's keywords. */
  subject: string[];
  /** The prompt's keywords. */
  words: string[];
  /** Each file named, as `name` or `folder/name`, and each number that names a part. */
  files: string[];
}

export interface FactBase {
  key: string;
  session: string;
  /** The agent, or null for the main thread. */
  thread: string | null;
  /** The record's own time, in milliseconds. */
  at: number | null;
  /** Position in the thread: `at`, unless the record has no time or the clock went back. */
  order: number;
  /** One for each source, the most trusted first. */
  evidence: TrackedEvidence[];
  /** For merging: the rank of each field that the best evidence did not supply. */
  ranks?: Record<string, number>;
  /** Where the thread's history has split, the branch that it is on. The first has no name. */
  branch?: string;
  /** The record says that it was copied from another session. */
  copy?: boolean;
  /** Another session owns this fact. Here it only gives context. */
  inherited?: boolean;
  /** Another session has this fallback record too, under the same id. */
  shared?: boolean;
}

export interface SessionInfo {
  kind: "session";
  client: string;
  version?: string;
  project?: string;
  /** The session whose shell started this one. */
  startedBy?: string;
}

/** The start of a turn. The client starts turns too, as when a background task ends. */
export interface PromptInfo {
  kind: "prompt";
  by: "operator" | "client";
}

/** The client says which model it is about to ask for. */
export interface RequestInfo {
  kind: "request";
  model: string;
  /** The date of the snapshot that it names. */
  snapshot?: string;
  /** The record's number in the session's history, where the client counts them. */
  ordinal?: number;
}

export interface ResponseInfo {
  kind: "response";
  id: string;
  /** `side`: a title, a classifier, a compaction. `unsure`: seen on the wire with nothing to tell the two apart. */
  role: "turn" | "side" | "unsure";
  requestId?: string;
  requested?: string;
  /** The model that the response names. Codex files name none. */
  model?: string;
  /** That model as the server spelled it, where that is not its id. */
  exactModel?: string;
  /** The other model that a gateway's headers name, whatever the response does. */
  routedTo?: string;
  /** The server handed the request to another model. */
  handover?: { from?: string; to: string };
  /** Characters of text, and how many of them came before the handover. */
  chars?: number;
  charsBeforeHandover?: number;
  /** A hash of the text, where that is the only way to find the response in another file. */
  textHash?: string;
  hasCalls?: boolean;
  /** A call of it is the answer: structured output, or the reply to a single API call. */
  answersByCall?: boolean;
  /** The request got this error status in place of a reply. Only where the role is unsure. */
  errorStatus?: number;
  /** An SDK sent the request again, after an error. */
  retry?: boolean;
  /** Only for a direct API call: the ids of its calls, and the earlier call or reply that its request answers. */
  callIds?: string[];
  follows?: string;
  /** Only where no `setting` fact has it. */
  effort?: string;
  /** Why it ended, in the vendor's word. */
  stop?: string;
  /** Some row of it has a stop reason. */
  ended?: boolean;
  refused?: boolean;
  category?: string;
  usage?: UsagePart[];
}

export interface RefusalInfo {
  kind: "refusal";
  responseId?: string;
  requestId?: string;
  model?: string;
  category?: string;
  /** No retry follows: the turn ended or paused here. */
  final?: boolean;
  paused?: boolean;
}

/** The client's own record of a fallback. A notice in prose has no `from` or `to`. */
export interface FallbackInfo {
  kind: "fallback";
  cause: FallbackCause;
  from?: string;
  to?: string;
  /** The models as a notice names them, which is too loosely to use where a response names them. */
  mentioned?: { from: string; to: string };
  requestId?: string;
  category?: string;
  /** The rows that the fallback withdrew. */
  retracted: string[];
  /** The two models' context windows in tokens, where they differ. */
  window?: { from: number; to: number };
}

/** A hook or the proxy saw the client change model. It joins the switch that the transcript shows. */
export interface SwitchNoticeInfo {
  kind: "switch-notice";
  from: string;
  to: string;
  cause: FallbackCause | "upstream" | "manual" | "resume" | "unknown";
  category?: string;
  /** The client is set to ask the operator before a refusal changes the model. */
  pausesOnFlag?: boolean;
}

export interface WithdrawalInfo {
  kind: "withdrawal";
  retracted: string[];
}

/** The operator picked a model. With no names, as in "Default", any model fits. */
export interface ChoiceInfo {
  kind: "choice";
  models: string[];
}

/** A command or a skill names a model of its own, for the rest of the turn. */
export interface ModelOverrideInfo {
  kind: "model-override";
  model: string;
  skill?: string;
}

export const SETTINGS = ["effort", "context", "speed"] as const;
export type Setting = (typeof SETTINGS)[number];

/** How the thread's model runs, at first and after each change. A context window is a number of tokens. */
export interface SettingInfo {
  kind: "setting";
  setting: Setting;
  value: string;
  /** The value before, and when it was last seen, where the source knows. */
  from?: string;
  since?: number;
  /** The model that has this value, where no response names it. */
  model?: string;
  bySkill?: boolean;
  /** An agent started with it, so it is no later pick of the operator's. */
  atLaunch?: boolean;
}

/** The operator set it with a command. With no value, as in "auto", any fits. */
export interface SettingChoiceInfo {
  kind: "setting-choice";
  setting: Setting;
  value?: string;
}

export interface PlanInfo {
  kind: "plan";
  entered: boolean;
  /** The model that the change of mode brings, where the client says. */
  model?: string;
}

/** The client's process ended or started again. */
export interface RestartInfo {
  kind: "restart";
  ended: boolean;
  /** The process goes on, and the operator cleared the conversation. */
  cleared?: boolean;
  /** The client takes up the model that last answered, unless it is given another. False: an upgrade may change it. */
  keepsModel?: boolean;
}

export interface ErrorInfo {
  kind: "error";
  cause?: Exclude<FallbackCause, "refusal" | "restricted">;
  /** The turn ended with it. */
  fatal?: boolean;
  /** The harness that ran it reports it, so the run is not usable even with an answer. */
  byHarness?: boolean;
}

/** How headless output says that a turn ended. */
export interface OutcomeInfo {
  kind: "outcome";
  chars: number;
  textHash?: string;
  failed?: boolean;
  /** Why it ended, in the client's word. */
  stop?: string;
  /** A classifier stopped at least one response on the way. */
  flagged?: boolean;
  rerouted?: { from: string; to: string };
}

/** What a call is, whichever source saw it. */
export interface CallDescription {
  tool: string;
  effect: Effect;
  label: string;
  /** What a destructive call does: "deletes a folder and all in it". */
  reason?: string;
  /** Equal for calls that are the same, but for quotes and spacing. */
  fingerprint: string;
  /** A hash for each thing that it does. Calls that share one likely do the same, however they are spelled. */
  actions?: string[];
  /** Each run makes one more of something. */
  creates?: boolean;
  /** It only runs tests or linters. */
  isCheck?: boolean;
  /** The skill that it loads. */
  skill?: string;
  messagesAgent?: boolean;
  /** It starts a script that launches agents. */
  isWorkflow?: boolean;
  /** The earlier run of a workflow that it goes on with. */
  resumesRun?: string;
  /** Present when the call launches an agent. */
  task?: Task;
  asked?: string;
  /** The model that the agent's definition names. */
  defined?: string;
  /** Unless one is asked for, the agent runs on its parent's model. */
  inheritsModel?: boolean;
  /** The file that it reads or writes. */
  path?: string;
  /** The files that a command, or a patch to several, names as written. */
  writes?: string[];
  /** The first line of the message of each commit that it makes. */
  commits?: string[];
}

export type CallResult = "ok" | "failed" | "cancelled" | Denial;

export interface CallInfo extends Partial<CallDescription> {
  kind: "call";
  id: string;
  responseId?: string;
  model?: string;
  /** The conversation rows that hold the call and its result. */
  rows?: string[];
  started?: boolean;
  result?: CallResult;
  /** It was stopped as it began or while it ran, so it may have had no effect. */
  interrupted?: boolean;
  /** It may still have been waiting for permission when it was stopped, so its error proves nothing. */
  mayNotHaveStarted?: boolean;
  /** Its client died before it had ended. */
  cutOff?: boolean;
  /** Its response holds its id twice, and this is the second. */
  isResent?: boolean;
  /** The workflow run that its result names. */
  run?: string;
  /** When a hook saw its result reach the conversation. */
  batchedAt?: number;
}

/** About the agent named by `thread`. */
export interface AgentInfo {
  kind: "agent";
  launchIds?: string[];
  /** The workflow run that it is part of. */
  run?: string;
  parent?: string;
  label?: string;
  task?: Task;
  asked?: string;
  defined?: string;
  resolved?: string;
  /** The models that it ran on, in order, where there were several. */
  used?: string[];
  endedAt?: number;
  /** When its parent was told of its end, which can be much later. */
  reportedEndAt?: number;
  /** A record with no time says that it has ended. */
  finished?: boolean;
  /** How many calls its launch's result says that it made. */
  reportedCalls?: number;
  /** When it was sent further messages. */
  messagedAt?: number[];
  /** Rows of its own were read. */
  hasFile?: boolean;
  /** Across `/clear`: an earlier session launched it, and the later one that it went on in. */
  continues?: boolean;
  continuedIn?: string;
  /** It is a session of its own, which this fact is from. */
  ownSession?: string;
  /** It runs the skill that `label` names. */
  isSkill?: boolean;
  /** It was stopped before it had finished. */
  stopped?: boolean;
  /** It ended with its task undone, whoever ended it. */
  failed?: boolean;
  /** The client's own helper, such as a warm-up. */
  side?: boolean;
}

/** The conversation was replaced by a summary. */
export interface CompactionInfo {
  kind: "compaction";
}

/** The thread's history has split: by a rewind, a second client on the session, or a second copy of an agent. */
export interface BranchInfo {
  kind: "branch";
  name: string;
  /** It has none of what other branches did from this time on. */
  split?: number;
  /** It has grown in turn with another, which a rewind's never does. */
  live?: boolean;
}

export interface GoalInfo {
  kind: "goal";
  event: "set" | "unmet" | "met" | "cleared" | "impossible";
}

/** The client loaded an instruction file. */
export interface LoadedInfo {
  kind: "loaded";
  path: string;
}

/** The guard asked about a call, or was told not to. */
export interface GuardInfo {
  kind: "guard";
  callId: string;
  rule: string;
  decision: "ask" | "deny" | "skipped";
  /** The session runs in the background, where nobody sees a question. */
  background?: boolean;
  reason?: string;
  /** Of an answer to the switch guard: what was withdrawn is not to run again, and the answer lasts for the session. */
  skipsRepeats?: boolean;
  remembered?: boolean;
}

/** The session goes on from another's history, and holds none of its facts. */
export interface ForkInfo {
  kind: "fork";
  /** The model that the history ends on. Where the fork's file does not say, it comes from the parent's facts. */
  model?: string;
  parent?: string;
  /** The first of the parent's records that it leaves out. */
  ordinal?: number;
}

/** The store has moved the session with this key into this one, as the agent named by `thread`. */
export interface MemberInfo {
  kind: "member";
}

/** More may have run than the facts show. */
export interface UncountedInfo {
  kind: "uncounted";
  /** A type of record that no decoder knows. With none, a script ran a call an unknown number of times. */
  record?: string;
}

/** The operator has dealt with what happened so far: in the whole session, or with the agent named by `thread`. */
export interface AckInfo {
  kind: "ack";
  /** The ids of the findings that it covers. Without them, it covers all up to its time. */
  findings?: string[];
  /** It takes an earlier one back. */
  undone?: boolean;
}

/** The operator named the session. */
export interface NameInfo {
  kind: "name";
  name: string;
}

/** The agents of all sessions together passed a limit. This session had launched the latest. */
export interface MachineBudgetInfo {
  kind: "machine-budget";
  measure: Measure;
  limit: number;
}

/** A session that was started from this one's shell was moved to another model. */
export interface ChildReportInfo {
  kind: "child-report";
  child: string;
  from: string;
  to: string;
  cause: Cause;
}

export type FactInfo =
  | SessionInfo
  | PromptInfo
  | RequestInfo
  | ResponseInfo
  | RefusalInfo
  | FallbackInfo
  | SwitchNoticeInfo
  | WithdrawalInfo
  | ChoiceInfo
  | ModelOverrideInfo
  | SettingInfo
  | SettingChoiceInfo
  | PlanInfo
  | RestartInfo
  | ErrorInfo
  | OutcomeInfo
  | CallInfo
  | AgentInfo
  | MachineBudgetInfo
  | ChildReportInfo
  | ForkInfo
  | MemberInfo
  | UncountedInfo
  | CompactionInfo
  | BranchInfo
  | GoalInfo
  | LoadedInfo
  | AckInfo
  | NameInfo
  | GuardInfo;

export type Fact = FactBase & FactInfo;
export type FactOf<Kind extends Fact["kind"]> = Extract<Fact, { kind: Kind }>;

export function factsOfKind<Kind extends Fact["kind"]>(facts: readonly Fact[], kind: Kind): FactOf<Kind>[] {
  return facts.filter((fact): fact is FactOf<Kind> => fact.kind === kind);
}

/** An acknowledgement can come weeks after the session has ended. */
export function isActivity(fact: Fact): boolean {
  return fact.kind !== "ack";
}

export function seenBy(fact: FactBase, source: Source): boolean {
  return fact.evidence.some((evidence) => evidence.source === source);
}

/** True when the client itself wrote the fact down, and so everything before it too. Hooks and the wire run ahead. */
export function isWritten(fact: FactBase): boolean {
  return seenBy(fact, "transcript") || seenBy(fact, "output");
}

/** An agent's output marks nothing as withdrawn. Where its transcript goes on without the fact, that is the mark. */
export function isOnlyPrintedByAgent(fact: FactBase): boolean {
  return fact.thread !== null && fact.evidence[0]?.source === "output";
}

export function lineOf(fact: FactBase): number {
  return fact.evidence[0]?.line ?? 0;
}

export function inThreadOrder(a: FactBase, b: FactBase): number {
  return (
    a.order - b.order ||
    compareText(a.evidence[0]?.file ?? "", b.evidence[0]?.file ?? "") ||
    lineOf(a) - lineOf(b) ||
    compareText(a.key, b.key)
  );
}
