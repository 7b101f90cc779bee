/** What `scan` must know of a format in which an SDK or an evaluation harness saves its runs. */

import type { ExtraRule } from "../commands/rule-table.ts";
import type { Row } from "../jsonl/row.ts";
import type { Json } from "../util/json.ts";

export interface HarnessFormat<State extends object = object> {
  id: string;
  /** As the message about an unknown format lists it. */
  name: string;
  /** Its records retell what a client or the proxy may have recorded first-hand. */
  secondHand?: boolean;
  /** Its records are no runs themselves, so runs are still looked for inside them. */
  holdsOthers?: boolean;
  /** By shape alone: files get renamed, and records get wrapped. */
  recognises(record: Json): boolean;
  /** `state` is the format's own, and starts empty in each file. */
  decode(record: Json, context: HarnessContext, state: State): void;
  /** The file has ended. */
  end?(context: HarnessContext, state: State): void;
}

export interface HarnessContext {
  file: string;
  rules: readonly ExtraRule[];
  /** The record lies inside another. */
  nested: boolean;
  /** The model that an enclosing record says was requested. */
  requested?: string;

  /** Starts a session of one run. Records with one `identity` are one run; with none, the place in the file stands in. */
  startRun(name: string | undefined, identity?: string): RunWriter;
  /** Hands a stream-json event to the client's own decoder. One that names no session joins the turn under way. */
  addEvent(event: Json): void;
  addPlan(plan: FolderPlan): void;
  /** The file cannot prove all that it should. */
  addGap(reason: string): void;
}

/** Gives a row for each next step of a run. */
export type RunWriter = (thread?: string | null, at?: number) => Row;

/** What one file says of the runs in the files beside it. */
export interface FolderPlan {
  folder: string;
  /** The subfolder that holds the runs. */
  runsIn: string;
  /** As the file spells it. */
  requested?: string;
  /** A run that names a request of its own keeps it. */
  yields?: boolean;
  /** How many runs there should be, at least. */
  runs: number;
  /** What went wrong, by the harness's word. `later`: after the agent had ended. */
  failure?: "refusal" | "error" | "later";
  /** It was written at the start, and another plan for the folder must show the end. */
  unfinished?: boolean;
}

/** Paths inside archives have forward slashes on every system. */
export function folderOf(file: string): string {
  return file.replace(/[^\\/]*$/, "");
}
