import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import { readAddress } from "../../daemon/config/address.ts";
import { findPaths, type Paths, transcriptRoots } from "../../daemon/config/paths.ts";
import { readLiveSessions } from "../../daemon/files/locate-sessions.ts";
import { sessionFiles } from "../../daemon/files/session-files.ts";
import { statIfPresent, walk } from "../../daemon/files/walk.ts";
import { readSessions } from "../../daemon/scan/read-sessions.ts";
import { runProgram } from "../../daemon/setup/programs.ts";
import { loadSession } from "../../daemon/stored-session.ts";
import { claudeCode } from "../../probes/clients/claude-code/index.ts";
import { type Disk, readDiskState, renderHandover } from "../../probes/reports/handover.ts";
import { detailSession } from "../../probes/reports/session-detail.ts";
import type { ProbeSettings } from "../../probes/settings.ts";
import { UserError } from "../../probes/util/errors.ts";
import { findSession } from "../../store/sessions.ts";
import { storePath } from "../../store/store.ts";
import { examples } from "../options.ts";
import { printLines } from "../output.ts";
import { readStore } from "../read-store.ts";
import { loadSettings } from "../settings.ts";

/** Undefined unless just one transcript fits. */
function findTranscript(paths: Paths, wanted: string): string | undefined {
  const transcripts = transcriptRoots(paths, [claudeCode])
    .flatMap((folder) => [...walk(folder)].map(({ path }) => path))
    .filter((path) => /\/[0-9a-f-]{36}\.jsonl$/.test(path));
  const changedAt = (path: string): number => statIfPresent(path)?.mtimeMs ?? 0;
  if (wanted === "last") return transcripts.sort((a, b) => changedAt(b) - changedAt(a))[0];
  const named = [...readLiveSessions(paths)].filter(([, { name }]) => name?.toLowerCase() === wanted.toLowerCase());
  const starts = [wanted, ...named.map(([id]) => id)];
  const matches = transcripts.filter((path) => starts.some((start) => basename(path).startsWith(start)));
  return matches.length === 1 ? matches[0] : undefined;
}

/** With no daemon the store may be behind, so the session's own files come first. */
async function readFromFiles(paths: Paths, wanted: string, settings: ProbeSettings) {
  const transcript = readAddress(paths.state) ? undefined : findTranscript(paths, wanted);
  if (!transcript && !existsSync(storePath(paths.state)))
    throw new UserError(
      wanted === "last"
        ? "There is no Claude Code transcript yet, and nothing is stored."
        : `"${wanted}" does not name one Claude Code transcript, and nothing is stored; give a whole id, or "last".`,
    );
  if (!transcript) return undefined;
  const id = basename(transcript, ".jsonl");
  const { sessions } = await readSessions(sessionFiles(id, transcript, paths.journals), settings);
  return sessions.find(({ session }) => session.id === id);
}

const DISK: Disk = {
  exists: async (path) => existsSync(path),
  async output(argv) {
    const { ok, output } = runProgram(argv);
    return ok ? output : undefined;
  },
};

async function handover(wanted: string): Promise<void> {
  const paths = findPaths();
  const settings = await loadSettings();
  const found =
    (await readFromFiles(paths, wanted, settings)) ??
    (await readStore((store) => loadSession(store, findSession(store, wanted), settings)));
  printLines(renderHandover(detailSession(found), await readDiskState(found.session, DISK)));
}

export function define(command: Command): void {
  command
    .argument("<session>", 'a session id, the start of one, a name, or "last"')
    .addHelpText("after", examples("handover last"))
    .action(handover);
}
