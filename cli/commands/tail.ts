import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { WebSocket } from "ws";
import { askDaemon } from "../../daemon/status.ts";
import { alertFormatter } from "../../notifier/sinks/terminal.ts";
import type { Alert } from "../../probes/finding.ts";
import { type DaemonAddress, readAddress } from "../../store/address.ts";
import { findPaths } from "../../store/paths.ts";
import { lastSeq } from "../../store/sql/alerts.ts";
import { openStoreToRead } from "../../store/sql/store.ts";
import { examples, wholeNumber } from "../options.ts";
import { note, paint } from "../output.ts";
import { explainingStoreErrors } from "../read-store.ts";
import { stopSignal } from "../signals.ts";

const RECONNECT_MS = 300;

/** Alerts of one commit arrive as separate messages, and read better as one block. */
const GATHER_MS = 15;

interface AlertPosition {
  store?: string;
  seq: number;
}

function storedEnd(state: string): AlertPosition {
  const store = openStoreToRead(state);
  const position = store ? { store: store.id, seq: lastSeq(store) } : { seq: 0 };
  store?.close();
  return position;
}

/** Resolves when the connection ends. */
function follow(
  { port, token }: DaemonAddress,
  position: AlertPosition,
  onOpen: () => void,
  onAlert: (alert: Alert) => void,
  signal: AbortSignal,
): Promise<void> {
  const query = new URLSearchParams({ since: String(position.seq), ...(position.store && { store: position.store }) });
  const socket = new WebSocket(`ws://127.0.0.1:${port}/alerts?${query}`, {
    headers: { authorization: `Bearer ${token}` },
    handshakeTimeout: 5000,
  });
  const leave = (): void => socket.terminate();
  signal.addEventListener("abort", leave);
  socket
    .on("open", onOpen)
    .on("error", leave)
    .on("message", (message) => onAlert(JSON.parse(String(message))));
  return new Promise<void>((resolve) => socket.on("close", () => resolve())).then(() =>
    signal.removeEventListener("abort", leave),
  );
}

async function tail({ since, json = false }: { since?: number; json?: boolean }): Promise<void> {
  const signal = stopSignal();
  const { state } = findPaths();
  const daemon = await askDaemon(state).catch(() => undefined);
  const end = daemon
    ? { store: daemon.store, seq: daemon.lastSeq }
    : await explainingStoreErrors(() => storedEnd(state));
  let position: AlertPosition = { ...end, seq: since ?? end.seq };
  let waiting = false;
  const gathered: Alert[] = [];
  const format = alertFormatter(json, paint);
  const flush = (): void => void process.stdout.write(format(gathered.splice(0)));
  const onAlert = (alert: Alert): void => {
    // A stored alert that is replayed gets a block of its own, so that none is folded away.
    const isReplay = alert.store === end.store && alert.seq <= end.seq;
    position = { store: alert.store, seq: alert.seq };
    if (gathered.push(alert) === 1 && !json && !isReplay) setTimeout(flush, GATHER_MS);
    else if (json || isReplay) flush();
  };
  const onOpen = (): void => {
    if (waiting || process.stderr.isTTY) note("Following alerts. Ctrl-C stops.");
    waiting = false;
  };
  while (!signal.aborted) {
    const address = readAddress(state);
    if (address) await follow(address, position, onOpen, onAlert, signal);
    if (!waiting && !signal.aborted)
      note('The daemon is not running; waiting for it. Start it with "swapwatch start".');
    waiting = true;
    await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
  }
}

export function define(command: Command): void {
  command
    .option("--since <seq>", "first print the stored alerts after this number", wholeNumber())
    .option("--json", "print each alert as a line of JSON")
    .addHelpText("after", examples("tail", "tail --since 0 --json"))
    .action(tail);
}
