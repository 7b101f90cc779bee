import type { DaemonStatus } from "../../daemon/status.ts";
import { describeUnreadable } from "../../notifier/format.ts";
import { findClient } from "../../probes/clients/list.ts";
import { describeUnknownRecords } from "../../probes/reports/uncounted.ts";
import { plural, sanitize, shortId } from "../../probes/util/text.ts";
import { describeUnverified } from "../../probes/wording.ts";
import type { SinkRecord } from "../../store/sql/alerts.ts";
import type { FileProblem } from "../../store/sql/files.ts";
import type { Mute } from "../../store/sql/mutes.ts";
import type { UnknownRecord } from "../../store/sql/unknown-records.ts";
import type { Unverified } from "../../store/sql/unverified.ts";
import { describeStateSize, type StateSize } from "../../store/state-size.ts";
import { paint } from "../output.ts";
import { dateTime, place, shortPath, wordReading } from "./format.ts";
import { type ListedSession, sessionTable } from "./session-table.ts";
import { atMost, section } from "./table.ts";

/** What `status --json` prints. */
export interface Status {
  running: boolean;
  /** Set when its process is there and does not answer. */
  daemonTrouble: string | null;
  daemon: Pick<DaemonStatus, "pid" | "port" | "version" | "startedAt" | "roots" | "files" | "websocketClients"> | null;
  store: { path: string; id: string | null; lastSeq: number; trouble: string | null };
  stateFolder: StateSize;
  /** Files with bytes still to read. */
  backlog: number | null;
  /** The daemon has read all that was on disk at its start. */
  caughtUp: boolean | null;
  unreadable: DaemonStatus["unreadable"];
  watcherTrouble: string | null;
  settingsTrouble: string | null;
  sinks: (Omit<SinkRecord, "position"> & { waiting: number })[];
  heartbeat: DaemonStatus["heartbeat"];
  mutes: Mute[];
  sessions: ListedSession[];
  problems: FileProblem[];
  unknownRecords: UnknownRecord[];
  /** In the last week. */
  unverified: Unverified[];
}

function daemonLines(status: Status): string[] {
  const { daemon, daemonTrouble, backlog, store, unreadable, watcherTrouble, settingsTrouble } = status;
  if (daemonTrouble) return [paint("red", daemonTrouble)];
  if (!daemon)
    return [
      paint("yellow", 'The daemon is not running, so nothing is being watched. Start it with "swapwatch start".'),
    ];
  return [
    `${paint("green", "Running")} since ${dateTime(daemon.startedAt)}: process ${daemon.pid}, port ${daemon.port}, version ${daemon.version}.`,
    `${plural(daemon.files, "file")} read, ${backlog ? `${plural(backlog, "file")} in the backlog` : "no backlog"}, ${plural(store.lastSeq, "alert")} so far.`,
    ...(status.caughtUp === false
      ? [
          paint(
            "yellow",
            `${wordReading({ files: daemon.files, backlog: backlog ?? 0 })}. Counts are incomplete until it is done.`,
          ),
        ]
      : []),
    ...(store.trouble ? [paint("red", sanitize(`Cannot write the store: ${store.trouble}.`))] : []),
    ...(settingsTrouble ? [paint("red", sanitize(`The last good settings are in force: ${settingsTrouble}`))] : []),
    ...describeUnreadable(unreadable).map((words) => paint("red", sanitize(words))),
    ...(watcherTrouble
      ? [paint("yellow", sanitize(`Only sweeps find changes, as the file watcher is not working: ${watcherTrouble}.`))]
      : []),
  ];
}

function heartbeatLines(heartbeat: Status["heartbeat"]): string[] {
  if (heartbeat?.error) return [paint("red", sanitize(`heartbeat: failing: ${heartbeat.error}`))];
  return heartbeat?.sentAt ? [`heartbeat: last sent ${dateTime(heartbeat.sentAt)}`] : [];
}

export function describeMute({ session, project, kind, until }: Mute): string {
  const parts = [kind, session && `session ${shortId(session)}`, project && `project ${shortPath(project)}`];
  return sanitize(`${parts.filter(Boolean).join(" in ")} until ${dateTime(until)}`);
}

function sinkLines({ sinks, daemon, heartbeat }: Status): string[] {
  const lines = sinks.map(({ name, waiting, error, skipped, skipReason }) => {
    const behind = waiting > 0 ? ` (${plural(waiting, "alert")} waiting)` : "";
    const rejected = skipped > 0 ? `${plural(skipped, "alert")} rejected and skipped` : "";
    if (error !== null)
      return paint("red", sanitize(`${name}: failing${behind}${rejected && `, ${rejected}`}: ${error}`));
    return rejected
      ? paint("yellow", sanitize(`${name}: ${rejected}${behind}: ${skipReason}`))
      : sanitize(`${name}: ok${behind}`);
  });
  return daemon
    ? [...lines, ...heartbeatLines(heartbeat), `websocket: ${plural(daemon.websocketClients, "client")}`]
    : lines.filter((_, index) => sinks[index]?.waiting || sinks[index]?.skipped);
}

function unknownRecordLines({ unknownRecords }: Status): string[] {
  const lines = unknownRecords.map(({ client, clientVersion, record, sessions }) =>
    sanitize(`${describeUnknownRecords(client, clientVersion, [record])} in ${plural(sessions, "session")}.`),
  );
  const advice = paint("yellow", "Calls and switches in them are missed. Upgrade swapwatch, and it reads them again.");
  return lines.length === 0 ? [] : [...atMost(5, lines, "--json lists them"), advice];
}

function unverifiedLines(unverified: Unverified): string[] {
  const advice = findClient(unverified.client)?.unverifiedAdvice ?? "";
  return [paint("yellow", `${describeUnverified(unverified)} of the last week.`), advice];
}

export function renderStatus(status: Status): string[] {
  const problems = status.problems.map(({ file, line, reason }) => `${place(file, line)}: ${sanitize(reason)}`);
  const sessions = status.sessions.length > 0 ? sessionTable(status.sessions) : ["None in the last hour."];
  return [
    ...daemonLines(status),
    `${shortPath(status.stateFolder.path)} holds ${describeStateSize(status.stateFolder)}.`,
    ...section(
      "Sessions that are live or need a look",
      status.store.id === null ? [] : atMost(21, sessions, "swapwatch sessions"),
    ),
    ...section("Sinks", sinkLines(status)),
    ...section(
      "Muted",
      status.mutes.map((mute) => `${mute.id}: ${describeMute(mute)}`),
    ),
    ...section("Not covered", status.unverified.flatMap(unverifiedLines)),
    ...section("Unknown records", unknownRecordLines(status)),
    ...section("Problems in files", atMost(5, problems, "--json lists them")),
  ];
}
