import type Database from "better-sqlite3";
import { reasonOf, UserError } from "../../probes/util/errors.ts";
import type { Store } from "./store.ts";

export type SqlValue = string | number | null;

export interface QueryResult {
  columns: string[];
  rows: Iterable<SqlValue[]>;
}

function refuse(error: unknown): UserError {
  return new UserError(`The query failed (${reasonOf(error)}); "swapwatch sql --help" lists the views.`);
}

function* rowsOf(statement: Database.Statement): Generator<SqlValue[]> {
  try {
    for (const row of statement.raw().iterate() as Iterable<(SqlValue | Buffer)[]>) {
      yield row.map((cell) => (Buffer.isBuffer(cell) ? cell.toString("hex") : cell));
    }
  } catch (error) {
    throw refuse(error);
  }
}

/** The connection is read-only, but ATTACH and VACUUM INTO would still touch other files: so only one statement that returns rows. */
export function runUserQuery(store: Store, query: string): QueryResult {
  let statement: Database.Statement;
  try {
    statement = store.db.prepare(query);
  } catch (error) {
    throw refuse(error);
  }
  if (!statement.reader || !statement.readonly)
    throw new UserError("Only a query that reads is allowed; start it with SELECT or WITH.");
  return { columns: statement.columns().map((column) => column.name), rows: rowsOf(statement) };
}
