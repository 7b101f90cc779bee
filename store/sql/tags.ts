/** Tags on facts. probes/session/excerpt.ts says what each means. */

import type { FactTag } from "../../probes/session/excerpt.ts";
import type { FactRow } from "./facts.ts";
import type { Store } from "./store.ts";

const WITH_TAG = "FROM fact_tags INDEXED BY tags_by_time WHERE session = @session AND tag = @tag";

export function addTag(store: Store, session: number, { key, tag, at }: FactTag): void {
  store.run("INSERT OR REPLACE INTO fact_tags VALUES (?, ?, ?, ?)", session, key, tag, at);
}

export function clearTags(store: Store, session: number, key: string): void {
  store.run("DELETE FROM fact_tags WHERE session = ? AND key = ?", session, key);
}

export function hasTag(store: Store, session: number, key: string, tag: string): boolean {
  return (
    store.get("SELECT 1 FROM fact_tags WHERE session = ? AND key = ? AND tag = ?", session, key, tag) !== undefined
  );
}

export function isTagInUse(store: Store, session: number, tag: string, since: number): boolean {
  return store.get(`SELECT 1 ${WITH_TAG} AND at >= @since`, { session, tag, since }) !== undefined;
}

export function taggedFacts(store: Store, session: number, tag: string, since = -Infinity): FactRow[] {
  const sql = `SELECT f.* FROM (SELECT session, key ${WITH_TAG} AND at >= @since) tagged
    CROSS JOIN facts f INDEXED BY facts_by_key ON (f.hash, f.session, f.key) = (key_hash(tagged.key), tagged.session, tagged.key)`;
  return store.all(sql, { session, tag, since });
}

/** In order: the last `earlier` times before `since`, and all from there on. */
export function tagTimes(store: Store, session: number, tag: string, since: number, earlier: number): number[] {
  const sql = `SELECT * FROM (SELECT at ${WITH_TAG} AND at < @since ORDER BY at DESC LIMIT @earlier)
    UNION ALL SELECT at ${WITH_TAG} AND at >= @since ORDER BY at`;
  return store.column(sql, { session, tag, since, earlier });
}
