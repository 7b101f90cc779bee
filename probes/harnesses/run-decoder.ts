/**
 * Bytes of one saved file in, facts out. On top of the clients' formats it reads the harnesses', and looks for both inside
 * JSON of any other shape. What looks like model output and gives no run is a gap.
 */

import type { Format } from "../clients/client.ts";
import { UNKNOWN_CLIENT } from "../clients/list.ts";
import { FileDecoder, type FileDecoderInput } from "../jsonl/file-decoder.ts";
import { type FileContext, Row } from "../jsonl/row.ts";
import { salvage } from "../jsonl/salvage.ts";
import type { Fact } from "../session/facts.ts";
import { isObject, type Json, name, object, parseJson, text } from "../util/json.ts";
import { digest } from "../util/text.ts";
import type { FolderPlan, HarnessContext, HarnessFormat, RunWriter } from "./harness.ts";
import { HARNESS_FORMATS } from "./list.ts";
import { isHookInput, isOwnReport, isSourceCode, looksLikeOutput, OutputSigns } from "./model-output.ts";

/** Records that share a line get fractions of it, which keep them in order. Reports round them down. */
const LINE_FRACTION = 2 ** -24;

/** What a model was given may quote another run, as when a judge grades a transcript. */
const PROMPT_KEY = /^(\w*prompt|input|request|params|instructions?|question)$/i;
const SILENT_EVENT = /^(stream_event|system|user|progress|(item|turn)\.\w+)$/;
const QUOTES_RECORDS = /\{\s*"/;

/** What a file holds, besides its facts. */
export interface FileContents {
  /** The first format that gave a fact. Undefined when no record in it is in a known one. */
  format?: string;
  hasRuns: boolean;
  /** It is a report or a manifest of swapwatch's. */
  isOwnReport?: boolean;
  /** How many records were in no known format. */
  unrecognised: number;
  /** The first line of model output that no format reads. */
  unknownOutputAt?: number;
  /** The sessions whose output ends before its result. */
  cutOff: Set<string>;
  /** What the harness calls each run, by session. */
  names: Map<string, string>;
  plans: FolderPlan[];
}

export function noContents(): FileContents {
  return { hasRuns: false, unrecognised: 0, cutOff: new Set(), names: new Map(), plans: [] };
}

interface Place {
  nested: boolean;
  requested?: string;
  signs: OutputSigns;
}

export class RunDecoder {
  private readonly contents = noContents();
  private readonly decoder: FileDecoder;
  private readonly context: FileContext;
  private readonly states = new Map<HarnessFormat, object>();
  private line = 0;
  private facts = 0;
  private session?: string;
  /** The session of a turn whose first events named none. */
  private standIn?: string;
  /** The format of a file that a client keeps for itself, whose records hold no other runs. */
  private ownFormat?: Format;
  /** A known format that gave no fact, such as a transcript with only a summary. */
  private idleFormat?: string;
  private hasOutputText = false;
  private hasOtherText = false;

  constructor(private readonly input: FileDecoderInput) {
    const listener: FileContext["listener"] = {
      fact: (fact: Fact) => {
        this.facts++;
        this.session = fact.session;
        input.listener.fact(fact);
      },
      parseError: (parseError) => {
        this.hasOtherText = true;
        input.listener.parseError({ ...parseError, line: Math.floor(parseError.line) });
      },
    };
    this.decoder = new FileDecoder({ ...input, listener, onRecord: (record, line) => this.take(record, line) });
    this.context = { file: input.file, rules: input.options.rules, state: { latest: 0 }, listener };
  }

  get lines(): number {
    return this.decoder.position.line;
  }

  /** Nothing so far is a record of a known format, and some of it is not JSON. */
  get isForeign(): boolean {
    return this.hasOtherText && this.facts === 0 && this.idleFormat === undefined;
  }

  push(chunk: Buffer): void {
    this.decoder.push(chunk);
    if (this.facts === 0) this.lookAt(chunk);
  }

  /** Only looks for signs of model output, which is far quicker than decoding. */
  lookAt(chunk: Buffer): void {
    this.hasOutputText ||= looksLikeOutput(chunk.toString("latin1"), this.input.file);
  }

  end(): FileContents {
    const { contents } = this;
    this.decoder.end();
    for (const [format, state] of this.states)
      this.through(format.id, () => format.end?.(this.contextFor({ nested: false }), state));
    if (this.isForeign && this.hasOutputText) contents.unknownOutputAt ??= 1;
    if (this.isForeign && isSourceCode(this.input.file)) contents.unknownOutputAt = undefined;
    return { ...contents, hasRuns: this.facts > 0, format: contents.format ?? this.idleFormat };
  }

  private take(record: Json, line: number): void {
    const { ownFormat } = this;
    if (ownFormat && this.decoder.formatOf(record) === ownFormat)
      return this.decoder.decodeRecord(record, line, ownFormat);
    this.line = Math.max(this.line, line - LINE_FRACTION);
    this.contents.isOwnReport ||= isOwnReport(record);
    const signs = new OutputSigns();
    try {
      const isKnown = this.visit(record, { nested: false, signs });
      if (!isKnown && !this.decoder.formatOf(record)) this.contents.unrecognised++;
      if (isKnown ? signs.reply : signs.any) this.contents.unknownOutputAt ??= line;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.context.listener.parseError({ line, reason: "the record is nested too deeply to read", lost: "bytes" });
    }
  }

  /** True when the value is or holds a record of a known format. */
  private visit(value: unknown, place: Place): boolean {
    if (typeof value === "string") return this.visitText(value, place);
    if (Array.isArray(value)) return this.visitEach(value, place, (signs) => signs.any);
    if (!isObject(value) || isOwnReport(value) || isHookInput(value)) return false;
    const harness = HARNESS_FORMATS.find((format) => format.recognises(value));
    if (harness) {
      const state = this.states.get(harness) ?? {};
      this.states.set(harness, state);
      this.idleFormat ??= harness.id;
      this.through(harness.id, () => harness.decode(value, this.contextFor(place), state));
      if (harness.holdsOthers) this.visitMembers(value, { ...place, signs: new OutputSigns() });
      return true;
    }
    const format = this.decoder.formatOf(value);
    if (!format) return this.visitMembers(value, place);
    if (this.through(format.id, () => this.decodeClientRecord(value))) {
      if (!format.headless && !place.nested) this.ownFormat = format;
      return true;
    }
    // The clients' formats know a record by two or three fields, which a harness's wrapper may have too.
    if (!format.headless) this.idleFormat ??= format.id;
    const isOfRun = this.session !== undefined && SILENT_EVENT.test(text(value.type) ?? "");
    return isOfRun || this.visitMembers({ ...value, content: undefined }, place);
  }

  /** Where some of the values hold runs, `isOutput` says which of the others should have too. */
  private visitEach(values: readonly unknown[], place: Place, isOutput: (signs: OutputSigns) => boolean): boolean {
    let [isKnown, hasOtherOutput] = [false, false];
    for (const value of values) {
      if (typeof value !== "object" && typeof value !== "string") continue;
      const signs = new OutputSigns();
      if (this.visit(value, { ...place, nested: true, signs })) isKnown = true;
      else hasOtherOutput ||= isOutput(signs);
      place.signs.add(signs);
    }
    place.signs.reply ||= isKnown && hasOtherOutput;
    return isKnown;
  }

  private visitMembers(record: Json, place: Place): boolean {
    place.signs.take(record);
    const stated = record.requested_model ?? record.requestedModel ?? object(record.request ?? record.params).model;
    const members = Object.keys(record).flatMap((key) => (PROMPT_KEY.test(key) ? [] : [record[key]]));
    const inside = { ...place, requested: name(stated) ?? place.requested };
    return this.visitEach(members, inside, (signs) => signs.isConversation);
  }

  /** A harness may keep what a command printed as one string. */
  private visitText(printed: string, place: Place): boolean {
    place.signs.takeText(printed);
    if (!QUOTES_RECORDS.test(printed)) return false;
    const { found, rest } = salvage(Buffer.from(printed), (bytes) => parseJson(bytes.toString()));
    if (rest.some(({ bytes }) => QUOTES_RECORDS.test(bytes.toString()) && looksLikeOutput(bytes.toString(), "")))
      place.signs.reply = true;
    return this.visit(
      found.map(({ value }) => value),
      place,
    );
  }

  /** True when the decoding gave a fact. */
  private through(format: string, decode: () => void): boolean {
    const before = this.facts;
    decode();
    if (this.facts > before) this.contents.format ??= format;
    return this.facts > before;
  }

  private nextLine(): number {
    this.line += LINE_FRACTION;
    return this.line;
  }

  private decodeClientRecord(record: Json): void {
    const [{ state }, { cutOff }, before] = [this.decoder, this.contents, this.facts];
    // One file can hold several runs, and each has its own end.
    const named = name(record.session_id);
    if (named !== undefined && named !== this.session) state.turnOpen = cutOff.has(named) || undefined;
    this.decoder.decodeRecord(record, this.nextLine());
    const session = named ?? this.session;
    if (session === undefined || !this.decoder.formatOf(record)?.headless) return;
    if (state.turnOpen === false) cutOff.delete(session);
    else if (state.turnOpen && (this.facts > before || record.type === "system")) cutOff.add(session);
  }

  private addEvent(event: Json): void {
    const isOpen = (session: string | undefined): session is string => this.contents.cutOff.has(session ?? "");
    const isStart = event.subtype === "init";
    if (isStart || !isOpen(this.standIn)) this.standIn = undefined;
    let session =
      this.standIn ?? name(event.session_id) ?? (!isStart && isOpen(this.session) ? this.session : undefined);
    if (session === undefined) {
      if (event.type === "user" || (event.type === "system" && !isStart && !/^model_/.test(text(event.subtype) ?? "")))
        return;
      this.standIn = `run-${digest(`${this.input.file}:${this.line}`, 12)}`;
      session = this.standIn;
    }
    this.decodeClientRecord({ ...event, session_id: session });
  }

  private startRun(label: string | undefined, identity = `${this.input.file}:${this.nextLine()}`): RunWriter {
    const session = `${label ?? "run"}-${digest(identity, 12)}`;
    if (label !== undefined) this.contents.names.set(session, label);
    const next: RunWriter = (thread = null, at = undefined) =>
      new Row(this.context, { source: "output", line: this.nextLine(), session, thread, at });
    next().add("", { kind: "session", client: UNKNOWN_CLIENT });
    return next;
  }

  private contextFor({ nested, requested }: Omit<Place, "signs">): HarnessContext {
    const { file, rules, listener } = this.context;
    return {
      file,
      rules,
      nested,
      requested,
      startRun: (label, identity) => this.startRun(label, identity),
      addEvent: (event) => this.addEvent(event),
      addPlan: (plan) => this.contents.plans.push(plan),
      addGap: (reason) => listener.parseError({ line: this.nextLine(), reason, lost: "bytes" }),
    };
  }
}
