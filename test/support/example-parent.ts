// The example of a parent chart, as a release on the cluster.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { IMAGE, IMAGE_NAME, parentChart } from './charts.ts';
import { Release } from './release.ts';

/** One pod, which closes each connection, so that every request tests the trust anew. */
export function withStrictServer(chart) {
  const file = join(chart, 'templates', 'deployment.yaml');
  const text = readFileSync(file, 'utf8');
  writeFileSync(file, text.replace('[serve]', '[serve, --no-keep-alive]').replace('replicas: 2', 'replicas: 1'));
  return chart;
}

export const including = () => withStrictServer(parentChart('examples/parent-chart'));

export async function releaseOf(t, helm, chart) {
  const release = await Release.create(t, helm);
  release.chart = chart;
  release.secretName = `${release.name}-webhook-tls`;
  release.baseValues = [{ image: IMAGE_NAME, 'webhook-certs': { image: IMAGE, jobs: { linger: '0s' } } }];
  await release.objects.patch('Namespace', release.probeNamespace, {
    metadata: { labels: { 'example.com/checked-by': release.name } },
  });
  return release;
}
