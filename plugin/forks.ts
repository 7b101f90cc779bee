/** A fork has its parent's conversation, and so lacks the same withdrawn calls. They are in the parent's journal. */

import { addWork, workInJournal } from "../probes/guard/earlier-work.ts";
import { asksAboutCalls } from "../probes/guard/list.ts";
import { type Json, names } from "../probes/util/json.ts";
import type { Faults } from "./faults.ts";
import type { Host } from "./host.ts";
import { JournalSegments } from "./journal-segments.ts";
import { LiveSession } from "./live-session.ts";
import type { Recorder } from "./recorder.ts";

/**
 * Lists the transcripts beside this one that hold its first request or its first row. A fork need not name its parent,
 * and its own transcript is written only after its first prompt. The client reads no large file for a plugin.
 */
const FIND_RELATIVES = `
  PATH="$PATH:/usr/bin:/bin"
  tries=0
  while ! grep -q -s '"parentUuid"' "$1" && [ $((tries += 1)) -le 30 ]; do sleep 0.1; done
  id=$(grep -m 1 -o '"requestId":"[^"]*"' "$1" || grep -m 1 -o '"uuid":"[^"]*"' "$1") || exit 0
  cd "\${1%/*}" && grep -l -F -e "$id" -- *.jsonl`;

export class Forks {
  /** Settles once the guards know what the parents withdrew. */
  known?: Promise<void>;
  private mayBeFork = false;

  constructor(
    private readonly recorder: Recorder,
    private readonly faults: Faults,
  ) {}

  /** `earlier` is the session's own journal. A fork has a history, and at first no journal. */
  start(host: Host, earlier: readonly Json[], hasHistory: boolean): void {
    const found = earlier.find(({ event }) => event === "forked");
    const wasResumed = earlier.find(({ event }) => event === "start")?.resumed === true;
    this.mayBeFork = (earlier.length === 0 ? hasHistory : wasResumed) && asksAboutCalls(this.recorder.setup);
    if (found)
      this.known = this.faults.attempt(host, "read a fork's parent", () => this.inherit(host, names(found.from)));
  }

  lookBeside(host: Host, transcript: string): void {
    if (!this.mayBeFork) return;
    this.known ??= this.faults.attempt(host, "look for a fork's parent", async () => {
      const { stdout } = await host.run(["/bin/sh", "-c", FIND_RELATIVES, "sh", transcript]);
      const sessions = stdout.match(/^[\w-]+(?=\.jsonl$)/gm) ?? [];
      const from = sessions.filter((id) => id !== this.recorder.id);
      if (sessions.length > 0) this.recorder.record(undefined, { event: "forked", from });
      await this.inherit(host, from);
    });
  }

  private async inherit(host: Host, parents: readonly string[]): Promise<void> {
    const { id, live, setup, settings, earlierWork } = this.recorder;
    for (const parent of parents) {
      const journal = new JournalSegments(host, setup.journals, parent);
      const entries = await journal.readAll((segment) => setup.deadlines.forDisk(segment));
      const session = new LiveSession(id, settings);
      for (const entry of entries) session.add(entry);
      live.inherit(session);
      addWork(earlierWork, { ...workInJournal(entries), made: [] }, true);
    }
  }
}
