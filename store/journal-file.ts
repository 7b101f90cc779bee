/** One session's hook journal, as a hook writes it and reads it back. */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { WindowEvent } from "../probes/clients/claude-code/hooks.ts";
import type { HookEvent } from "../probes/journals/hook-journal.ts";
import { JOURNAL_VERSION, type JournalHeader } from "../probes/journals/journal.ts";
import { reasonOf } from "../probes/util/errors.ts";
import { isObject, type Json, names, parseJson } from "../probes/util/json.ts";
import { linesHolding, readTail } from "./files/tail.ts";
import { journalPath } from "./paths.ts";

/** Some thousand calls. It bounds what a hook costs in a long turn. */
const TAIL_BYTES = 1024 * 1024;

/** Writes one line of JSON. The first hook of all makes the folder. */
export function writePrivately(path: string, value: object, flag: "a" | "w"): void {
  const write = (): void => writeFileSync(path, `${JSON.stringify(value)}\n`, { mode: 0o600, flag });
  try {
    write();
  } catch {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    write();
  }
}

function parseLines(lines: string[]): Json[] {
  return lines.filter(Boolean).map(parseJson).filter(isObject);
}

export class Journal {
  readonly path: string;

  constructor(
    state: string,
    private readonly header: Pick<JournalHeader, "at" | "session" | "agent">,
  ) {
    this.path = journalPath(join(state, "journals"), header.session, "hook");
  }

  /**
   * One write to a file opened for appending, so hooks that run side by side never mix their lines.
   * Returns why it failed, if it did: a full disk must not switch off a guard that needs no journal.
   */
  record(event: HookEvent): string | undefined {
    if ("id" in event && event.id === "") return undefined;
    const entry: JournalHeader & HookEvent = { swapwatch: JOURNAL_VERSION, source: "hook", ...this.header, ...event };
    try {
      writePrivately(this.path, entry, "a");
      return undefined;
    } catch (error) {
      return reasonOf(error);
    }
  }

  /** A search that parses nothing. */
  holdsAnyTwice(words: readonly string[]): boolean {
    const bytes = readTail(this.path, TAIL_BYTES);
    return words.some((word) => bytes.indexOf(word) !== bytes.lastIndexOf(word));
  }

  /** Journals the window unless the last one on record is the same. */
  noteWindow(event: WindowEvent): void {
    const last = parseLines(linesHolding(readTail(this.path, TAIL_BYTES), ['"event":"window"'])).at(-1);
    if (last?.tokens !== event.tokens || last.model !== event.model) this.record(event);
  }

  /** From the whole journal. */
  entriesHolding(marks: readonly string[]): Json[] {
    return parseLines(linesHolding(readTail(this.path, Infinity), marks));
  }

  /** The launches and what became of them, and whatever ends a turn or an agent. */
  entriesAboutAgents(): Json[] {
    const events = ["start", "end", "prompt", "agent-stop", "ran", "batch"].map((event) => `"event":"${event}"`);
    const entries = this.entriesHolding(['"task":', ...events]);
    const launches = new Set(entries.filter(({ task }) => task).map(({ id }) => id));
    return entries.filter(({ event, id, ids, ended, launched }) => {
      if (event === "batch") return names(ids).some((call) => launches.has(call));
      return event !== "ran" || launches.has(id) || ended || launched;
    });
  }

  /** Of every thread. */
  recentEntries(): Json[] {
    return parseLines(readTail(this.path, TAIL_BYTES).toString().split("\n"));
  }

  ofAgent(agent: string): Json[] {
    const lines = readTail(this.path, TAIL_BYTES).toString().split("\n");
    return parseLines(lines.filter((line) => line.includes(agent))).filter((entry) => entry.agent === agent);
  }

  /** The main thread's entries since the operator's last prompt. */
  presentTurn(): Json[] {
    const bytes = readTail(this.path, TAIL_BYTES);
    const promptAt = bytes.lastIndexOf('"event":"prompt","by":"operator"');
    const lines = bytes.toString("utf8", promptAt === -1 ? 0 : bytes.indexOf(0x0a, promptAt)).split("\n");
    return parseLines(lines.filter((line) => !line.includes('"agent":"')));
  }
}

/** Hooks that run side by side agree on the journal's order, so each judges only by the calls above its own. */
export function upToCall(entries: Json[], id: string): Json[] {
  const own = entries.findLastIndex((entry) => entry.event === "call" && entry.id === id);
  return entries.filter(({ event }, index) => event !== "call" || index <= own);
}
