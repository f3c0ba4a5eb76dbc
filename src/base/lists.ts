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
  return [...new Set(items)].filter(isPresent);
}

export function median(values: readonly number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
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
export function sortBy<Item>(items: Iterable<Item>, keysOf: (item: Item) => (number | string)[]): Item[] {
  return Array.from(items, (item) => ({ item, keys: keysOf(item) }))
    .sort((a, b) => {
      const at = a.keys.findIndex((key, index) => key !== b.keys[index]);
      return at < 0 ? 0 : (a.keys[at] ?? "") < (b.keys[at] ?? "") ? -1 : 1;
    })
    .map(({ item }) => item);
}

export function shareOf(part: number, whole: number): number {
  return whole > 0 ? part / whole : 0;
}

export function memoize<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}
