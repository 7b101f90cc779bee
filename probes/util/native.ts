/** What Node does faster than portable code. The plugin, which has no Node, is built with plugin/portable.ts. */

import { hash } from "node:crypto";

export function sha256(text: string): string {
  return hash("sha256", text);
}

/** A copy that does not keep the text that it was cut from alive. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}

export function fromUtf16Base64(encoded: string): string {
  return Buffer.from(encoded, "base64").toString("utf16le");
}
