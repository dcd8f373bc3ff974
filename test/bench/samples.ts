import { run } from '../support/process.ts';

export const ROUNDS = Number(process.env.ROUNDS ?? 3);

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median, then the least and the most. */
export function spread(values, digits = 1) {
  if (!values?.length) return 'n/a';
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
    value.toFixed(digits),
  );
  return `${middle} (${least}–${most})`;
}

/** Turns a list of samples into a list of values for each of their fields. */
export const columns = (samples) =>
  Object.fromEntries(
    Object.keys(samples[0]).map((key) => [
      key,
      samples.map((sample) => sample[key]).filter((value) => value !== undefined),
    ]),
  );

export async function seconds(action) {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

/** CPU milliseconds and wall seconds for one run, and peak MiB. Repeats make up for GNU time's 10 ms steps. */
export async function cost(args, repeats = 1) {
  const loop = `for run in $(seq ${repeats}); do "$@" 2>/dev/null || exit; done`;
  // Loading extra CAs would add the same to both sides of a ratio, and flatter it.
  const env = { NODE_EXTRA_CA_CERTS: undefined };
  const { stderr } = await run(
    '/usr/bin/time',
    ['--format', '%U %S %e %M', 'sh', '-c', loop, 'sh', process.execPath, ...args],
    { env },
  );
  const [user, system, wall, peak] = stderr.trim().split(' ').map(Number);
  return { cpu: ((user + system) * 1000) / repeats, wall: wall / repeats, peak: peak / 1024 };
}

/** For set-up that is not timed. */
export async function severalAtOnce(items, action) {
  const queue = items.values();
  const work = async () => {
    for (const item of queue) await action(item);
  };
  await Promise.all([work(), work(), work()]);
}
