/** Facts as rows. Files are named by id in a row, because a path would outweigh the rest of it. */

import { type PriceTable, priceTokens } from "../../probes/clients/prices.ts";
import { spendOf } from "../../probes/reports/cost.ts";
import { type Series, seriesOf, type Weight } from "../../probes/session/excerpt.ts";
import { type Fact, lineOf, type Source, type TrackedEvidence } from "../../probes/session/facts.ts";
import type { Json } from "../../probes/util/json.ts";
import { keyHash, packedField, packFact, unpackFact } from "./fact-packing.ts";
import type { Store } from "./store.ts";

export interface FactRow {
  id: number;
  key: string;
  session: number;
  /** Empty for the main thread. */
  thread: string;
  series: Series;
  position: number;
  line: number;
  weight: Weight;
  inherited: number;
  template: number | null;
  body: string;
  usd: string | null;
}

export type FactPosition = Pick<FactRow, "session" | "thread" | "position" | "line">;

type StoredEvidence = [source: Source, file: number, line: number, pass: number, history: number, reading?: number];

const IN_THREAD = "WHERE session = @session AND thread = @thread";
const IN_SERIES = `SELECT * FROM facts ${IN_THREAD} AND series = @series`;
const WITH_KEY = "FROM facts INDEXED BY facts_by_key WHERE hash = @hash AND key = @key";
const IN_ALL_SESSIONS = `SELECT * ${WITH_KEY}`;
const IN_ONE_SESSION = `${IN_ALL_SESSIONS} AND session = @session`;
const PREVIOUS = `${IN_SERIES} AND (position, line) < (@position, @line) ORDER BY position DESC, line DESC LIMIT 1`;
const NEXT = `${IN_SERIES} AND (position, line) > (@position, @line) ORDER BY position, line LIMIT 1`;
const LATEST = `SELECT * FROM facts ${IN_THREAD} AND weight > 0 AND weight = @weight ORDER BY position DESC LIMIT 1`;
const SAVE = "INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

/** It remembers names and ids, so it lives for one transaction or query. */
export class StoredFacts {
  private readonly paths = new Map<number, string>();
  private readonly fileIds = new Map<string, number>();
  private readonly sessionNames = new Map<number, string>();
  private readonly templateIds = new Map<string, number>();
  private readonly templates = new Map<number, Json>();

  /** `prices` are the user's own, and matter only to what is saved. */
  constructor(
    readonly store: Store,
    private readonly prices: PriceTable = {},
  ) {}

  /** `id` is that of the row with the fact's key in this session, if there is one. */
  save(session: number, fact: Fact, weight: Weight, id: number | undefined): FactRow {
    const { key, session: _, thread: agent, order: position, inherited: isInherited, evidence, ...fields } = fact;
    const stored = evidence.map(({ source, file, line, pass = 0, history, reading = 0 }): StoredEvidence => {
      const id = this.lookUp(this.fileIds, file, "SELECT id AS value FROM files WHERE path = ?");
      return [source, id, line, pass, Number(history ?? false), reading];
    });
    const packed = packFact(Object.assign(fields, { evidence: stored }), { key, position });
    const [template, body] = [packed.template === null ? null : this.templateId(packed.template), packed.body];
    const [thread, series, line, inherited] = [agent ?? "", seriesOf(fact), lineOf(fact), Number(isInherited ?? false)];
    const usd = this.priceOf(fact);
    const values = [key, keyHash(key), session, thread, series, position, line, weight, inherited, template, body, usd];
    const { lastInsertRowid } = this.store.run(SAVE, id ?? null, ...values);
    return {
      id: Number(lastInsertRowid),
      key,
      session,
      thread,
      series,
      position,
      line,
      weight,
      inherited,
      template,
      body,
      usd,
    };
  }

  /** As a row holds it, so that the views need no function of ours. */
  priceOf(fact: Fact): string | null {
    if (fact.kind !== "response" || !fact.usage) return null;
    const prices = spendOf(fact).map((part) => priceTokens(part, this.prices));
    return JSON.stringify(prices.map((usd) => usd && Math.round(usd * 1e9) / 1e9));
  }

  decode(row: FactRow): Fact {
    const fact = row.template === null ? JSON.parse(row.body) : unpackFact(this.template(row.template), row.body, row);
    fact.evidence = fact.evidence.map(([source, id, line, pass, history, reading = 0]: StoredEvidence) => {
      const file = this.lookUp(this.paths, id, "SELECT path AS value FROM files WHERE id = ?");
      return { source, file, line, pass, history: history === 1, reading } satisfies TrackedEvidence;
    });
    fact.key = row.key;
    fact.session = this.sessionName(row.session);
    fact.thread = row.thread || null;
    fact.order = row.position;
    if (row.inherited) fact.inherited = true;
    return fact;
  }

