/** A command hook's part in linking sessions. probes/journals/child-report.ts has the format. */

import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HookInput } from "../../probes/clients/claude-code/hooks.ts";
import { childSwitch } from "../../probes/detectors/child-switch.ts";
import { childReport, childReportPath, childrenFolder, SESSION_VARIABLE } from "../../probes/journals/child-report.ts";
import type { HookEvent } from "../../probes/journals/hook-journal.ts";
import { journalStem } from "../../probes/journals/journal.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { object, parseJson } from "../../probes/util/json.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import type { Journal } from "../../store/journal-file.ts";
import { buildRecentSession } from "./recent-session.ts";
import { SessionReader } from "./session-reader.ts";

/** At a session's start, the client offers a file that its shell will source. */
export function nameSessionToShell(session: string): void {
  const file = process.env.CLAUDE_ENV_FILE;
  if (file) appendFileSync(file, `export ${SESSION_VARIABLE}=${journalStem(session)}\n`);
}

export function reportToParent(parent: string, input: HookInput, journal: Journal): void {
  const switches = journal.presentTurn().filter(({ event }) => event === "switch");
  const report = childReport(buildRecentSession(input, switches, []), parent);
  if (!report) return;
  const file = childReportPath(dirname(journal.path), parent, input.session);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const temporary = `${file}.${process.pid}.tmp`;
  writeFileSync(temporary, report, { mode: 0o600 });
  renameSync(temporary, file);
}

/** A report is copied into the session's own journal as it is told, so that it is told once. */
export function noticeOfChildren(session: string, journal: Journal, settings: ProbeSettings): string | undefined {
  const folder = childrenFolder(dirname(journal.path), session);
  if (!existsSync(folder)) return undefined;
  const told = new Set(journal.entriesHolding(['"event":"child-report"']).map(({ id }) => id));
  const reports = readdirSync(folder)
    .filter((file) => file.endsWith(".jsonl"))
    .flatMap((file) => readOrEmpty(join(folder, file)).split("\n").filter(Boolean));
  const news = reports.map((line) => object(parseJson(line))).filter(({ id }) => id && !told.has(id));
  for (const entry of news) journal.record(entry as HookEvent);
  const reader = new SessionReader(session);
  reader.addJournal(news);
  const warnings = childSwitch.detect(reader.build(undefined, settings)).filter(({ severity }) => severity !== "info");
  return (
    warnings.map(({ fields, ...it }) => `${childSwitch.describe({ ...it, ...fields }).summary}.`).join(" ") || undefined
  );
}
