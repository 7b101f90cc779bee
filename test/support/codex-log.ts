/** A made-up log of Codex's, in a real database. */

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../store/sql/binding.ts";
import { toLines } from "./sandbox.ts";

export function saveRollout(box, { id, rows }) {
  return box.write(`.codex/sessions/2026/09/01/rollout-2026-09-01T00-00-00-${id}.jsonl`, toLines(rows));
}

export function openLog(box) {
  mkdirSync(join(box.home, ".codex"), { recursive: true });
  const db = openDatabase(join(box.home, ".codex/logs_2.sqlite"));
  box.cleanUps.push(() => db.close());
  db.pragma("journal_mode = WAL");
  db.exec(`CREATE TABLE logs (id INTEGER PRIMARY KEY, ts INTEGER, ts_nanos INTEGER, level TEXT, target TEXT,
    feedback_log_body TEXT, thread_id TEXT)`);
  /** Stamped just after the rollout's last row so far. Returns the way to write it. */
  const entry = ({ id, rows }, body, target = "codex_core::session") => {
    const second = Date.parse(rows.at(-1).timestamp) / 1000;
    return () =>
      db.prepare("INSERT INTO logs VALUES (NULL, ?, 5e6, 'WARN', ?, ?, ?)").run(second, target, `turn{}: ${body}`, id);
  };
  return { db, entry };
}

export const rerouted = (from, to) => `server reported model ${to} while requested model was ${from}`;
export const matched = (model) => `server reported model ${model} (matches requested model)`;