  sessionName(id: number): string {
    return this.lookUp(this.sessionNames, id, "SELECT name AS value FROM session_rows WHERE id = ?");
  }

  /** A deleted session's id can go to the next new one. */
  forgetSession(id: number): void {
    this.sessionNames.delete(id);
  }

  /** With no session, in all of them. */
  withKey(key: string, session?: number): FactRow[] {
    return this.store.all(session === undefined ? IN_ALL_SESSIONS : IN_ONE_SESSION, {
      hash: keyHash(key),
      key,
      session,
    });
  }

  /** Series by series, in order. The store may be written meanwhile. */
  *ofSession(session: number): Generator<FactRow> {
    const sql = "SELECT id FROM facts WHERE session = ? ORDER BY thread, series, position, line";
    for (const id of this.store.column<number>(sql, session))
      yield* this.store.all<FactRow>("SELECT * FROM facts WHERE id = ?", id);
  }

  setWeight(id: number, weight: Weight): void {
    this.store.run("UPDATE facts SET weight = ? WHERE id = ?", weight, id);
  }

  delete(id: number): void {
    this.store.run("DELETE FROM facts WHERE id = ?", id);
  }

  previous(series: Series, { session, thread, position, line }: FactPosition): FactRow | undefined {
    return this.store.get(PREVIOUS, { session, thread, position, line, series });
  }

  next(series: Series, { session, thread, position, line }: FactPosition): FactRow | undefined {
    return this.store.get(NEXT, { session, thread, position, line, series });
  }

  between({ session, thread }: FactPosition, from: number, to: number): FactRow[] {
    const sql = `SELECT * FROM facts ${IN_THREAD} AND series IN (0, 1, 2) AND position BETWEEN @from AND @to`;
    return this.store.all(sql, { session, thread, from, to });
  }

  /** In order. */
  weighty(session: number, thread: string): FactRow[] {
    const sql = `SELECT * FROM facts INDEXED BY weighty_facts ${IN_THREAD} AND weight > 0 ORDER BY position`;
    return this.store.all(sql, { session, thread });
  }

  latest(session: number, thread: string, weight: Weight): FactRow | undefined {
    return this.store.get(LATEST, { session, thread, weight });
  }

  threads(session: number, leastWeight: Weight): string[] {
    const sql =
      "SELECT DISTINCT thread FROM facts INDEXED BY weighty_facts WHERE session = ? AND weight > 0 AND weight >= ?";
    return this.store.column(sql, session, leastWeight);
  }

  agentResponses(session: number): FactRow[] {
    return this.store.all("SELECT * FROM facts WHERE session = ? AND thread > '' AND key GLOB 'response:*'", session);
  }

  /** The calls that change something. With `keys`, only those that have one of them as their fingerprint or an action. */
  calls(session: number, thread: string, from: number, keys?: string[]): FactRow[] {
    const wanted = "IN (SELECT value FROM json_each(@keys))";
    const [fingerprint, actions] = [packedField("fingerprint"), packedField("actions")];
    const sql = `SELECT f.* FROM facts f CROSS JOIN templates t ON t.id = f.template ${IN_THREAD} AND series = 0
      AND position >= @from AND ${fingerprint} != ''
      AND (@keys IS NULL OR ${fingerprint} ${wanted} OR EXISTS (SELECT 1 FROM json_each(${actions}) WHERE value ${wanted}))`;
    return this.store.all(sql, { session, thread, from, keys: keys ? JSON.stringify(keys) : null });
  }

  private templateId(body: string): number {
    if (!this.templateIds.has(body)) this.store.run("INSERT OR IGNORE INTO templates (body) VALUES (?)", body);
    return this.lookUp(this.templateIds, body, "SELECT id AS value FROM templates WHERE body = ?");
  }

  private template(id: number): Json {
    const template: Json =
      this.templates.get(id) ??
      JSON.parse(this.store.column<string>("SELECT body FROM templates WHERE id = ?", id)[0] ?? "");
    this.templates.set(id, template);
    return template;
  }

  private lookUp<Key, Value>(cache: Map<Key, Value>, key: Key, sql: string): Value {
    const value = cache.get(key) ?? this.store.get<{ value: Value }>(sql, key)?.value;
    if (value === undefined) throw new Error(`the store has no row for ${key}`);
    cache.set(key, value);
    return value;
  }
}
