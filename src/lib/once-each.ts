/** Calls `work` once for each key, and gives that result from then on. */
export function onceEach<A extends unknown[], T>(
  keyOf: (...args: A) => string,
  work: (...args: A) => T,
): (...args: A) => T {
  const results = new Map<string, T>();
  return (...args) => {
    const key = keyOf(...args);
    if (!results.has(key)) results.set(key, work(...args));
    return results.get(key) as T;
  };
}
