import assert from 'node:assert/strict';
import { pathOf } from './api.ts';
import { until } from './process.ts';

const INTERVAL = 50;
const MOST_REQUESTS = 12_000;
/** Requests that pile up on a busy machine would starve the cluster, and time out. */
const MOST_IN_FLIGHT = 2;
const DEMO_NAMESPACE = 'demo-probe';

/** One dry-run request. The webhook's warning is the proof that it was asked. */
export async function tryAdmission(api, namespace) {
  // The chart's default webhook sees this label in every namespace, so it would also judge the other tests' requests.
  const labels = namespace === DEMO_NAMESPACE ? { 'webhook-certs/example': 'true' } : {};
  const metadata = { name: 'probe', labels };
  const { status, headers, body } = await api.send('POST', `${pathOf('ConfigMap', namespace)}?dryRun=All`, {
    metadata,
  });
  if (status !== 201) return { outcome: 'refused', message: body.message };
  return { outcome: headers.warning?.includes('admitted by') ? 'admitted' : 'unchecked' };
}

/** Sends such a request, or the one of `send`, up to 20 times a second, until it is stopped. */
export function startProbe(api, namespace, send = tryAdmission) {
  const results = [];
  const sent = [];
  const timer = setInterval(() => {
    if (sent.length - results.length >= MOST_IN_FLIGHT) return;
    const at = Date.now();
    const request = send(api, namespace).catch((error) => ({ outcome: 'refused', message: error.message }));
    if (sent.push(request.then((result) => results.push({ ...result, at }))) >= MOST_REQUESTS) clearInterval(timer);
  }, INTERVAL).unref();
  const withOutcome = (outcome) => results.filter((result) => result.outcome === outcome);

  async function stop() {
    clearInterval(timer);
    await Promise.all(sent);
    return { admitted: withOutcome('admitted'), refused: withOutcome('refused'), unchecked: withOutcome('unchecked') };
  }

  /** Goes on until requests sent from now on have been admitted, so that the end state is covered too. */
  async function finish() {
    const from = Date.now();
    const hasRecovered = () => {
      const lastRefusal = withOutcome('refused').at(-1)?.at;
      // While only one of two pods has recovered, a short streak can be luck.
      return (
        withOutcome('admitted').filter(({ at }) => at > Math.max(from, lastRefusal ?? 0)).length >=
        (lastRefusal ? 30 : 10)
      );
    };
    await until('admitted requests', hasRecovered).finally(stop);
    return stop();
  }

  return { stop, finish };
}

/** Runs `action` under the probe: the webhook must have been asked about every request, and have admitted it. */
export async function withoutRefusals(test, api, namespace, action, send?) {
  const probe = startProbe(api, namespace, send);
  try {
    await action();
  } catch (error) {
    await probe.stop();
    throw error;
  }
  const { admitted, refused, unchecked } = await probe.finish();
  test.diagnostic(`${admitted.length} admitted, ${refused.length} refused`);
  assert.equal(refused.length, 0, `${refused.length} refused, the first with: ${refused[0]?.message}`);
  assert.equal(unchecked.length, 0, 'requests went past the webhook');
}
