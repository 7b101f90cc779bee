/** Puts the daemon together, and takes it apart again. */

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { AlertLog } from "../notifier/delivery.ts";
import type { Sink } from "../notifier/sink.ts";
import { AlertFeed } from "../notifier/sinks/websocket.ts";
import { probeSettingsOf } from "../probes/settings.ts";
import { reasonOf, UserError } from "../probes/util/errors.ts";
import { object, text } from "../probes/util/json.ts";
import { plural } from "../probes/util/text.ts";
import { VERSION } from "../probes/version.ts";
import { readAddress } from "../store/address.ts";
import { sessionLocator } from "../store/files/locate-sessions.ts";
import { statIfPresent } from "../store/files/walk.ts";
import type { Paths } from "../store/paths.ts";
import type { Settings } from "../store/settings/parse-settings.ts";
import { alertsAfter, lastSeq, listSinks, saveSink } from "../store/sql/alerts.ts";
import { lockStore } from "../store/sql/lock.ts";
import { countStored } from "../store/sql/sessions.ts";
import {
  explainStoreError,
  isCorruption,
  isStoreError,
  openStore,
  type Store,
  setStoreAside,
  storePath,
} from "../store/sql/store.ts";
import { keepAlive, loadToken, prepareStateFolder, removeAddress, writeAddress } from "../store/state-files.ts";
import { Deliveries } from "./deliveries.ts";
import { readHeartbeat } from "./heartbeat.ts";
import { Changes } from "./http/changes.ts";
import { DEFAULT_PORT, startServer } from "./http/server.ts";
import { Tailer } from "./ingest/tailer.ts";
import { journalKilledClients } from "./killed-clients.ts";
import { MachineBudget } from "./machine-budget.ts";
import { Retention } from "./retention.ts";
import { rootsOf } from "./roots.ts";
import { SettingsWatcher } from "./settings-watcher.ts";
import type { DaemonStatus } from "./status.ts";

export interface DaemonOptions {
  paths: Paths;
  settings: Settings;
  /** Reads the settings file again. Without it, changes to the file are ignored. */
  reloadSettings?(): Promise<Settings>;
  sinksFor(settings: Settings): Sink[] | Promise<Sink[]>;
  log: Logger;
  /** Stops the daemon. */
  signal: AbortSignal;
  /** It is watching and listening. */
  onReady?(status: () => DaemonStatus, caughtUp: Promise<void>): void;
}

/** Longer than this, a locked store would stall the websocket too. The round is tried again instead. */
const WRITE_WAIT_MS = 200;

/** A huge or cold history takes longer to watch. The daemon answers all the same, and misses nothing meanwhile. */
const MOST_START_MS = 2000;
const STORE_CHECK_MS = 5000;
const KILL_CHECK_MS = 3000;
const SINK_KEYS = ["desktop", "webhooks", "otlp", "machineName"] as const;

function alertLogOf(store: Store): AlertLog {
  return {
    store: store.id,
    after: (seq, limit) => alertsAfter(store, seq, limit),
    lastSeq: () => lastSeq(store),
    progressOf: (name) => listSinks(store).find((sink) => sink.name === name),
    saveProgress: (progress) => saveSink(store, progress),
  };
}

function summariseHistory(store: Store, log: Logger): void {
  const { sessions, warnings } = countStored(store);
  if (sessions > 0)
    log.info(
      `History read, with no alerts: ${plural(sessions, "session")}, ${plural(warnings, "warning")}. See "swapwatch sessions".`,
    );
}

/** SQLite would go on writing to a deleted file, where no command can find it. Returns the way to stop checking. */
function whenGone(path: string, fail: (error: UserError) => void): () => void {
  const inode = statIfPresent(path)?.ino;
  const timer = setInterval(() => {
    if (statIfPresent(path)?.ino !== inode)
      fail(new UserError(`The store ${path} was deleted or replaced while in use; start swapwatch again.`, 1));
  }, STORE_CHECK_MS);
  return () => clearInterval(timer);
}

