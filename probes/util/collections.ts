export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function countBy<Item, Key extends string>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Partial<Record<Key, number>> {
  const counts = [...groupBy(items, keyOf)].map(([key, group]) => [key, group.length]);
  return Object.fromEntries(counts);
}

export function sumOf<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** For hot paths: V8's own `flatMap` takes ten times as long. */
export function flatMap<Item, Result>(
  items: readonly Item[],
  resultsOf: (item: Item, index: number) => readonly Result[],
): Result[] {
  const all: Result[] = [];
  for (let index = 0; index < items.length; index++)
    for (const result of resultsOf(items[index] as Item, index)) all.push(result);
  return all;
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

export function isPresent<Item>(item: Item | null | undefined): item is Item {
  return item !== null && item !== undefined;
}

/** Looks up a key that came from outside, where "constructor" must find nothing. */
export function own<Value>(table: Readonly<Record<string, Value>>, key: string | undefined): Value | undefined {
  return key !== undefined && Object.hasOwn(table, key) ? table[key] : undefined;
}

/** Binary search: `passes` is false up to some item and true from there on. The length when none passes. */
export function firstIndexWhere<Item>(items: readonly Item[], passes: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function firstWhere<Item>(items: readonly Item[], passes: (item: Item) => boolean): Item | undefined {
  return items[firstIndexWhere(items, passes)];
}
