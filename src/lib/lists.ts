export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** Of the items with one key, the first. */
export function uniqueBy<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...Map.groupBy(items, keyOf).values()].flatMap((alike) => alike.slice(0, 1));
}

/** The first few, for a message. */
export function someOf(items: string[], most = 3): string {
  const rest = items.length - most;
  return rest > 1 ? `${items.slice(0, most).join(', ')} and ${rest} more` : items.join(', ');
}
