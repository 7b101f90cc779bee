import type { Command } from "commander";
import { askDaemon, type DaemonStatus } from "../../daemon/status.ts";
import { unique } from "../../probes/util/collections.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { isoTime } from "../../probes/util/text.ts";
import { findPaths } from "../../store/paths.ts";
import { lastSeq, listSinks } from "../../store/sql/alerts.ts";
import { briefOf, findAttention } from "../../store/sql/attention.ts";
import { listProblems } from "../../store/sql/files.ts";
import { listMutes } from "../../store/sql/mutes.ts";
import { LIVE_FOR_MS } from "../../store/sql/overview.ts";
import { listSessions, sessionById } from "../../store/sql/sessions.ts";
import { openStoreToRead, type Store, storePath } from "../../store/sql/store.ts";
import { listUnknownRecords } from "../../store/sql/unknown-records.ts";
import { listUnverified, WEEK_MS } from "../../store/sql/unverified.ts";
import { measureState } from "../../store/state-size.ts";
import { examples } from "../options.ts";
import { note, printJson, printLines } from "../output.ts";
import { explainingStoreErrors, updateStore } from "../read-store.ts";
import type { ListedSession } from "../render/session-table.ts";
import { renderStatus, type Status } from "../render/status.ts";
import { loadSettings } from "../settings.ts";

/** Those that are live, and those that need attention though their client has gone. */
function listCurrent(store: Store, now: number): ListedSession[] {
  const live = listSessions(store, { since: now - LIVE_FOR_MS }).filter(({ ended }) => !ended);
  const ids = unique([...findAttention(store, now).keys(), ...live.map(({ id }) => id)]);
  return ids
    .flatMap((id) => sessionById(store, id) ?? [])
    .map((row) => {
      const { rowId, ended, firstAt, lastAt, acknowledgedAt, ...session } = row;
      const times = { acknowledgedAt: isoTime(acknowledgedAt), lastAt: isoTime(lastAt ?? 0) };
      return { ...session, ...times, ended: ended === 1, ...briefOf(store, row) };
    });
}

function gather(
  daemon: DaemonStatus | undefined,
  silence: string | null,
  store: Store | undefined,
  path: string,
): Status {
  const seq = daemon?.lastSeq ?? (store ? lastSeq(store) : 0);
  const sinks = daemon?.sinks ?? (store ? listSinks(store) : []);
  return {
    running: daemon !== undefined,
    daemonTrouble: silence,
    daemon: daemon
      ? {
          pid: daemon.pid,
          port: daemon.port,
          version: daemon.version,
          startedAt: daemon.startedAt,
          roots: daemon.roots,
          files: daemon.files,
          websocketClients: daemon.websocketClients,
        }
      : null,
    store: { path, id: store?.id ?? null, lastSeq: seq, trouble: daemon?.storeTrouble ?? null },
    stateFolder: measureState(findPaths()),
    backlog: daemon?.backlog ?? null,
    caughtUp: daemon?.caughtUp ?? null,
    unreadable: daemon?.unreadable ?? [],
    watcherTrouble: daemon?.watcherTrouble ?? null,
    settingsTrouble: daemon?.settingsTrouble ?? null,
    sinks: sinks.map(({ name, position, ...progress }) => ({ name, waiting: seq - position, ...progress })),
    heartbeat: daemon?.heartbeat ?? null,
    mutes: store ? listMutes(store, Date.now()) : [],
    sessions: store ? listCurrent(store, Date.now()) : [],
    problems: store ? listProblems(store) : [],
    unknownRecords: store ? listUnknownRecords(store) : [],
    unverified: store ? listUnverified(store, Date.now() - WEEK_MS) : [],
  };
}

async function status({ json }: { json?: boolean }): Promise<void> {
  const { state } = findPaths();
  let silence: string | null = null;
  const daemon = await askDaemon(state).catch((error: unknown) => {
    silence = reasonOf(error);
    return undefined;
  });
  // Bad settings must not hide the status, and it tells of a daemon's troubles itself.
  if (!silence) await (daemon ? loadSettings() : updateStore()).catch((error: unknown) => note(reasonOf(error)));
  const status = await explainingStoreErrors(() => gather(daemon, silence, openStoreToRead(state), storePath(state)));
  if (json) printJson(status);
  else printLines(renderStatus(status));
  if (!daemon) process.exitCode = 3;
}

export function define(command: Command): void {
  command.option("--json", "print JSON").addHelpText("after", examples("status")).action(status);
}
