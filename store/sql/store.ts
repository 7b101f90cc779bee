/** The connection to the store: opening, migrating, and transactions. Each table's SQL is in a file of its own. */

import { closeSync, existsSync, openSync, renameSync } from "node:fs";
import { join } from "node:path";
import type Database from "better-sqlite3";
import { codeOf, reasonOf, UserError } from "../../probes/util/errors.ts";
import { openDatabase } from "./binding.ts";
import { keyHash } from "./fact-packing.ts";
import { isUnlocked } from "./lock.ts";
import { MIGRATIONS } from "./migrations.ts";

export function storePath(stateFolder: string): string {
  return join(stateFolder, "swapwatch.db");
}

export class Store {
  private readonly statements = new Map<string, Database.Statement>();
  /** Changes when the store is rebuilt. */
  readonly id: string;

  constructor(readonly db: Database.Database) {
    db.function("key_hash", { deterministic: true }, (key) => keyHash(String(key)));
    this.id = this.meta("store") ?? "";
  }

  private statement(sql: string): Database.Statement {
    const statement = this.statements.get(sql) ?? this.db.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.statement(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.statement(sql).all(...values) as Row[];
  }

  /** The first column of every row. */
  column<Value>(sql: string, ...values: unknown[]): Value[] {
    return this.statement(sql)
      .pluck()
      .all(...values) as Value[];
  }

  meta(key: string): string | undefined {
    return this.column<string>("SELECT value FROM meta WHERE key = ?", key)[0];
  }

  setMeta(key: string, value: string): void {
    this.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value);
  }

  each<Row>(sql: string, ...values: unknown[]): IterableIterator<Row> {
    return this.statement(sql).iterate(...values) as IterableIterator<Row>;
  }

  run(sql: string, ...values: unknown[]): Database.RunResult {
    return this.statement(sql).run(...values);
  }

  /** All of the work is stored, or none of it. */
  transact<Result>(work: () => Result): Result {
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (error) {
      if (this.db.inTransaction) this.run("ROLLBACK");
      throw error;
    }
  }

  /** Forces every commit so far to the disk. Ordinary commits survive a crash, but not a power cut. */
  sync(): void {
    this.db.pragma("synchronous = FULL");
    try {
      this.run("INSERT INTO meta VALUES ('syncs', 1) ON CONFLICT DO UPDATE SET value = value + 1");
    } finally {
      this.db.pragma("synchronous = NORMAL");
    }
  }

  close(): void {
    this.db.close();
  }
}

export function isCorruption(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));
}

export function isStoreError(error: unknown): boolean {
  return codeOf(error).startsWith("SQLITE_");
}

/** The cause and the fix, in words. */
export function explainStoreError(error: unknown): string {
  const code = codeOf(error);
  if (isCorruption(error)) return 'it is corrupt; "swapwatch start" sets it aside and rebuilds it';
  if (/FULL|ENOSPC/.test(code)) return "the disk is full; free some space";
  if (/BUSY|LOCKED/.test(code)) return "another program has it locked; close that program";
  if (/READONLY|CANTOPEN|EACCES|EROFS|EPERM/.test(code)) return "it or its folder is read-only; make both writable";
  if (code.includes("IOERR")) return "the disk refused a write; check that it has space and is writable";
  return reasonOf(error);
}

function versionOf(db: Database.Database, path: string, newest = MIGRATIONS.length): number {
  const version = db.pragma("user_version", { simple: true }) as number;
  if (version <= newest) return version;
  throw new UserError(
    `The store ${path} was written by a newer swapwatch (format ${version}); upgrade swapwatch to open it.`,
    1,
  );
}

/** 0 when nothing has been stored yet. */
function storedVersion(path: string): number {
  if (!existsSync(path)) return 0;
  const probe = openDatabase(path, { readonly: true });
  try {
    return versionOf(probe, path);
  } finally {
    probe.close();
  }
}

function migrate(db: Database.Database, path: string, migrations: typeof MIGRATIONS): void {
  for (const [index, migration] of [...migrations.entries()].slice(versionOf(db, path, migrations.length))) {
    db.transaction(() => {
      // Another process may have got here first.
      if (versionOf(db, path, migrations.length) > index) return;
      if (typeof migration === "string") db.exec(migration);
      else migration(db);
      db.pragma(`user_version = ${index + 1}`);
    }).immediate();
  }
}

function connect(path: string, options: Database.Options, prepare: (db: Database.Database) => void): Store {
  const db = openDatabase(path, options);
  try {
    prepare(db);
    return new Store(db);
  } catch (error) {
    db.close();
    throw error;
  }
}

/** Creates and migrates as needed. `waitMs` is how long a write waits for another writer. */
export function openStore(stateFolder: string, waitMs = 5000, migrations = MIGRATIONS): Store {
  const path = storePath(stateFolder);
  // SQLite gives its side files the mode of this one.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  return connect(path, { timeout: waitMs }, (db) => {
    versionOf(db, path, migrations.length);
    db.pragma("journal_mode = WAL");
    db.pragma("synchronous = NORMAL");
    db.pragma("cache_size = -2000");
    db.pragma("journal_size_limit = 16777216");
    migrate(db, path, migrations);
  });
}

/** A daemon that has run since before an upgrade would fail on a migrated store, so the store waits for its restart. */
export function isHeldInOlderFormat(stateFolder: string): boolean {
  const version = storedVersion(storePath(stateFolder));
  return version > 0 && version < MIGRATIONS.length && !isUnlocked(stateFolder);
}

/** For a command that writes, with the daemon running or not. */
export function openStoreToChange(stateFolder: string): Store {
  if (!isHeldInOlderFormat(stateFolder)) return openStore(stateFolder);
  throw new UserError('The daemon is older than this swapwatch; restart it, as "swapwatch install" does.', 1);
}

/** For queries, with the daemon running or not. Undefined when nothing has been stored yet. */
export function openStoreToRead(stateFolder: string): Store | undefined {
  const path = storePath(stateFolder);
  const version = storedVersion(path);
  if (version === 0) return undefined;
  if (version < MIGRATIONS.length) openStoreToChange(stateFolder).close();
  return connect(path, { readonly: true }, () => {});
}

export function isSetAside(file: string): boolean {
  return /swapwatch\.db\.corrupt-[\dTZ-]+(-wal|-shm)?$/.test(file);
}

/** Returns where the corrupt store went. Only pruning deletes it. */
export function setStoreAside(stateFolder: string, now: Date): string {
  const path = storePath(stateFolder);
  const aside = `${path}.corrupt-${now.toISOString().replace(/[:.]/g, "-")}`;
  for (const suffix of ["-wal", "-shm", ""]) {
    if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
  }
  return aside;
}
