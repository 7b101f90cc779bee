/**
 * Each row names the one before it. A rewind starts a new branch and leaves the old one, while two clients on one
 * session make two branches grow in turn. Only a prompt or a new response can start a branch.
 */

import type { BranchInfo } from "../../session/facts.ts";
import { type Json, name, object } from "../../util/json.ts";
import type { SettingState } from "../setting-tracker.ts";
import { hasOnlyToolResults } from "./user-rows.ts";

/** A prompt or a response, with the rows that follow it. */
interface Step {
  id: string;
  at: number;
  branch: string;
  /** The ends of their uuids: the first few, and the latest. */
  rows: string[];
}

export interface BranchState extends SettingState {
  steps?: Step[];
  /** Those of the branches that the file is not on. */
  otherSettings?: Record<string, SettingState["settings"]>;
}

export interface Placement {
  branch?: string;
  marks?: BranchInfo[];
}

const STEPS_KEPT = 12;
const BRANCHES_KEPT = 4;
const [FIRST_ROWS_KEPT, ROWS_KEPT] = [3, 9];
/** A row that is older than this has been written again, as by a compaction. */
const LATE_MS = 10 * 60 * 1000;

function shorten(uuid: unknown): string | undefined {
  return typeof uuid === "string" ? uuid.slice(-8) : undefined;
}

function stepIdOf(record: Json, uuid: string): string | undefined {
  if (record.type === "user") return record.isMeta === true || hasOnlyToolResults(record) ? undefined : uuid;
  const { id, model } = object(record.message);
  return record.type === "assistant" && model !== "<synthetic>" ? shorten(name(record.requestId ?? id)) : undefined;
}

/** The last step of each branch stays longest, as its client may be idle. */
function forgetOldest(steps: Step[]): void {
  const isLast = (step: Step, index: number): boolean =>
    !steps.slice(index + 1).some((it) => it.branch === step.branch);
  const index = steps.findIndex((step, at) => !isLast(step, at));
  steps.splice(index === -1 || index > BRANCHES_KEPT ? 0 : index, 1);
}

function swapSettings(from: string, to: string, state: BranchState): void {
  const others = Object.entries(state.otherSettings ?? {}).slice(-BRANCHES_KEPT);
  const own = state.otherSettings?.[to];
  state.otherSettings = { ...Object.fromEntries(others), [from]: { ...state.settings } };
  if (own) state.settings = own;
}

export function placeRow(record: Json, at: number | undefined, state: BranchState): Placement {
  const [uuid, parentRow] = [shorten(record.uuid), shorten(record.parentUuid)];
  state.steps ??= [];
  const { steps } = state;
  const latest = steps.at(-1);
  if (!uuid || at === undefined || at < (latest?.at ?? 0) - LATE_MS) return {};
  const known = steps.findLast(({ rows }) => rows.includes(parentRow ?? ""));
  const id = stepIdOf(record, uuid);
  const own = id === undefined ? (known ?? latest) : steps.findLast((step) => step.id === id);
  if (own && own.rows.push(uuid) > ROWS_KEPT) own.rows.splice(FIRST_ROWS_KEPT, 1);
  if (own || id === undefined) return { branch: own?.branch };

  // A prompt's parent is unknown when it is far back. Any other's may be a row that is not on disk yet.
  const isFarBack = !known && latest !== undefined && parentRow !== undefined && record.type === "user";
  const parent = known ?? latest;
  const unseen = isFarBack
    ? steps[0]
    : steps.slice(parent ? steps.indexOf(parent) + 1 : 0).find((it) => it.branch === parent?.branch);
  const branch = unseen ? uuid : (parent?.branch ?? "");
  if (steps.push({ id, at, branch, rows: [uuid] }) > STEPS_KEPT) forgetOldest(steps);
  if (!latest || branch === latest.branch) return { branch };
  swapSettings(latest.branch, branch, state);
  if (unseen) return { branch, marks: [{ kind: "branch", name: branch, split: unseen.at }] };
  return { branch, marks: [latest.branch, branch].map((it) => ({ kind: "branch", name: it, live: true })) };
}
