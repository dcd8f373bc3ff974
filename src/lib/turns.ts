/** Runs `work` as soon as it is its turn. */
export type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

/** Lets `most` pieces of work run at once. One that outlasts a given `patience` goes on, but holds up no other. */
export function takingTurns(most: number, patience?: number): InTurn {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (work) => {
    if (running < most) running += 1;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    const result = work();
    const overdue = Promise.withResolvers<undefined>();
    const timer = patience === undefined ? undefined : setTimeout(overdue.resolve, patience);
    await Promise.race([Promise.allSettled([result]), overdue.promise]);
    clearTimeout(timer);
    const next = waiting.shift();
    if (next) next();
    else running -= 1;
    return result;
  };
}
