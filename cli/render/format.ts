import { homedir } from "node:os";
import { isInside } from "../../probes/util/paths.ts";
import { plural, sanitize, withCommas } from "../../probes/util/text.ts";

export { dateTime, price } from "../../notifier/format.ts";
export { modelNow } from "../../probes/wording.ts";

export function percent(rate: number): string {
  return `${(rate * 100).toFixed(1)}%`;
}

export function shortPath(path: string): string {
  const home = homedir();
  return sanitize(home.length > 1 && isInside(home, path) ? `~${path.slice(home.length)}` : path);
}

export function place(file: string, line: number | null): string {
  return line === null ? shortPath(file) : `${shortPath(file)}:${line}`;
}

/** "3 read, 1 write" */
export function counts(byName: Partial<Record<string, number>>): string {
  return Object.entries(byName)
    .map(([name, count]) => `${count} ${name}`)
    .join(", ");
}

export function wordProgress(what: string, done: number, all: number, noun: string): string {
  return `${what}: ${Math.floor((100 * done) / Math.max(1, all))}% (${withCommas(done)} of ${plural(all, noun)})`;
}

export function wordReading({ files, backlog }: { files: number; backlog: number }): string {
  return wordProgress("Reading", files, files + backlog, "file");
}
