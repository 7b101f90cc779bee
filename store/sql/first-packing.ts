/** How the third migration packs a fact. It is a frozen copy: fact-packing.ts may change, and a migration may not. */

type Fields = Record<string, unknown>;

const SHARED = "kind role model requested from to tool effect result by evidence".split(" ");

function mapValues(fields: object, change: (value: unknown, field: string) => unknown): Fields {
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, change(value, field)]));
}

export function firstPacking(row: {
  key: string;
  position: number;
  body: string;
}): [template: string | null, body: string] {
  const fields: Fields = JSON.parse(row.body);
  if (!["call", "response", "prompt"].includes(String(fields.kind))) return [null, row.body];
  const values: unknown[] = [];
  const pack = (value: unknown, field: string): unknown => {
    if (value === null || typeof value === "boolean") return value;
    if (typeof value === "string" && SHARED.includes(field)) return value;
    if (typeof value === "string" && values.includes(value)) return values.indexOf(value);
    if (Array.isArray(value) && (field === "usage" || field === "evidence")) return value.map((it) => pack(it, field));
    if (typeof value === "object" && !Array.isArray(value)) return mapValues(value, pack);
    return values.push(value) - 1;
  };
  const inRow: Fields = { id: row.key.slice(row.key.indexOf(":") + 1), at: row.position };
  const template = mapValues(fields, (value, field) => value === inRow[field] || pack(value, field));
  return [JSON.stringify(template), JSON.stringify(values)];
}

export function firstKeyHash(key: string): number {
  return key.split("").reduce((hash, unit) => Math.imul(hash ^ unit.charCodeAt(0), 0x01000193), 0x811c9dc5 | 0);
}
