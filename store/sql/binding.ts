/** Loads better-sqlite3. Version 13 comes prebuilt, and crashes a Node without Node-API 10. There, version 12 is compiled. */

import { createRequire } from "node:module";
import { dirname } from "node:path";
import type Database from "better-sqlite3";
import { shellCommand } from "../../probes/commands/quote.ts";
import { reasonOf, UserError } from "../../probes/util/errors.ts";

const IS_PREBUILT = Number(process.versions.napi) >= 10;
const PACKAGE = IS_PREBUILT ? "better-sqlite3-13" : "better-sqlite3";

const modules = createRequire(import.meta.url);
let Sqlite: typeof Database | undefined;

function advice(): string {
  if (IS_PREBUILT) return "install swapwatch again, on Linux or macOS with an x64 or arm64 processor.";
  const simplest = "use Node 22.14 or later, which needs no compiler, or with python3, make and g++";
  try {
    const folder = dirname(modules.resolve(`${PACKAGE}/package.json`));
    return `${simplest} run: ${shellCommand(["npm", "run", "install", "--prefix", folder])}`;
  } catch {
    // It is optional, so npm removes it when it fails to compile.
    return `${simplest} install swapwatch again.`;
  }
}

function causeOf(error: unknown): string {
  const reason = reasonOf(error);
  if (reason.includes("NODE_MODULE_VERSION")) return "it was compiled for another Node";
  return reason.includes("bindings file") ? "it was not compiled" : reason.replace(/\.?(\n.*)?$/s, "");
}

function load(): typeof Database {
  // Read once, as the native part loads. Only a URI can open another program's database without writing beside it.
  process.env.SQLITE_USE_URI = "1";
  try {
    const loaded: typeof Database = modules(PACKAGE);
    // The native part loads with the first database.
    new loaded(":memory:").close();
    return loaded;
  } catch (error) {
    throw new UserError(`SQLite does not load in Node ${process.versions.node} (${causeOf(error)}); ${advice()}`, 1);
  } finally {
    delete process.env.SQLITE_USE_URI;
  }
}

export function openDatabase(path: string, options?: Database.Options): Database.Database {
  Sqlite ??= load();
  return new Sqlite(path, options);
}

export function sqliteVersion(): string {
  const db = openDatabase(":memory:");
  const version = String(db.prepare("SELECT sqlite_version()").pluck().get());
  db.close();
  return version;
}
