// The upgrade that brings the policies to a live genCA release, on default values.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { HELMS } from '../support/charts.ts';
import { installKustomizer } from '../support/kustomizer.ts';
import { until } from '../support/process.ts';
import { api, Release } from '../support/release.ts';

async function policiesOf({ name }) {
  const names = [];
  for (const plural of ['policies', 'policybindings']) {
    for (const path of [`mutatingadmission${plural}`, `validatingadmission${plural}`]) {
      const selector = `labelSelector=app.kubernetes.io/instance=${name}`;
      const { items } = await api.must('GET', `/apis/admissionregistration.k8s.io/v1/${path}?${selector}`);
      names.push(...items.map(({ metadata }) => metadata.name.split('-').at(-2)));
    }
  }
  return names;
}

async function withGenCa(t, helm) {
  const release = await Release.withParent(t, helm, { replicas: 1 });
  await release.install({ legacy: 'genCA', certs: { enabled: false } }, ['--wait']);
  await release.untilOutcome('admitted');
  return release;
}

for (const helm of HELMS) {
  test(`${helm}: a switch from genCA refuses no request, and an uninstall leaves no policy`, async (t) => {
    const release = await withGenCa(t, helm);
    await release.withoutRefusals(t, () => release.upgrade());
    assert.deepEqual(await policiesOf(release), ['fill', 'guard', 'fill', 'guard']);
    await release.helm(['uninstall', release.name]);
    assert.deepEqual(await policiesOf(release), []);
  });
}

test('helm4: so does that of a release that Helm 3 installed, through Kustomize as under Flux', async (t) => {
  const release = await withGenCa(t, 'helm3');
  release.helmProgram = 'helm4';
  const postRenderer = await installKustomizer(release.name);
  await release.withoutRefusals(t, () => release.upgrade({}, [postRenderer]));
  assert.match((await release.helm(['get', 'metadata', release.name])).stdout, /APPLY_METHOD: client-side/);
  assert.deepEqual(await policiesOf(release), ['fill', 'guard', 'fill', 'guard']);
  await release.withoutRefusals(t, () => release.helm(['rollback', release.name, '1']));
});

test('helm3: after a switch that --atomic has rolled back, an uninstall leaves no policy', async (t) => {
  const release = await withGenCa(t, 'helm3');
  const failing = { certs: { targets: { crds: ['mistyped.example.com'] }, hooks: { targetWait: '0s' } } };
  await release.withoutRefusals(t, async () => {
    assert.match(await release.fails('upgrade', failing, ['--atomic']), /has been rolled back/);
  });
  assert.deepEqual(await policiesOf(release), ['bridge', 'bridge']);
  await release.helm(['uninstall', release.name]);
  await until('the garbage collector', async () => (await policiesOf(release)).length === 0);
});
