/** Bytes of one file in, facts out. Formats are told apart by the content of each record. */

import type { DefinedModel } from "../clients/agent-definition.ts";
import type { Format } from "../clients/client.ts";
import { CLIENTS } from "../clients/list.ts";
import type { ExtraRule } from "../commands/rule-table.ts";
import { addHookEvent } from "../journals/hook-journal.ts";
import { isJournalRow, JOURNAL_VERSION } from "../journals/journal.ts";
import { addWireEvent, type WireState } from "../journals/wire-journal.ts";
import type { Fact } from "../session/facts.ts";
import { type Json, name, time } from "../util/json.ts";
import type { Position, Reread } from "./line-splitter.ts";
import type { ParseOptions } from "./record-parser.ts";
import { type ParseError, RecordReader } from "./record-reader.ts";
import { type DecodeListener, type FileContext, Row, type SharedState } from "./row.ts";

/** Raise it when a decoder learns a new kind of fact: the daemon then reads every file again, without alerts. */
export const DECODER_VERSION = 4;

export interface DecoderState extends SharedState {
  /** The id of the first format recognised. */
  format?: string;
  /** Records in no known format. */
  unrecognised?: number;
  /** Each format's own state, by its id. */
  formats?: Record<string, object>;
  /** The file's latest session fact. */
  start?: Fact;
}

export interface DecodeOptions {
  rules: readonly ExtraRule[];
  maxParsedBytes: number;
  definedModel?: DefinedModel;
  /** Parses every byte, to check that skimming changes nothing. */
  thorough?: boolean;
}

export interface FileDecoderInput {
  file: string;
  listener: DecodeListener;
  options: DecodeOptions;
  /** Where an earlier decoder stopped. */
  resume?: { position: Position; state: DecoderState };
  reread?: Reread;
  /** Gets each record in the decoder's place, and may hand it on to `decodeRecord`. */
  onRecord?(record: Json, line: number): void;
}

function decodeJournalRow(record: Json, line: number, context: FileContext, state: WireState): void {
  const source = record.source === "wire" ? "wire" : "hook";
  const origin = { source, line, session: name(record.session) ?? "", thread: name(record.agent) ?? null } as const;
  const row = new Row(context, { ...origin, at: time(record.at) });
  if (record.swapwatch !== JOURNAL_VERSION) row.gap("a newer swapwatch wrote this entry; upgrade to read it");
  else if (record.event === "gap") row.gap(name(record.reason) ?? "something was not journalled");
  else if (source === "hook") addHookEvent(record, row);
  else addWireEvent(record, row, state);
}

/** Journals are no one client's: their entries say whose they are. */
type KnownFormat = Format & { client?: string };

const FORMATS: KnownFormat[] = [
  ...CLIENTS.flatMap(({ id, formats }) => formats.map((format) => ({ ...format, client: id }))),
  { id: "journal", endings: [".jsonl"], recognises: isJournalRow, decode: decodeJournalRow },
];

export function isWatchedFile(path: string): boolean {
  return FORMATS.some(({ endings }) => endings?.some((ending) => path.endsWith(ending)));
}

export function isHeadless(formatId: string | undefined): boolean {
  return FORMATS.some(({ id, headless }) => headless && id === formatId);
}

export class FileDecoder {
  readonly state: DecoderState;
  private readonly reader: RecordReader;
  /** The session whose session fact this decoder gave last. */
  private introduced?: string;
  private last?: { format: KnownFormat; context: FileContext };

  constructor(private readonly input: FileDecoderInput) {
    const { listener, options, resume, reread } = input;
    this.state = resume?.state ?? { latest: 0 };
    const parsing: ParseOptions = {
      maxParsedBytes: options.maxParsedBytes,
      openingsSuffice: (record) => !options.thorough && this.formatOf(record)?.openingsSuffice?.(record) === true,
    };
    const records = {
      record: input.onRecord ?? ((record: Json, line: number): void => this.decodeRecord(record, line)),
      parseError: (parseError: ParseError): void => listener.parseError(parseError),
    };
    this.reader = new RecordReader(resume?.position ?? { offset: 0, line: 0 }, records, parsing, reread);
  }

  /** `state` is the state at this position. */
  get position(): Position {
    return this.reader.position;
  }

  push(chunk: Buffer): void {
    this.reader.push(chunk);
  }

  end(): void {
    this.reader.end();
  }

  /** Decodes a last record that only lacks its newline, and stays before it. Reading it again later adds nothing. */
  peek(): void {
    const record = this.reader.peek();
    if (record) this.decode(record, this.position.line + 1, this.formatOf(record), structuredClone(this.state));
  }

  decodeRecord(record: Json, line: number, format = this.formatOf(record)): void {
    this.decode(record, line, format, this.state);
  }

  formatOf(record: Json): KnownFormat | undefined {
    for (const format of FORMATS) if (format.recognises(record, this.input.file)) return format;
    return undefined;
  }

  /** Gives a session fact before any other. It does so again after a resume, as the session may have been pruned since. */
  private emit(fact: Fact, state: DecoderState, client: string | undefined): void {
    const { listener } = this.input;
    if (fact.session === this.introduced && fact.kind !== "session") return listener.fact(fact);
    const { session, order, evidence } = fact;
    const known = state.start?.session === session ? state.start : undefined;
    if (fact.kind === "session") state.start = structuredClone({ ...known, ...fact });
    else if (session !== this.introduced) {
      const start =
        known ??
        (client && { kind: "session", key: "session:", client, session, thread: null, at: null, order, evidence });
      if (start) listener.fact(structuredClone(start));
    }
    this.introduced = session;
    listener.fact(fact);
  }

  /** Nearly every record has the format of the one before, and can use its context. */
  private contextFor(format: KnownFormat, state: DecoderState): FileContext {
    if (this.last?.format === format && this.last.context.state === state) return this.last.context;
    const { file, options } = this.input;
    const { rules, definedModel } = options;
    const listener: DecodeListener = {
      fact: (fact) => this.emit(fact, state, format.client),
      parseError: (parseError) => this.input.listener.parseError(parseError),
    };
    this.last = { format, context: { file, rules, definedModel, state, listener } };
    return this.last.context;
  }

  private decode(record: Json, line: number, format: KnownFormat | undefined, state: DecoderState): void {
    if (!format) {
      state.unrecognised = (state.unrecognised ?? 0) + 1;
      return;
    }
    state.format ??= format.id;
    state.formats ??= {};
    const own = state.formats[format.id] ?? {};
    state.formats[format.id] = own;
    try {
      format.decode(record, line, this.contextFor(format, state), own);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.input.listener.parseError({ line, reason: "the record is nested too deeply to read", lost: "bytes" });
    }
  }
}
