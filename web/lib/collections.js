/**
 * Groups come in the order of their first items.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}

/**
 * @template T
 * @param {T[]} items
 */
export function distinct(items) {
  return [...new Set(items)];
}

/** Text in the order that people expect: "tile 8" before "tile 16". */
export const compareText = new Intl.Collator('en', { numeric: true }).compare;
