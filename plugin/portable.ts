/** The plugin is built with this in place of probes/util/native.ts. The results are the same. */

import { sha256 as hash } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";

export function sha256(text: string): string {
  return bytesToHex(hash(new TextEncoder().encode(text)));
}

export function detached(text: string): string {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(new TextEncoder().encode(text));
}

/** Like Node, it passes over what is not base64, and an odd byte at the end. */
export function fromUtf16Base64(encoded: string): string {
  const digits = encoded
    .replace(/=.*/s, "")
    .replaceAll("-", "+")
    .replaceAll("_", "/")
    .replace(/[^A-Za-z\d+/]/g, "");
  const bytes = atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  return bytes.replace(/..?/gs, (pair) =>
    pair[1] ? String.fromCharCode(pair.charCodeAt(0) + 256 * pair.charCodeAt(1)) : "",
  );
}
