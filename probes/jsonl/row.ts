import type { DefinedLaunch, DefinedModel } from "../clients/agent-definition.ts";
import type { ExtraRule } from "../commands/rule-table.ts";
import type { Fact, FactInfo, Source } from "../session/facts.ts";
import type { ParseError } from "./record-reader.ts";

/** A record stamped this long before the one above it is a copy, or the clock went back. Either way it follows it. */
const CLOCK_TOLERANCE_MS = 120_000;

export interface DecodeListener {
  fact(fact: Fact): void;
  parseError(parseError: ParseError): void;
}

/** What every format remembers between the records of a file. It is plain JSON, stored with the cursor. */
export interface SharedState {
  /** The latest `order` so far. */
  latest: number;
  /** Headless output is in the middle of a turn. */
  turnOpen?: boolean;
}

export interface FileContext {
  definedModel?: DefinedModel;
  file: string;
  rules: readonly ExtraRule[];
  state: SharedState;
  listener: DecodeListener;
}

export interface RowOrigin {
  source: Source;
  line: number;
  session: string;
  thread: string | null;
  at: number | undefined;
  copy?: boolean;
  branch?: string;
}

/** One record being decoded. It stamps each fact with where and when. */
export class Row {
  constructor(
    private readonly context: FileContext,
    readonly origin: RowOrigin,
  ) {}

  get rules(): readonly ExtraRule[] {
    return this.context.rules;
  }

  definedModel({ type, ...launch }: Omit<DefinedLaunch, "type"> & { type?: string }): string | undefined {
    const { definedModel, file } = this.context;
    return type && this.origin.at ? definedModel?.({ ...launch, type }, this.origin.at, file) : undefined;
  }

  /** Names the record where it has no id of its own. */
  get stamp(): string {
    const { thread, at, line } = this.origin;
    return `${thread ?? ""}@${at ?? `${this.context.file}:${line}`}`;
  }

  /** Facts of one kind with one id are the same fact. */
  add(id: string, info: FactInfo, thread: string | null = this.origin.thread): void {
    const { file, state, listener } = this.context;
    const { source, line, session, at, copy, branch } = this.origin;
    const order = at === undefined || at < state.latest - CLOCK_TOLERANCE_MS ? state.latest : at;
    if (info.kind !== "session" && order > state.latest) state.latest = order;
    const fact = info as Fact;
    fact.key = `${info.kind}:${id}`;
    fact.session = session;
    fact.thread = thread;
    fact.at = at ?? null;
    fact.order = order;
    fact.evidence = [{ source, file, line }];
    if (copy) fact.copy = true;
    if (branch && thread === this.origin.thread && info.kind !== "session") fact.branch = branch;
    listener.fact(fact);
  }

  gap(reason: string): void {
    this.context.listener.parseError({ line: this.origin.line, reason, lost: "bytes" });
  }
}
