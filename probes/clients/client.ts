/** What swapwatch must know of a client. The rest of the program asks the list in list.ts. */

import type { ExtraRule } from "../commands/rule-table.ts";
import type { ReplyBuilder } from "../journals/wire-reply.ts";
import type { WireRequest } from "../journals/wire-request.ts";
import type { FileContext } from "../jsonl/row.ts";
import type { Json } from "../util/json.ts";
import type { DefinitionFormat } from "./agent-definition.ts";
import type { ClientLog } from "./client-log.ts";
import type { ModelVendor } from "./models.ts";

export interface Client {
  /** As stored, and as `client` in JSON. */
  id: string;
  name: string;
  program: string;
  /** Where its installer puts the program, under the home folder. */
  programFolders?: string[];
  /** The newest version whose files and traffic the tests cover. */
  newestTested: string;
  /** The environment variable that replaces its folders. */
  folderVariable?: string;
  /** Its own folders. The first holds its settings. */
  folders(home: string, xdgConfig: string): [string, ...string[]];
  /** The daemon watches these, inside each of its folders. */
  transcriptFolders: string[];
  /** Those of the apps that run it, which `folderVariable` does not move. */
  appTranscriptFolders?(home: string, xdgConfig: string): string[];
  /** The paths inside those that the daemon leaves alone. */
  unwatched?: RegExp;
  /** The files that it holds open while a session lasts. */
  holdsOpen?: RegExp;
  formats: Format[];
  /** Whose models it runs. Another vendor's model is never the one expected of it. */
  vendor?: ModelVendor;
  api?: WireApi;
  log?: ClientLog;
  agentDefinitions?: DefinitionFormat;
  /** The guard's rules that can run in it. */
  guards?: string[];
  /** `guard replay` can read the text of its commands. */
  canReplay?: boolean;
  /** The model that an alias stands for in this version, or an older one where that is not known. */
  resolveAlias?(alias: string, version: string | null): string | undefined;
  /** Its files do not tell the operator's pick of a setting from any other change. */
  picksLeaveNoTrace?: boolean;
  /** Whether a main-thread call leaves a row in the transcript as it starts. */
  recordsCallStarts?(version: string | null): boolean;
  /** Present when its transcripts name no author: what else would, if anything. */
  unverifiedAdvice?: string;
}

/** One kind of JSON record. */
export interface Format {
  id: string;
  /** The daemon reads files whose names end so. `scan` goes by content alone. */
  endings?: string[];
  /** It is what a headless run prints, so stderr may be mixed in. */
  headless?: boolean;
  /** Its facts share no ids with the transcript's, so they cannot merge with them. */
  lacksIds?: boolean;
  recognises(record: Json, file: string): boolean;
  /** True when the record's long strings need not be parsed past their openings. */
  openingsSuffice?(record: Json): boolean;
  /** `state` is the format's own. It starts empty in each file, and is stored as JSON with the cursor. */
  decode(record: Json, line: number, context: FileContext, state: object): void;
}

/** How the proxy routes and reads a client's requests. */
export interface WireApi {
  /** Whether a request is meant for this client's server. */
  claims(url: string, headers: Json): boolean;
  /** Where requests go when no upstream is given. */
  defaultBaseUrl(headers: Json): string;
  /** A base URL ends in `/v1`, or in what stands for it, so a request's own `/v1` is dropped. */
  baseUrlHasVersion?: boolean;
  /** The URLs that a model answers. */
  modelCall: RegExp;
  readHeaders(headers: Json): Omit<WireRequest, "client">;
  replyBuilder(rules: readonly ExtraRule[], headers: Json, url: string): ReplyBuilder;
}
