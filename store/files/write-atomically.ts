import { writeFileSync } from "node:fs";
import { sync as writeFileAtomic } from "write-file-atomic";
import { reasonOf, UserError } from "../../probes/util/errors.ts";

/** A reader sees the old content or the new, never a part. */
export function writeAtomically(path: string, content: string | Buffer, mode = 0o600): void {
  try {
    // The library's own write takes a short write, as on a disk that fills up, for a whole one.
    writeFileAtomic(path, "", { mode, tmpfileCreated: (temporary) => writeFileSync(temporary, content) });
  } catch (error) {
    throw new UserError(`Cannot write ${path} (${reasonOf(error)}); make its folder writable and try again.`, 1);
  }
}
