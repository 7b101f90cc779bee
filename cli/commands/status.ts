import type { Command } from "commander";
import { findPaths } from "../../daemon/config/paths.ts";
import { measureState } from "../../daemon/state-size.ts";
import { askDaemon, type DaemonStatus } from "../../daemon/status.ts";
import { reasonOf } from "../../probes/util/errors.ts";
import { isoTime } from "../../probes/util/text.ts";
import { lastSeq, listSinks } from "../../store/alerts.ts";
import { countOpen } from "../../store/attention.ts";
import { listProblems } from "../../store/files.ts";
import { listMutes } from "../../store/mutes.ts";
import { LIVE_FOR_MS } from "../../store/overview.ts";
import { listSessions } from "../../store/sessions.ts";
import { openStoreToRead, type Store, storePath } from "../../store/store.ts";
import { listUnknownRecords } from "../../store/unknown-records.ts";
import { examples } from "../options.ts";
import { note, printJson, printLines } from "../output.ts";
import { explainingStoreErrors, loadSettingsForStore } from "../read-store.ts";
import { renderStatus, type Status } from "../render/status.ts";

function gather(
  daemon: DaemonStatus | undefined,
  silence: string | null,
  store: Store | undefined,
  path: string,
): Status {
  const seq = daemon?.lastSeq ?? (store ? lastSeq(store) : 0);
  const sinks = daemon?.sinks ?? (store ? listSinks(store) : []);
  const recent = store
    ? listSessions(store, { since: Date.now() - LIVE_FOR_MS }).map((row) => ({ ...row, open: countOpen(store, row) }))
    : [];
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
    watcherTrouble: daemon?.watcherTrouble ?? null,
    settingsTrouble: daemon?.settingsTrouble ?? null,
    sinks: sinks.map(({ name, position, ...progress }) => ({ name, waiting: seq - position, ...progress })),
    heartbeat: daemon?.heartbeat ?? null,
    mutes: store ? listMutes(store, Date.now()) : [],
    sessions: recent
      .filter((session) => !session.ended)
      .map(({ rowId, ended, firstAt, lastAt, ...session }) => ({
        ...session,
        acknowledgedAt: isoTime(session.acknowledgedAt),
        lastAt: new Date(lastAt ?? 0).toISOString(),
      })),
    problems: store ? listProblems(store) : [],
    unknownRecords: store ? listUnknownRecords(store) : [],
  };
}

async function status({ json }: { json?: boolean }): Promise<void> {
  const { state } = findPaths();
  // Bad settings must not hide the status.
  await loadSettingsForStore().catch((error: unknown) => note(reasonOf(error)));
  let silence: string | null = null;
  const daemon = await askDaemon(state).catch((error: unknown) => {
    silence = reasonOf(error);
    return undefined;
  });
  const status = await explainingStoreErrors(() => gather(daemon, silence, openStoreToRead(state), storePath(state)));
  if (json) printJson(status);
  else printLines(renderStatus(status));
}

export function define(command: Command): void {
  command.option("--json", "print JSON").addHelpText("after", examples("status")).action(status);
}
