import { until } from './process.ts';

/** Sends one `request` after another for as long as `action` takes. */
export async function whileRequesting(request, action) {
  let isDone = false;
  const load = until('the action under load', () => request().then(() => isDone));
  return action().finally(() => {
    isDone = true;
    return load;
  });
}
