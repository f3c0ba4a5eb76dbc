export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function sumBy<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let sum = 0;
  for (const item of items) sum += amountOf(item);
  return sum;
}

export function isPresent<Item>(item: Item | null | undefined): item is Item {
  return item !== null && item !== undefined;
}

/** The distinct values in order of appearance, without the absent ones. */
export function distinct<Item>(items: Iterable<Item | null | undefined>): Item[] {
  const seen = new Set<Item>();
  for (const item of items) if (isPresent(item)) seen.add(item);
  return Array.from(seen);
}

/** `flatMap` for long lists: the built-in one is ten times slower on Node 20. */
export function flatMap<Item, Part>(items: Iterable<Item>, partsOf: (item: Item) => readonly Part[]): Part[] {
  const parts: Part[] = [];
  for (const item of items) for (const part of partsOf(item)) parts.push(part);
  return parts;
}

export function median(values: readonly number[]): number | null {
  const sorted = Float64Array.from(values).sort();
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

// `Math.min(...values)` overflows the stack on long lists.
export function smallest(values: readonly (number | null | undefined)[]): number | null {
  return values.reduce<number | null>((low, value) => (isPresent(value) ? Math.min(low ?? value, value) : low), null);
}

export function largest(values: readonly (number | null | undefined)[]): number | null {
  return values.reduce<number | null>((top, value) => (isPresent(value) ? Math.max(top ?? value, value) : top), null);
}

/** Sorts by each key in turn. Text goes by code unit, so that no locale changes a result. */
export function sortBy<Item>(items: readonly Item[], keysOf: (item: Item) => (number | string)[]): Item[] {
  if (items.length < 2) return [...items];
  return items
    .map((item) => ({ item, keys: keysOf(item) }))
    .sort((a, b) => compareKeys(a.keys, b.keys))
    .map(({ item }) => item);
}

function compareKeys(a: readonly (number | string)[], b: readonly (number | string)[]): number {
  for (let index = 0; index < a.length; index++) {
    if (a[index] !== b[index]) return (a[index] ?? "") < (b[index] ?? "") ? -1 : 1;
  }
  return 0;
}

export function shareOf(part: number, whole: number): number {
  return whole > 0 ? part / whole : 0;
}

export function memoize<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const value = known.get(key);
    if (value !== undefined || known.has(key)) return value as Value;
    const computed = compute(key);
    known.set(key, computed);
    return computed;
  };
}

export function lazily<Value>(compute: () => Value): () => Value {
  let known: { value: Value } | undefined;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}

export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

export function* inPieces<Item>(items: Iterable<Item>, size: number): Generator<Item[]> {
  let piece: Item[] = [];
  for (const item of items) {
    if (piece.push(item) < size) continue;
    yield piece;
    piece = [];
  }
  if (piece.length > 0) yield piece;
}

export function partition<Item>(
  items: readonly Item[],
  test: (item: Item, index: number) => boolean,
): { true: Item[]; false: Item[] } {
  return { true: items.filter(test), false: items.filter((item, index) => !test(item, index)) };
}
