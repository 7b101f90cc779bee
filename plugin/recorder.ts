/** One session as the plugin sees it. Each event goes to the journal, and into the session that the guards read. */

import { type PluginEvent, ThreadTracker } from "../probes/clients/claude-code/plugin-events.ts";
import { addWork, type EarlierWork, workInJournal } from "../probes/guard/earlier-work.ts";
import { JOURNAL_VERSION } from "../probes/journals/journal.ts";
import { type Json, name } from "../probes/util/json.ts";
import type { Settings } from "../store/settings/parse-settings.ts";
import type { Faults } from "./faults.ts";
import type { Host } from "./host.ts";
import { JournalSegments } from "./journal-segments.ts";
import { LiveSession } from "./live-session.ts";
import type { LiveSettings } from "./live-settings.ts";
import type { Setup } from "./start.ts";

/** A busy machine can make a write slow, which is no fault, and no reason to hold up a call. */
const MOST_WAIT_MS = 1000;
const HUNG_AFTER_MS = 60_000;
/** Events come in bursts, and one write takes them all. What an alert waits for is flushed at once. */
const WRITE_DELAY_MS = 250;

export class Recorder {
  readonly live: LiveSession;
  readonly earlierWork: EarlierWork = { made: [], moved: [] };
  private readonly journal: JournalSegments;
  private readonly threads = new Map<string | undefined, ThreadTracker>();
  private latest = 0;
  private readonly acknowledgementsRead = new Set<unknown>();
  private isWriteDue = false;
  /** A write is slow. It goes on, the entries stay queued, and nothing waits for it. */
  private isStalled = false;

  constructor(
    private readonly host: Host,
    readonly id: string,
    readonly setup: Setup,
    private readonly liveSettings: LiveSettings,
    private readonly faults: Faults,
  ) {
    this.live = new LiveSession(id, liveSettings.current);
    this.journal = new JournalSegments(host, setup.journals, id);
  }

  get settings(): Settings {
    return this.liveSettings.current;
  }

  async refreshSettings(host: Host): Promise<void> {
    await this.liveSettings.refresh(host);
    this.live.useSettings(this.settings);
  }

  /** After a resume, or a reload of the plugin. Returns the entries that there were. */
  async restore(): Promise<Json[]> {
    const read = (): Promise<Json[]> => this.journal.readAll((segment) => this.setup.deadlines.forDisk(segment));
    const entries = (await this.faults.attempt(this.host, "read this session's earlier journal", read)) ?? [];
    for (const entry of entries) this.live.add(entry);
    for (const { event, agent, id } of entries) if (event === "call") this.thread(name(agent)).noteCall(name(id) ?? "");
    addWork(this.earlierWork, { ...workInJournal(entries), made: [] }, true);
    await this.readAcknowledgements();
    return entries;
  }

  /** True when another client that has this session open has done anything since the last look. */
  async readOtherClients(): Promise<boolean> {
    const read = (): Promise<Json[]> => this.setup.deadlines.forDisk(this.journal.readOthers());
    const entries = (await this.faults.attempt(this.host, "read another client's journal", read)) ?? [];
    for (const entry of entries) this.live.addOtherClients(entry);
    // A client that is closing writes no more than that.
    return entries.some(({ event }) => event === "start" || event === "prompt");
  }

  /** Those that were made outside the client. */
  async readAcknowledgements(): Promise<void> {
    await this.faults.attempt(this.host, "read this session's acknowledgements", async () => {
      const entries = await this.setup.deadlines.forDisk(this.journal.readAcknowledgements());
      for (const entry of entries.filter(({ at }) => !this.acknowledgementsRead.has(at))) {
        this.acknowledgementsRead.add(entry.at);
        this.live.add(entry);
      }
    });
  }

  thread(agent: string | undefined): ThreadTracker {
    const thread = this.threads.get(agent) ?? new ThreadTracker(agent);
    this.threads.set(agent, thread);
    return thread;
  }

  /** Never the same twice, as the time also orders the facts, and names those with no id. */
  now(): number {
    this.latest = Math.max(Date.now(), this.latest + 1);
    return this.latest;
  }

  record(agent: string | undefined, ...events: (PluginEvent | undefined)[]): void {
    for (const event of events) {
      if (!event) continue;
      const entry = { swapwatch: JOURNAL_VERSION, source: "hook", at: this.now(), session: this.id, agent, ...event };
      this.journal.append(entry);
      this.live.add(entry);
      this.writeSoon();
    }
  }

  /** Waits until all is on disk, as before a call that changes something. */
  async flush(): Promise<void> {
    if (this.isStalled) return;
    const { host } = this;
    const written = this.write();
    const within = (milliseconds: number): Promise<boolean> => this.setup.deadlines.endsWithin(milliseconds, written);
    if (await within(MOST_WAIT_MS)) return;
    this.isStalled = true;
    void within(HUNG_AFTER_MS).then((isWritten) => {
      if (!isWritten) this.faults.say(host, this.writingTask, new Error("the disk does not answer"));
    });
  }

  private get writingTask(): string {
    return `write the journal in ${this.setup.journals}`;
  }

  private async write(): Promise<void> {
    await this.faults.attempt(this.host, this.writingTask, () => this.journal.flush());
    this.isStalled = false;
  }

  private writeSoon(): void {
    if (this.isWriteDue) return;
    this.isWriteDue = true;
    this.host.after(WRITE_DELAY_MS, () => {
      this.isWriteDue = false;
      void this.write();
    });
  }
}
