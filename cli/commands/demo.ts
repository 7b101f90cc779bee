import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { pino } from "pino";
import { runDaemon } from "../../daemon/daemon.ts";
import type { DaemonStatus } from "../../daemon/status.ts";
import { loadSession } from "../../daemon/stored-session.ts";
import { desktopSink } from "../../notifier/sinks/desktop.ts";
import { terminalSink } from "../../notifier/sinks/terminal.ts";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { detailSession } from "../../probes/reports/session-detail.ts";
import { DEFAULT_PROBE_SETTINGS } from "../../probes/settings.ts";
import { findPaths, type Paths } from "../../store/paths.ts";
import { DEFAULT_SETTINGS } from "../../store/settings/parse-settings.ts";
import { storedState } from "../../store/sql/attention.ts";
import { findSession } from "../../store/sql/sessions.ts";
import { openStore } from "../../store/sql/store.ts";
import recording from "../demo-incident/recording.json" with { type: "json" };
import { examples } from "../options.ts";
import { note, paint, printLines } from "../output.ts";
import { renderSession } from "../render/session.ts";
import { stopSignal } from "../signals.ts";

/** The client writes its rows in batches, about this far apart. */
const FLUSH_MS = 400;
const READ_TRIES = 150;

/** Appends the recorded rows at their recorded pace, stamped as if it were happening now. */
async function replay(projects: string, signal: AbortSignal): Promise<void> {
  const shift = Date.now() - Date.parse(recording.startedAt);
  const restamp = (key: string, value: unknown): unknown =>
    key === "timestamp" ? new Date(Date.parse(String(value)) + shift).toISOString() : value;
  let elapsed = 0;
  for (const { after, file, record } of recording.rows) {
    for (; elapsed < after && !signal.aborted; elapsed += FLUSH_MS) await sleep(FLUSH_MS);
    mkdirSync(dirname(join(projects, file)), { recursive: true });
    appendFileSync(join(projects, file), `${JSON.stringify(record, restamp)}\n`);
  }
}

async function untilRead(status: () => DaemonStatus): Promise<void> {
  const files = new Set(recording.rows.map(({ file }) => file)).size;
  for (let tries = 0; tries < READ_TRIES; tries++) {
    await sleep(tries === 0 ? 2 * FLUSH_MS : 50);
    const now = status();
    if (
      now.files === files &&
      now.backlog === 0 &&
      now.sinks.every((sink) => sink.error || sink.position === now.lastSeq)
    )
      return;
  }
}

function showSession(paths: Paths): void {
  const store = openStore(paths.state);
  const row = findSession(store, "last");
  const [stored, state] = [loadSession(store, row, DEFAULT_PROBE_SETTINGS), storedState(store, row)];
  store.close();
  printLines(["", paint("dim", "$ swapwatch show last"), ...renderSession(detailSession(stored), state, false)]);
}

async function demo({ desktop, json = false }: { desktop: boolean; json?: boolean }): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), "swapwatch-demo-"));
  process.on("exit", () => rmSync(home, { recursive: true, force: true }));
  const paths = findPaths({ HOME: home });
  const projects = join(paths.folders(claudeCode)[0], "projects");
  mkdirSync(projects, { recursive: true });
  const [interrupted, done] = [stopSignal(), new AbortController()];
  let desktopError: string | null | undefined;

  note("Replaying a recorded Claude Code session. Its operator asks for six review agents…");
  await runDaemon({
    paths,
    settings: { ...DEFAULT_SETTINGS, file: null, port: 0 },
    sinksFor: () => [terminalSink(process.stdout, json), ...(desktop ? [desktopSink()] : [])],
    log: pino({ level: "silent" }),
    signal: done.signal,
    async onReady(status, caughtUp) {
      await caughtUp;
      await replay(projects, interrupted);
      if (!interrupted.aborted) await untilRead(status);
      desktopError = status().sinks.find((sink) => sink.name === "desktop")?.error;
      done.abort();
    },
  });
  if (!json && !interrupted.aborted) showSession(paths);
  if (desktopError) note(`No desktop notification was shown: ${desktopError}.`);
  note('That ran in a temporary folder. To watch your own sessions: "swapwatch start".');
}

export function define(command: Command): void {
  command
    .option("--no-desktop", "show no desktop notification")
    .option("--json", "print each alert as a line of JSON")
    .addHelpText("after", examples("demo"))
    .action(demo);
}
