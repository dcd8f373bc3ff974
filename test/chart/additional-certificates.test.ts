import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { ofKind, parentChart, podOf, render, renderError } from '../support/charts.ts';

const BASE = { service: { name: 'svc' }, secret: { name: 'tls' }, targets: { validatingWebhooks: ['hook'] } };
const withItems = (...additionalCertificates) => ({ ...BASE, additionalCertificates });

const itemsOf = (objects) =>
  podOf(ofKind(objects, 'CronJob')[0])
    .spec.containers[0].args.flatMap((arg) => /^--additional-certificate=(.*)/s.exec(arg)?.[1] ?? [])
    .map((json) => JSON.parse(json.replaceAll('$$', '$')));

function including(...values) {
  const chart = parentChart('test/fixtures/switching');
  const calls = values.map(
    (each) =>
      `{{ include "webhook-certs.resources" (dict "context" $ "values" (fromJson ${JSON.stringify(JSON.stringify(each))})) }}`,
  );
  writeFileSync(join(chart, 'templates', 'webhook.yaml'), calls.join('\n'));
  return { chart };
}

describe('additionalCertificates', { concurrency: 2 }, () => {
  test('an item takes the algorithm and the lifetime of the first, but none of its names', async () => {
    const subject = { commonName: '"$(HOME)" \\ é' };
    const certificate = {
      algorithm: 'rsa-2048',
      validity: '90d',
      dnsNames: ['hook.example.com'],
      usages: ['client auth'],
    };
    const items = [{ secret: { name: '{{ .Release.Name }}-client' }, certificate: { subject, renewBefore: '9d' } }];
    const values = { ...withItems(...items), certificate, secret: { name: 'tls', labels: { a: 'b' } } };
    const expected = {
      secret: 'demo-client',
      subject: [`CN=${subject.commonName}`],
      'key-algorithm': 'rsa-2048',
      'cert-validity': '90d',
      'cert-renew-before': '9d',
    };
    for (const helm of ['helm3', 'helm4']) assert.deepEqual(itemsOf(await render(values, { helm })), [expected]);
    const [included] = itemsOf(
      await render(
        {},
        including({ ...values, additionalCertificates: [{ ...items[0], secret: { name: 'demo-client' } }] }),
      ),
    );
    assert.deepEqual(included, expected);
  });

  test('there is one runner, whose rights name each Secret, Service and workload, and whose schedule fits the shortest life', async () => {
    const item = {
      secret: { name: 'metrics-tls' },
      service: { name: 'metrics' },
      certificate: { validity: '3h' },
      reload: { restart: { statefulSets: ['db'] } },
    };
    const objects = await render({
      ...withItems(item),
      secret: { name: 'tls', deleteOnUninstall: true },
      watch: { enabled: true, alerts: { enabled: true } },
    });
    const [cronJob, ...others] = ofKind(objects, 'CronJob');
    assert.deepEqual([others, ofKind(objects, 'Deployment').length], [[], 1]);
    assert.match(cronJob.spec.schedule, /^\d-59\/10 /);
    const named = (resource) =>
      ofKind(objects, 'Role').flatMap(({ rules }) =>
        rules
          .filter(({ resources }) => resources.includes(resource))
          .map(({ resourceNames }) => resourceNames.toSorted()),
      );
    assert.deepEqual(named('secrets'), Array(3).fill(['metrics-tls', 'tls', 'tls-ca']));
    assert.deepEqual(
      [named('services'), named('statefulsets')],
      [Array(2).fill(['metrics', 'svc']), Array(2).fill(['db'])],
    );
    const alerts = ofKind(objects, 'PrometheusRule')[0].spec.groups.flatMap(({ rules }) => rules);
    assert.ok(alerts.some(({ expr }) => expr.endsWith('secret="metrics-tls"} - time() < 1800')));
  });

  for (const [values, cause] of [
    [withItems({ service: { name: 'a' } }), /additionalCertificates\/0.*secret/],
    [withItems({ secret: { name: 'a', caName: 'b' } }), /'caName' not allowed/],
    [withItems({ secret: { name: 'A' } }), /additionalCertificates\[0\].secret.name "A" is not valid/],
    [
      withItems({ secret: { name: 'a' }, certificate: { validity: '1y' } }),
      /additionalCertificates\[0\].certificate.validity "1y"/,
    ],
    [withItems({ secret: { name: 'tls-ca' } }), /must all differ/],
    [withItems({ secret: { name: 'a' }, service: { name: 'svc' } }), /two certificates are for one Service/],
    [{ ...withItems({ secret: { name: 'a' } }), issuer: { type: 'provided' } }, /need a CA to sign with/],
  ])
    test(`refused: ${cause.source}`, async () => assert.match(await renderError(values), cause));

  test('two includes cannot share a CA Secret, or an additional one', async () => {
    const other = (more) => ({
      service: { name: 'b' },
      secret: { name: 'b' },
      targets: { crds: ['b.example.com'] },
      ...more,
    });
    assert.match(
      await renderError({}, including(BASE, other({ secret: { name: 'b', caName: 'tls-ca' } }))),
      /Secret hooks\/tls-ca.*additionalCertificates/,
    );
    assert.match(
      await renderError({}, including(withItems({ secret: { name: 'b' } }), other())),
      /two includes render for Secret hooks\/b\./,
    );
  });
});
