/** Text from a transcript is only ever kept or shown through these functions. */

import { detached, sha256 } from "./native.ts";
import { maskSecrets } from "./secrets.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const ESCAPE_SEQUENCE = /\x1b\[[0-9;?]*[ -/]*[@-~]/g;
const INVISIBLE = /[\p{Cc}\p{Zl}\p{Zp}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

/** One line with nothing that a terminal would act on, nor anything that reorders what it shows. */
export function sanitize(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(INVISIBLE, " ");
}

/** The client puts what we tell the model between tags, so no "<" in it may open or close one. */
export function withoutTags(text: string): string {
  return text.replace(/<(?=\s*[/!?|]|[\p{L}\p{Cf}_])/gu, "‹");
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export const LABEL_LENGTH = 120;
/** How much of a text is looked at for its label. */
export const MASKED_LENGTH = LABEL_LENGTH * 5;

/** A short, masked, one-line name for a command, a path or an agent. Masking comes first, so no cut splits a secret. */
export function toLabel(text: string, length: number = LABEL_LENGTH): string {
  const masked = maskSecrets(text.slice(0, length * 5));
  const label = shorten(sanitize(masked).replace(/ {2,}/g, " ").trim(), length);
  return text.length > length ? detached(label) : label;
}

export function digest(text: string, length = 16): string {
  return sha256(text).slice(0, length);
}

/** toLocaleString would load the locale data, which takes a fifth of a short command's time. */
export function withCommas(integer: number): string {
  return String(integer).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function size(bytes: number): string {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${(bytes / 1000 ** step).toFixed(step === 0 ? 0 : 1)} ${["B", "kB", "MB", "GB"][step]}`;
}

export function plural(count: number, noun: string): string {
  return `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** JSON that is safe to print: JSON.stringify alone lets DEL and the C1 controls through. */
export function toJson(value: unknown, indent?: number): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped);
}

export function isoTime(milliseconds: number | null | undefined): string | null {
  return typeof milliseconds === "number" ? new Date(milliseconds).toISOString() : null;
}

export function shortId(id: string): string {
  // A version 7 UUID starts with the time, so eight characters would not tell two sessions of one minute apart.
  return id.slice(0, /^[0-9a-f]{8}-[0-9a-f]{4}-7/.test(id) ? 13 : 8);
}

/** By code unit, so that the order is the same in every locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** As in "a, b or c". */
export function inWords(items: readonly string[], last: "and" | "or"): string {
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} ${last} ${items.at(-1)}` : (items[0] ?? "");
}
