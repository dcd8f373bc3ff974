import assert from 'node:assert/strict';
import { test } from 'node:test';
import { chartOf } from '../chart/support.ts';
import { including, releaseOf } from '../support/example-parent.ts';
import { api } from '../support/release.ts';

test("the include arrives under --reuse-values, and follows the parent's overrides", async (t) => {
  const release = await releaseOf(t, 'helm3', chartOf({ name: 'my-webhook' }));
  const namespace = `${release.name}-system`;
  await release.objects.create('Namespace', namespace);
  release.baseValues.push({ namespaceOverride: namespace });
  await release.install();
  release.chart = including();
  await release.upgrade({}, ['--reuse-values']);
  await release.assertAdmits();

  await release.upgrade({ fullnameOverride: release.name });
  await release.assertAdmits();
  await release.helm(['test', release.name]);
  assert.ok(await api.within(namespace).get('Secret', release.secretName));
  assert.deepEqual(await release.objects.list('Job'), []);
});
