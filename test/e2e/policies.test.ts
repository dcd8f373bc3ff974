import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { VALIDATING } from '../support/api.ts';
import { HELMS } from '../support/charts.ts';
import { tryAdmission } from '../support/probe.ts';
import { api, Release } from '../support/release.ts';

const VALUES = { admissionPolicies: { fill: 'auto', guard: 'auto' }, jobs: { linger: '0s' }, reload: { nudge: true } };

/** Each request here costs three handshakes, so the next waits for its answer: a busy machine must not pile them up. */
async function withoutRefusals(t, release, action) {
  const results = [];
  let last = Infinity;
  async function probe() {
    while (results.length < last) {
      results.push(await tryAdmission(api, release.probeNamespace));
      await sleep(50);
    }
  }
  await Promise.all([probe(), action().finally(() => (last = results.length + 20))]);
  t.diagnostic(`${results.length} requests`);
  assert.deepEqual(
    results.filter(({ outcome }) => outcome !== 'admitted'),
    [],
  );
}

async function policiesOf({ name }) {
  const names = [];
  for (const plural of ['policies', 'policybindings']) {
    for (const path of [`v1beta1/mutatingadmission${plural}`, `v1/validatingadmission${plural}`]) {
      const selector = `labelSelector=app.kubernetes.io/instance=${name}`;
      const { items } = await api.must('GET', `/apis/admissionregistration.k8s.io/${path}?${selector}`);
      names.push(...items.map(({ metadata }) => metadata.name.split('-').at(-2)));
    }
  }
  return names;
}

function secondConfiguration(release) {
  const { path, ...webhook } = release.webhook('added');
  const clientConfig = { service: { namespace: release.name, name: release.name, path } };
  return {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: VALIDATING,
    metadata: { name: `${release.name}-added` },
    webhooks: [{ ...webhook, clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] }],
  };
}

for (const helm of HELMS) {
  test(`${helm}: with both policies, no request is refused`, async (t) => {
    const release = await Release.withParent(t, helm, { replicas: 1 }, VALUES);
    const added = secondConfiguration(release);
    const grown = {
      webhooks: ['first', 'second'],
      extraObjects: [added],
      certs: { targets: { validatingWebhooks: [release.name, added.metadata.name] } },
    };

    await t.test('when leaving a genCA chart', async (t) => {
      await release.install({ legacy: 'genCA', certs: { enabled: false } }, ['--wait']);
      await release.untilOutcome('admitted');
      await withoutRefusals(t, release, () => release.upgrade());
      assert.deepEqual(await policiesOf(release), ['fill', 'guard', 'fill', 'guard']);
    });

    await t.test('after a reinstall, when an upgrade adds an entry and a configuration', async (t) => {
      await release.helm(['uninstall', release.name, '--wait', '--cascade=foreground']);
      assert.deepEqual(await policiesOf(release), []);
      await release.install({}, ['--wait']);
      await release.untilOutcome('admitted');
      await withoutRefusals(t, release, () => release.upgrade(grown));
    });

    await t.test('when the upgrade that replaces the CA is forced', async (t) => {
      const before = await release.trusted();
      const force = helm === 'helm3' ? ['--force'] : ['--force-replace', '--server-side=false'];
      await withoutRefusals(t, release, async () => {
        await release.upgrade({ ...grown, certs: { ...grown.certs, rotation: { ca: '1' } } }, force);
        await release.untilPodsServeSecret();
        await release.untilQuiet();
      });
      assert.equal((await release.trusted()).length, before.length + 1);
    });

    await t.test('when, during the overlap, a bundle is wiped and a target is created again', async (t) => {
      const writes = release.writes().length;
      await withoutRefusals(t, release, async () => {
        await release.wipeBundle();
        await release.objects.delete(VALIDATING, added.metadata.name);
        await release.objects.create(VALIDATING, added.metadata.name, added);
      });
      assert.equal(release.writes().length, writes, 'no Job had a hand in it');
      assert.match((await release.cli(['status'])).stdout, /^fill +in effect/m);
    });

    const denied = release.audit().filter(({ responseStatus }) => /AdmissionPolicy/.test(responseStatus?.message));
    assert.deepEqual(denied, []);
  });
}

test('helm4: the fill policy also bridges the switch of a genCA release that Helm 3 installed', async (t) => {
  const release = await Release.withParent(t, 'helm3', { replicas: 1 }, VALUES);
  await release.install({ legacy: 'genCA', certs: { enabled: false } }, ['--wait']);
  await release.untilOutcome('admitted');
  release.helmProgram = 'helm4';
  await withoutRefusals(t, release, () => release.upgrade());
  assert.match((await release.helm(['get', 'metadata', release.name])).stdout, /APPLY_METHOD: client-side/);
  assert.match((await release.helm(['get', 'hooks', release.name])).stdout, /-bridge-/);
  await withoutRefusals(t, release, () => release.helm(['rollback', release.name, '1']));
});
