export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** The first few, for a message. */
export function someOf(items: string[], most = 3): string {
  const rest = items.length - most;
  return rest > 1 ? `${items.slice(0, most).join(', ')} and ${rest} more` : items.join(', ');
}
