import Database from "better-sqlite3";

/** Throws when the native binding does not load. */
export function sqliteVersion(): string {
  const db = new Database(":memory:");
  const version = String(db.prepare("SELECT sqlite_version()").pluck().get());
  db.close();
  return version;
}
