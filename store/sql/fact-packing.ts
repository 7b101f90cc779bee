/**
 * Calls, responses and prompts are nearly all of the store, and most of their JSON is the same from one to the next.
 * That part is stored once, as a template. A number in a template is an index into the row's own array of values:
 *
 *   template  {"kind":"call","id":true,"tool":"Read","label":0,"path":0,"at":true,"evidence":[["transcript",1,2]]}
 *   values    ["/work/shop/cart.ts",7,120]
 *
 * Both are JSON, so the views need no function of ours. `id` and `at` are `true` where the row's key and position say them.
 */

import type { Json } from "../../probes/util/json.ts";

const PACKED_KINDS = new Set<unknown>(["call", "response", "prompt"]);

/** Their strings take few values, and stay in the template. So do all flags and nulls. */
const SHARED = new Set("kind role model exactModel stop requested from to tool effect result by evidence".split(" "));

/** Any other array is one value, or each length would need a template. */
const NESTED_ARRAYS = new Set(["usage", "evidence"]);

interface Place {
  key: string;
  position: number;
}

export interface PackedFact {
  /** Null when `body` is the whole fact. */
  template: string | null;
  body: string;
}

function idIn(key: string): string {
  return key.slice(key.indexOf(":") + 1);
}

export function packFact(fields: Json, { key, position }: Place): PackedFact {
  if (!PACKED_KINDS.has(fields.kind)) return { template: null, body: JSON.stringify(fields) };
  const values: unknown[] = [];
  const pack = (value: unknown, field: string): unknown => {
    if (value === null || value === undefined || typeof value === "boolean") return value;
    if (typeof value === "string") {
      if (SHARED.has(field)) return value;
      if (values.includes(value)) return values.indexOf(value);
    } else if (Array.isArray(value)) {
      if (NESTED_ARRAYS.has(field)) return value.map((item) => pack(item, field));
    } else if (typeof value === "object") return mapFields(value as Json, pack);
    return values.push(value) - 1;
  };
  const isInRow = (value: unknown, field: string): boolean =>
    (field === "id" && value === idIn(key)) || (field === "at" && value === position);
  const template = mapFields(fields, (value, field) => isInRow(value, field) || pack(value, field));
  return { template: JSON.stringify(template), body: JSON.stringify(values) };
}

export function unpackFact(template: Json, body: string, { key, position }: Place): Json {
  const values: unknown[] = JSON.parse(body);
  const unpack = (value: unknown): unknown => {
    if (typeof value === "number") return values[value];
    if (typeof value !== "object" || value === null) return value;
    return Array.isArray(value) ? value.map(unpack) : mapFields(value as Json, unpack);
  };
  const fields = mapFields(template, unpack);
  if (fields.id === true) fields.id = idIn(key);
  if (fields.at === true) fields.at = position;
  return fields;
}

function mapFields(fields: Json, change: (value: unknown, field: string) => unknown): Record<string, unknown> {
  const changed: Record<string, unknown> = {};
  for (const field in fields) changed[field] = change(fields[field], field);
  return changed;
}

/** SQL for a field that is not shared, of the packed fact `f` with the template `t`. */
export function packedField(name: string): string {
  return `f.body ->> (t.body ->> '${name}')`;
}

/** FNV-1a. The index holds this in place of the key, which is nine times as long. Stores depend on it: never change it. */
export function keyHash(key: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), 0x01000193);
  return hash | 0;
}
