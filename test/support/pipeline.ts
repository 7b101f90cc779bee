/** The daemon's reader and `scan`, in this process, so that a test steps them and never sleeps. */

import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { joinSessions } from "../../cli/scan/join-sessions.ts";
import { Ingest } from "../../daemon/ingest/ingest.ts";
import { evaluate } from "../../probes/evaluate.ts";
import { detailSession } from "../../probes/reports/session-detail.ts";
import { reportSession } from "../../probes/reports/session-report.ts";
import { addFact } from "../../probes/session/merge.ts";
import { DEFAULT_PROBE_SETTINGS } from "../../probes/settings.ts";
import { walk } from "../../store/files/walk.ts";
import { alertsAfter } from "../../store/sql/alerts.ts";
import { findingsOf } from "../../store/sql/findings.ts";
import { listSessions } from "../../store/sql/sessions.ts";
import { openStore, storePath } from "../../store/sql/store.ts";
import { REPOSITORY } from "./sandbox.ts";
import { decode } from "./transcript.ts";

export const RUNS = join(REPOSITORY, "test/fixtures/runs");

/** A folder's files as text, by their path inside it. */
export function readTree(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

/** The transcripts of a recorded run. */
export function recorded(run) {
  return readTree(join(RUNS, run, "projects"));
}

/** Every session in these files, in detail. `finished: false` is the daemon's view. */
export function examineAll(files, { finished = true, ...given } = {}) {
  const settings = { ...DEFAULT_PROBE_SETTINGS, ...given };
  const readings = Object.entries(files).map(([file, text]) => {
    const facts = new Map();
    for (const fact of decode(text, { file, rules: settings.effectRules }).facts) addFact(facts, fact);
    return { facts, input: { path: file }, cutOff: new Set() };
  });
  return joinSessions(readings).map(({ id, facts }) => {
    const evaluation = evaluate(id, [...facts.values()], settings, finished);
    return detailSession({ session: evaluation.session, report: reportSession(evaluation, []) });
  });
}

export function examine(transcript, settings?) {
  return examineAll(transcript.files ?? transcript, settings)[0];
}

let emptyStore: Buffer;

/** Migrating a new store takes longer than many a test, so the first one is copied. */
function createStore(folder) {
  mkdirSync(folder, { recursive: true });
  const path = storePath(folder);
  if (existsSync(path)) return;
  if (emptyStore) return writeFileSync(path, emptyStore, { mode: 0o600 });
  openStore(folder).close();
  emptyStore = readFileSync(path);
}

export class SteppedDaemon {
  store;
  ingest: Ingest;

  constructor(
    readonly box,
    public settings = {},
  ) {
    createStore(box.state);
    this.restart();
    box.cleanUps.push(() => this.store.close());
  }

  restart() {
    this.store?.close();
    this.store = openStore(this.box.state, 0);
    // Only a power cut would show a difference, and each restart would wait for the disk.
    this.store.db.pragma("synchronous = OFF");
    this.ingest = new Ingest(this.store, { ...DEFAULT_PROBE_SETTINGS, ...this.settings });
    this.ingest.adoptRoot(this.box.projects);
    return this;
  }

  drain() {
    do this.ingest.round(Date.now());
    while (!this.ingest.isIdle);
    return this;
  }

  sweep() {
    for (const file of walk(this.box.projects)) this.ingest.notice(file);
    return this.drain();
  }

  /** Appends to each file, then sweeps. */
  add(files) {
    for (const [path, text] of Object.entries(files.files ?? files)) this.box.append(path, text);
    return this.sweep();
  }

  /** Writes a made-up session as its client would: row by row, in the order of their times. */
  addLineByLine(session) {
    const lines = Object.entries(session.files).flatMap(([path, text]) => {
      let at = JSON.parse(session.files[path.replace(".meta.json", ".jsonl")].split("\n")[0]).timestamp;
      return text.split(/(?<=\n)/).map((line) => {
        at = JSON.parse(line).timestamp ?? at;
        return { path, line, at };
      });
    });
    for (const { path, line } of lines.sort((a, b) => a.at.localeCompare(b.at))) {
      this.ingest.wake(this.box.append(path, line));
      this.drain();
    }
    return this;
  }

  get alerts() {
    return alertsAfter(this.store, 0, 100_000);
  }

  get findings() {
    return listSessions(this.store).flatMap(({ rowId }) => findingsOf(this.store, rowId));
  }
}
