/** The files that a client may be holding open. macOS reports no change to such a file, so they are polled. */

import { CLIENTS } from "../../probes/clients/list.ts";
import type { FoundFile } from "../../store/files/walk.ts";

const MOST_FILES = 64;

export class OpenFiles {
  /** When each was last written. A session can lie idle for days, so age alone drops none. */
  private readonly writtenAt = new Map<string, number>();
  /** Nothing older than this can be among the latest, which spares a sweep of thousands the search below. */
  private floor = -Infinity;

  get paths(): string[] {
    return [...this.writtenAt.keys()];
  }

  add({ path, writtenAt }: Pick<FoundFile, "path" | "writtenAt">): void {
    if (writtenAt < this.floor || !CLIENTS.some(({ holdsOpen }) => holdsOpen?.test(path))) return;
    this.writtenAt.set(path, writtenAt);
    if (this.writtenAt.size <= MOST_FILES) return;
    const [oldest, at] = [...this.writtenAt].reduce((a, b) => (b[1] < a[1] ? b : a));
    this.writtenAt.delete(oldest);
    this.floor = at;
  }

  delete(path: string): void {
    this.writtenAt.delete(path);
    this.floor = -Infinity;
  }
}
