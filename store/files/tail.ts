import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";

/** The whole lines among a file's last bytes. Empty for a file that is missing or cannot be read. */
export function readTail(path: string, most: number): Buffer {
  let fd: number | undefined;
  try {
    // Opening a pipe would otherwise wait for a writer.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const { size } = fstatSync(fd);
    const start = Math.max(0, size - most);
    const buffer = Buffer.allocUnsafe(size - start);
    const bytes = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, start));
    return bytes.subarray(start === 0 ? 0 : bytes.indexOf(0x0a) + 1, bytes.lastIndexOf(0x0a) + 1);
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The lines that hold any of the marks, in order. `bytes` ends with a newline. */
export function linesHolding(bytes: Buffer, marks: readonly string[]): string[] {
  const lines = new Map<number, string>();
  for (const mark of marks) {
    for (let at = bytes.indexOf(mark); at !== -1; ) {
      const [start, end] = [bytes.lastIndexOf(0x0a, at) + 1, bytes.indexOf(0x0a, at)];
      if (!lines.has(start)) lines.set(start, bytes.toString("utf8", start, end));
      at = bytes.indexOf(mark, end);
    }
  }
  return [...lines].sort(([a], [b]) => a - b).map(([, line]) => line);
}