/** Returns when the daemon is stopped. Throws when the store turns out to be corrupt. */
async function serve(store: Store, options: DaemonOptions, cleanUps: (() => unknown)[]): Promise<void> {
  const { paths, settings, reloadSettings, sinksFor, log, signal } = options;
  const startedAt = new Date().toISOString();
  const token = loadToken(paths.state);
  const alerts = alertLogOf(store);
  const feed = new AlertFeed(alerts);
  const changes = new Changes();
  const deliveries = new Deliveries(store, alerts, () => readHeartbeat(store, status(), Date.now()), log);
  await deliveries.use(await sinksFor(settings));
  cleanUps.push(() => deliveries.stop());

  let fail: (error: unknown) => void;
  const ended = new Promise<void>((resolve, reject) => {
    fail = reject;
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve());
  });
  ended.catch(() => {});
  cleanUps.push(whenGone(storePath(paths.state), (error) => fail(error)));
  const startTailer = (given: Settings): Tailer =>
    new Tailer({
      store,
      locate: sessionLocator(paths),
      roots: rootsOf(paths, given.watch),
      settings: given,
      useWatcher: given.watcher ?? true,
      log,
      onCorruption: (error) => fail(error),
      onCommit(added) {
        changes.wake();
        if (added === 0) return;
        // Websocket clients are on this machine and would share a power cut, so they need not wait for the disk.
        feed.wake();
        store.sync();
        deliveries.wake();
      },
    });
  let tailer = startTailer(settings);
  cleanUps.push(() => tailer.stop());
  const retention = new Retention({
    store,
    journalFolder: paths.journals,
    retentionDays: () => settings.retentionDays,
    quietForMs: () => tailer.quietForMs,
    onPruned: () => changes.wake(),
    log,
  });
  cleanUps.push(() => retention.stop());
  let settingsWatcher: SettingsWatcher | undefined;

  const status = (): DaemonStatus => ({
    pid: process.pid,
    port: server.port,
    version: VERSION,
    startedAt,
    store: store.id,
    lastSeq: alerts.lastSeq(),
    ...tailer.status,
    ...deliveries.status,
    settingsTrouble: settingsWatcher ? settingsWatcher.trouble : (settings.fault ?? null),
    websocketClients: feed.size,
  });
  const listen = (port?: number) => startServer({ port, token, feed, changes, store, settings, status, log });
  let server = await listen(settings.port);
  cleanUps.push(() => server.close());
  await Promise.race([tailer.ready, ended, sleep(MOST_START_MS, undefined, { ref: false })]);
  writeAddress(paths.state, { pid: process.pid, port: server.port, token });
  cleanUps.push(() => removeAddress(paths.state));

  /** What can be refused comes first, so that a refusal changes nothing. */
  async function apply(fresh: Settings): Promise<void> {
    if (fresh.fault) throw new UserError(fresh.fault);
    const differs = (key: keyof Settings): boolean => !isDeepStrictEqual(fresh[key], settings[key]);
    const sinks = SINK_KEYS.some(differs) && (await sinksFor(fresh));
    if (differs("port") && (fresh.port ?? DEFAULT_PORT) !== server.port) {
      const old = server;
      server = await listen(fresh.port);
      settings.port = fresh.port;
      writeAddress(paths.state, { pid: process.pid, port: server.port, token });
      await old.close();
    }
    if (sinks) await deliveries.use(sinks).then(() => deliveries.start());
    if (differs("watch") || differs("watcher")) {
      const old = tailer;
      tailer = startTailer(fresh);
      await old.stop();
    } else if (!isDeepStrictEqual(probeSettingsOf(fresh), probeSettingsOf(settings))) tailer.useSettings(fresh);
    // In place, as the server holds this object.
    for (const key of Object.keys(settings)) Reflect.deleteProperty(settings, key);
    Object.assign(settings, fresh);
  }

  deliveries.start();
  settingsWatcher = reloadSettings && new SettingsWatcher(paths.settings, () => reloadSettings().then(apply), log);
  settingsWatcher?.report(settings.fault ?? null);
  cleanUps.push(() => settingsWatcher?.stop());
  const machineBudget = new MachineBudget(store, paths.state, settings);
  machineBudget.start(log);
  cleanUps.push(() => machineBudget.stop());
  cleanUps.push(keepAlive(paths.state));
  const killCheck = setInterval(() => {
    // Until all is read, a session's last record is not known.
    if (tailer.quietForMs !== undefined) journalKilledClients(store, paths);
  }, KILL_CHECK_MS);
  cleanUps.push(() => clearInterval(killCheck));
  options.onReady?.(status, tailer.caughtUp);
  if (tailer.readsHistory) void tailer.caughtUp.then(() => summariseHistory(store, log));
  await ended;
}

async function serveStore(options: DaemonOptions): Promise<void> {
  const store = openStore(options.paths.state, WRITE_WAIT_MS);
  const cleanUps: (() => unknown)[] = [() => store.close()];
  try {
    await serve(store, options, cleanUps);
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}

async function serveLocked(options: DaemonOptions): Promise<void> {
  const { state } = options.paths;
  const release = lockStore(state);
  if (!release) {
    const pid = readAddress(state)?.pid;
    throw new UserError(
      `swapwatch is already running on this store${pid ? ` (process ${pid})` : ""}; follow it with "swapwatch tail", or stop it first.`,
      1,
    );
  }
  try {
    removeAddress(state);
    await serveStore(options).catch((error: unknown) => {
      if (!isCorruption(error)) throw error;
      options.log.error(
        `The store is corrupt. It is kept as ${setStoreAside(state, new Date())}, and a new one is being built from the transcripts.`,
      );
      return serveStore(options);
    });
  } finally {
    release();
  }
}

/** Runs until `signal` aborts. */
export async function runDaemon(options: DaemonOptions): Promise<void> {
  prepareStateFolder(options.paths);
  try {
    await serveLocked(options);
  } catch (error) {
    const [store, file] = [storePath(options.paths.state), text(object(error).path)];
    if (isStoreError(error) || file === store)
      throw new UserError(`Cannot use the store ${store}: ${explainStoreError(error)}.`, 1);
    throw file ? new UserError(`Cannot use ${file} (${reasonOf(error)}).`, 1) : error;
  }
}
