/** What `uninstall` cannot tell from the settings themselves. One for each settings file. */

import { rmSync } from "node:fs";
import { join } from "node:path";
import { isObject, parseJson } from "../../probes/util/json.ts";
import { digest } from "../../probes/util/text.ts";
import { decodeText, readOrEmpty } from "../../store/files/text.ts";
import { writeAtomically } from "../../store/files/write-atomically.ts";

export interface Receipt {
  /** The file before the first install. Null when there was none. */
  original: string | null;
  /** It was `install` that set switchModelsOnFlag, and this is the value that it replaced. */
  paused?: { was?: unknown };
}

function receiptPath(state: string, settings: string): string {
  return join(state, `install-${digest(settings, 8)}.json`);
}

export function readReceipt(state: string, settings: string): Receipt | undefined {
  const stored = parseJson(readOrEmpty(receiptPath(state, settings)));
  if (!isObject(stored)) return undefined;
  // A receipt from version 0.1 holds the file's byte-order mark too.
  const original = typeof stored.original === "string" ? decodeText(Buffer.from(stored.original)) : null;
  return { original, paused: isObject(stored.paused) ? stored.paused : undefined };
}

export function writeReceipt(state: string, settings: string, receipt: Receipt): void {
  writeAtomically(receiptPath(state, settings), `${JSON.stringify(receipt)}\n`);
}

export function removeReceipt(state: string, settings: string): void {
  rmSync(receiptPath(state, settings), { force: true });
}
