/** Stores the next piece of one file: its cursor, its problems and its facts. */

import type { ProbeSettings } from "../../probes/settings.ts";
import { groupBy } from "../../probes/util/collections.ts";
import { codeOf, reasonOf } from "../../probes/util/errors.ts";
import { logOf } from "../../store/sql/client-log.ts";
import type { StoredFacts } from "../../store/sql/facts.ts";
import {
  addProblems,
  clearProblems,
  type FileProblem,
  findFile,
  freshCursor,
  saveFile,
} from "../../store/sql/files.ts";
import { savePrunedFile } from "../../store/sql/prune.ts";
import {
  addSessionFile,
  findSessionId,
  markOutdated,
  Staleness,
  touchSession,
} from "../../store/sql/session-updates.ts";
import type { Store } from "../../store/sql/store.ts";
import type { ClientLogs } from "./client-logs.ts";
import { FactWriter } from "./fact-writer.ts";
import { inRootSession, linkSessions } from "./lineage.ts";
import { isAllPruned, withoutPruned } from "./pruned.ts";
import type { FilePiece, FileReader } from "./read-appended.ts";
import type { SessionUpdater } from "./stale-sessions.ts";

/** What the parts of one round share. */
interface Transaction {
  stored: StoredFacts;
  updater: SessionUpdater;
  reading: number;
  historyBefore: number;
  problems: FileProblem[];
}

export interface Progress {
  path: string;
  signature: string | null;
  atEnd: boolean;
  sessions: number[];
}

export class FileIntake {
  constructor(
    private readonly store: Store,
    private readonly settings: ProbeSettings,
    private readonly reader: FileReader,
    private readonly logs: ClientLogs,
  ) {}

  /** `earlier`: the sessions of the pieces before, should this one name none. */
  advance(path: string, earlier: number[], transaction: Transaction): Progress {
    const { store } = this;
    const known = findFile(store, path);
    const report = (file: number, problems: { line: number; reason: string }[]): void => {
      for (const { line, reason } of addProblems(store, file, problems))
        transaction.problems.push({ file: path, line: line || null, reason });
    };
    let piece: FilePiece;
    try {
      piece = this.reader.read(path, known, transaction.historyBefore);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") {
        const file = saveFile(store, path, known ?? { cursor: freshCursor(), signature: null, decoder: null });
        report(file, [
          { line: 0, reason: `it could not be read (${reasonOf(error)}); it is tried again at every sweep` },
        ]);
      }
      return { path, signature: null, atEnd: true, sessions: [] };
    }
    const { signature } = piece.record;
    if (isAllPruned(store, path, piece)) {
      savePrunedFile(store, path, piece.record);
      return { path, signature, atEnd: signature !== null, sessions: [] };
    }
    const file = saveFile(store, path, piece.record);
    clearProblems(store, file, piece.restarted);
    report(file, piece.parseErrors);
    const sessions = [...this.write(piece, file, transaction), ...this.addLogged(path, piece, transaction)];
    return {
      path,
      signature,
      atEnd: signature !== null,
      sessions: sessions.length > 0 ? sessions : earlier,
    };
  }

  /** Returns the id of the session, if the client's log says anything of it. */
  private addLogged(
    path: string,
    { facts, session: name, rereads, record }: FilePiece,
    { stored }: Transaction,
  ): number[] {
    const session = name && logOf(path) ? findSessionId(this.store, inRootSession(stored, name, [])[0]) : undefined;
    if (session === undefined) return [];
    const earliest = facts.find(({ kind }) => kind === "response")?.order ?? record.cursor.state.latest;
    const logged = this.logs.lookUp(path, session, earliest, stored);
    new FactWriter(stored, rereads ? Staleness.quiet : Staleness.news, this.settings).addAll(session, logged);
    return logged.length > 0 ? [session] : [];
  }

  /** Returns the ids of the sessions that the facts belong to. */
  private write({ facts, rereads }: FilePiece, file: number, { stored, updater, reading }: Transaction): number[] {
    for (const { evidence } of facts) for (const it of evidence) it.reading = reading;
    const sessions = [...groupBy(facts, (fact) => fact.session)].flatMap((filed) => {
      const [name, all] = inRootSession(stored, ...filed);
      const own = withoutPruned(this.store, name, all);
      if (own.length === 0) return [];
      const { id, outdated } = touchSession(this.store, name, own);
      addSessionFile(this.store, id, file);
      const byAge = groupBy(own, ({ evidence }) => rereads && evidence[0]?.history === true);
      const [known = [], fresh = []] = [byAge.get(true), byAge.get(false)];
      new FactWriter(stored, Staleness.quiet, this.settings).addAll(id, known);
      // What new rules change must not be taken for what the new lines do.
      if (fresh.length > 0 && (outdated || rereads)) updater.refresh(id);
      new FactWriter(stored, Staleness.news, this.settings).addAll(id, fresh);
      linkSessions(stored, id, own, fresh.length > 0 ? Staleness.news : Staleness.quiet, this.settings);
      return id;
    });
    if (rereads) markOutdated(this.store, file);
    return sessions;
  }
}
