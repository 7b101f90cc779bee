import { statSync, truncateSync, writeFileSync } from "node:fs";
import { type DestinationStream, type Logger, pino } from "pino";
import { sanitize } from "../probes/util/text.ts";
import { readTail } from "../store/files/tail.ts";

/** JSON lines for a journal or a pipe. A person at a terminal gets the messages alone. */
export function createLog(serviceLog?: string): Logger {
  const stream = process.stderr;
  const destination: DestinationStream = {
    write(line) {
      if (serviceLog) boundServiceLog(serviceLog);
      stream.write(stream.isTTY ? `${sanitize(JSON.parse(line).msg ?? "")}\n` : `${sanitize(line.trimEnd())}\n`);
    },
  };
  return pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, destination);
}

const MOST_LOG_BYTES = 1_000_000;

/** launchd holds the file open to append and never rotates it, so it is emptied in place. Its end is kept beside it. */
export function boundServiceLog(file: string): void {
  try {
    if (statSync(file).size <= MOST_LOG_BYTES) return;
    const end = readTail(file, MOST_LOG_BYTES);
    truncateSync(file);
    writeFileSync(`${file}.1`, end, { mode: 0o600 });
  } catch {
    // There is no such log, or no room for the copy.
  }
}
