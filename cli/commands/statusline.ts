/** Claude Code's status line: the user's own, and then our segment. Whatever goes wrong, theirs is still printed. */

import { spawn } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { readStatusLineInput, type WindowEvent } from "../../probes/clients/claude-code/hooks.ts";
import { type Standing, sessionState, standingOf } from "../../probes/state/session-state.ts";
import { statusSegment, wordGap } from "../../probes/state/status-segment.ts";
import { sumOf } from "../../probes/util/collections.ts";
import { object, parseJson } from "../../probes/util/json.ts";
import { addressPath, readAddress } from "../../store/address.ts";
import { Journal } from "../../store/journal-file.ts";
import { findPaths, journalPath } from "../../store/paths.ts";
import { readSettings } from "../../store/settings/settings.ts";
import { examples } from "../options.ts";
import type { Input } from "../scan/find-inputs.ts";
import { sessionFiles } from "../session-files.ts";

/** With no daemon the session's files are read anew for each line, which is only cheap for so long. */
const MAX_BYTES_READ = 64 * 1024 * 1024;

const UNKNOWN = wordGap("unknown");

function marked(standing: Standing): string {
  const segment = statusSegment(sessionState(standing));
  return segment && `⚠ ${segment}`;
}

async function runOwn(command: string, payload: string): Promise<string> {
  const child = spawn(command, { shell: true, stdio: ["pipe", "pipe", "inherit"] }).on("error", () => {});
  child.stdin.on("error", () => {}).end(payload);
  return (await text(child.stdout)).trimEnd();
}

async function segmentFromStore(state: string, session: string): Promise<string | undefined> {
  const [{ openStoreToRead }, { sessionById }, { storedStanding }] = await Promise.all([
    import("../../store/sql/store.ts"),
    import("../../store/sql/sessions.ts"),
    import("../../store/sql/attention.ts"),
  ]);
  const store = openStoreToRead(state);
  const row = store && sessionById(store, session);
  return store && row && marked(storedStanding(store, row));
}

async function segmentFromFiles(session: string, files: Input[]): Promise<string | undefined> {
  if (sumOf(files, (file) => file.bytes) > MAX_BYTES_READ) return undefined;
  for (const { path } of files) accessSync(path, constants.R_OK);
  const { readSessions } = await import("../scan/read-sessions.ts");
  const settings = await readSettings(findPaths());
  const found = (await readSessions(files, settings)).sessions.find(({ report }) => report.id === session);
  const segment = found ? marked(standingOf(found)) : "";
  // An expected model may be among the settings that could not be read.
  return segment || (settings.fault ? wordGap("the settings are not valid") : "");
}

/** No transcript holds the context window. The plugin journals it itself. */
function noteWindow(state: string, session: string, window: WindowEvent): void {
  if (!existsSync(journalPath(join(state, "journals"), session, "hook", 1)))
    new Journal(state, { at: Date.now(), session }).noteWindow(window);
}

/** No part means that all is well, so whatever keeps the daemon from telling is a part too. */
async function partsFor(payload: string, state: string): Promise<(string | undefined)[]> {
  const { session, transcript, window } = readStatusLineInput(object(parseJson(payload)));
  if (!session) return [];
  if (window) noteWindow(state, session, window);
  const files = sessionFiles(session, transcript, join(state, "journals"));
  const fromFiles = () => segmentFromFiles(session, files).catch(() => undefined);
  const fromStore = () => segmentFromStore(state, session).catch(() => undefined);
  if (!readAddress(state)) {
    // A daemon that was stopped on purpose takes its address away.
    const died = existsSync(addressPath(state)) ? wordGap("the daemon has died") : undefined;
    return [(await fromFiles()) ?? (died ? "" : UNKNOWN), died];
  }
  const { findLag } = await import("../store-lag.ts");
  const paths = files.map(({ path }) => path);
  const lag = await findLag(state, session, paths).catch(() => ({ trouble: "cannot use its store" }));
  if (!lag) return [(await fromStore()) ?? (await fromFiles()) ?? UNKNOWN];
  const segment = await fromFiles();
  const why = lag.trouble ?? (segment === undefined ? "is behind" : undefined);
  return [segment ?? (await fromStore()), why && wordGap(`the daemon ${why}`)];
}

async function statusline({ state = findPaths().state, after }: { state?: string; after?: string }): Promise<void> {
  const payload = process.stdin.isTTY ? "" : await text(process.stdin);
  const parts = await Promise.all([
    after ? runOwn(after, payload).catch(() => "") : "",
    partsFor(payload, state).catch(() => UNKNOWN),
  ]);
  const line = parts.flat().filter(Boolean).join("  ");
  if (line) process.stdout.write(`${line}\n`);
}

export function define(command: Command): void {
  command
    .option("--state <dir>", "the state folder")
    .option("--after <command>", "run this status line command too, and print its output first")
    .addHelpText("after", examples("statusline --after ~/bin/my-status-line"))
    .action(statusline);
}
