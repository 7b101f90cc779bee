import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { reasonOf } from "../../probes/util/errors.ts";
import type { Paths } from "../../store/paths.ts";
import { type CheckResult, fail } from "./check.ts";

/** Only a write shows a full disk. Undefined when all is well. */
export function checkJournals({ journals, state }: Paths): CheckResult | undefined {
  const folder = [journals, state].find((it) => existsSync(it));
  if (!folder) return undefined;
  const trial = join(folder, `doctor-${process.pid}.tmp`);
  try {
    writeFileSync(trial, Buffer.alloc(8192), { mode: 0o600 });
    return undefined;
  } catch (error) {
    return fail(`${folder} cannot be written (${reasonOf(error)})`, "Make that folder writable, or free some space.");
  } finally {
    if (existsSync(trial)) rmSync(trial);
  }
}
