// The releases that the benchmark compares, and their removal.
import { join } from 'node:path';
import { encode, VALIDATING } from '../support/api.ts';
import { HELMS, IMAGE_NAME } from '../support/charts.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { until } from '../support/process.ts';
import { Release } from '../support/release.ts';
import { carryingOn } from './report.ts';

export const CHOSEN_HELMS = HELMS.filter((helm) => helm === (process.env.HELM ?? helm));

const live = new Set();

/** Notes a release, for `removeLeftovers`. */
export async function tracked(creating) {
  const release = await creating;
  live.add(release);
  return release;
}

async function removeWholly(release) {
  live.delete(release);
  await release.remove();
  // Helm does not remove the Job of a hook that it was waiting for when it failed.
  for (const { metadata } of await release.objects.list('Job'))
    await release.objects.delete('Job', metadata.name).catch(() => undefined);
  await until('its pods to go', async () => (await release.objects.list('Pod')).length === 0);
}

/** Leaves the node quiet for the next measurement, also after one that failed. */
export const removeLeftovers = () =>
  Promise.all([...live].map((release) => carryingOn(`removing ${release.name}`, () => removeWholly(release))));

/** Our chart with its example server, which ends at once when it is told to. */
export function ours(helm, values = {}) {
  const webhook = { args: ['--no-keep-alive', '--shutdown-delay=0s'] };
  return tracked(Release.alone(undefined, helm, { webhook, ...values }));
}

/** The same server, with the `shape` "genCA", "certgen" or "cert-manager". */
export async function baseline(helm, shape) {
  const release = await tracked(Release.create(undefined, helm));
  const certgenImage = process.env.CERTGEN && 'localhost/certgen:test';
  if (shape === 'certgen' && !certgenImage) {
    const { cert, key } = await makeLeaf(await makeCa(), [`${release.name}.${release.name}.svc`]);
    await release.objects.create('Secret', release.secretName, { data: encode({ 'tls.crt': cert, 'tls.key': key }) });
  }
  return Object.assign(release, {
    chart: join(import.meta.dirname, 'baseline'),
    baseValues: [{ image: IMAGE_NAME, shape, certgenImage }],
  });
}

/** For a part that does not measure the release Job, and would only wait for it. */
export const NO_LINGER = { jobs: { linger: '0s' } };
/** The defaults of a cluster that does not serve the fill policy. */
export const WITH_WATCH = { admissionPolicies: { fill: false } };

/** As Argo CD's selfHeal would: it comes back as the chart renders it, with no bundle, and no hook runs. */
export async function recreateTarget({ name, objects }) {
  const { metadata, webhooks } = await objects.get(VALIDATING, name);
  for (const { clientConfig } of webhooks) delete clientConfig.caBundle;
  await objects.delete(VALIDATING, name);
  await objects.create(VALIDATING, name, {
    metadata: { labels: metadata.labels, annotations: metadata.annotations },
    webhooks,
  });
}
