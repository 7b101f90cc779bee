/**
 * The plugin's journal. A plugin can only replace a whole file, so the journal is numbered segments of a bounded size:
 * a write costs the same in any session, and to a reader the open segment only ever grows.
 */

import { isAcknowledgement, journalName } from "../probes/journals/journal.ts";
import { isObject, type Json, parseJson } from "../probes/util/json.ts";
import { claimFile, moveFile } from "./atomic-files.ts";
import type { Files } from "./host.ts";

export const SEGMENT_CHARS = 64 * 1024;

export class JournalSegments {
  /** The open segment's, or 0. A process never writes to one that it did not start. */
  private number = 0;
  private content = "";
  private written = 0;
  private unwritten: string[] = [];
  private writing: Promise<void> = Promise.resolve();
  private readonly temporary: string;
  private readonly own = new Set<number>();
  /** How much has been read of each segment that another process may still write to. */
  private readonly others = new Map<number, { entries: number; size?: number }>();

  constructor(
    private readonly files: Files,
    private readonly folder: string,
    private readonly session: string,
  ) {
    this.temporary = `${this.pathOf(0)}.${crypto.randomUUID()}.tmp`;
  }

  /** What earlier processes wrote. `inTime` limits the wait for each segment. */
  async readAll(inTime: <Value>(reading: Promise<Value>) => Promise<Value>): Promise<Json[]> {
    const segments: Json[][] = [];
    for (;;) {
      const entries = await inTime(this.read(segments.length + 1));
      if (!entries) return segments.flat();
      segments.push(entries);
      this.others.clear();
      this.others.set(segments.length, { entries: entries.length });
    }
  }

  /** What other processes have written since the last reading. */
  async readOthers(): Promise<Json[]> {
    const news: Json[] = [];
    for (let number = this.others.keys().next().value ?? 1; ; number++) {
      if (this.own.has(number)) continue;
      const size = await this.files.size(this.pathOf(number)).catch(() => undefined);
      if (size === undefined) return news;
      if (size === this.others.get(number)?.size) continue;
      const entries = (await this.read(number)) ?? [];
      // This process may have claimed it meanwhile.
      if (this.own.has(number)) continue;
      const known = this.others.get(number)?.entries ?? 0;
      if (entries.length > 0) this.others.set(number, { entries: Math.max(known, entries.length), size });
      news.push(...entries.slice(known));
    }
  }

  /** Undefined past the last segment. */
  async read(number: number): Promise<Json[] | undefined> {
    if (!(await this.files.exists(this.pathOf(number)))) return undefined;
    return (await this.files.read(this.pathOf(number))).split("\n").map(parseJson).filter(isObject);
  }

  /** `swapwatch ack` and the page write to the journal that has no number. */
  async readAcknowledgements(): Promise<Json[]> {
    return ((await this.read(0)) ?? []).filter(isAcknowledgement);
  }

  append(entry: Json): void {
    this.unwritten.push(`${JSON.stringify(entry)}\n`);
  }

  /** Resolves once every entry so far is on disk. After a failure they are kept, and the next flush tries again. */
  flush(): Promise<void> {
    const upTo = this.written + this.unwritten.length;
    const write = (): Promise<void> => this.write(upTo);
    this.writing = this.writing.then(write, write);
    return this.writing;
  }

  private pathOf(number: number): string {
    return `${this.folder}/${journalName(this.session, "hook", number)}`;
  }

  private async write(upTo: number): Promise<void> {
    while (this.written < upTo) {
      if (this.number === 0 || this.content.length >= SEGMENT_CHARS) await this.startSegment();
      let [content, lines] = [this.content, 0];
      while (lines < this.unwritten.length && content.length < SEGMENT_CHARS) content += this.unwritten[lines++];
      const [isIntact] = await Promise.all([this.isIntact(), this.files.write(this.temporary, content)]);
      if (!isIntact) {
        await this.startSegment();
        continue;
      }
      await moveFile(this.files, this.temporary, this.pathOf(this.number));
      this.content = content;
      this.unwritten.splice(0, lines);
      this.written += lines;
    }
  }

  /** False once it has been pruned, when its content must not come back and its number may be another's. */
  private async isIntact(): Promise<boolean> {
    const path = this.pathOf(this.number);
    const size = await this.files.size(path).catch(async (error: unknown) => {
      if (await this.files.exists(path)) throw error;
    });
    return size === new TextEncoder().encode(this.content).length;
  }

  /** A reader stops at the first number that is missing, so after a prune they start again. */
  private async startSegment(): Promise<void> {
    let number = this.number > 0 && (await this.isIntact()) ? this.number + 1 : 1;
    while (!(await claimFile(this.files, this.pathOf(number)))) number++;
    this.own.add(number);
    [this.number, this.content] = [number, ""];
  }
}
