/** Whole sessions straight from their files, for commands that work with no daemon. */

import type { ProbeSettings } from "../../probes/probe-settings.ts";
import { runProbes } from "../../probes/run-probes.ts";
import { reportSession, type Session } from "../../probes/session-report.ts";
import { type Story, tellStory } from "../../probes/story/story.ts";
import { decodeOptions } from "../decode-options.ts";
import type { Input } from "./find-inputs.ts";
import { joinSessions } from "./join-sessions.ts";
import { type Reading, readInput } from "./read-input.ts";

export async function readStories(
  files: readonly Input[],
  settings: ProbeSettings,
): Promise<{ sessions: { story: Story; report: Session }[]; unread: string[] }> {
  const readings: Reading[] = [];
  for (const file of files) readings.push(await readInput(file, { ...decodeOptions(settings), hash: false }));
  const sessions = joinSessions(readings).map(({ id, facts, readings }) => {
    const story = tellStory(id, [...facts.values()], settings, false);
    const findings = runProbes(story).map(({ finding }) => finding);
    const paths = [...readings].map(({ input }) => input.path);
    return { story, report: reportSession(story, findings, paths) };
  });
  const damaged = readings.filter(
    ({ failure, format, flaws }) => failure || (format && flaws.some(({ lost }) => lost === "bytes")),
  );
  return { sessions, unread: damaged.map(({ input }) => input.path) };
}
