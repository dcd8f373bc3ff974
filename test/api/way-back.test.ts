// Helm alone takes webhook-certs out of a release. test/e2e/for-each-helm/switching-back.ts does it with hooks and pods.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { decode, VALIDATING } from '../support/api.ts';
import { HELMS } from '../support/charts.ts';
import { helmInstall, runCronJob, valuesFor } from '../support/installed.ts';
import { OptionalChart, ours } from '../support/optional-chart.ts';
import { certificateOf, makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, logLines, until, untilTime } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const ourClaims = ({ metadata }) =>
  JSON.stringify(
    metadata.managedFields.filter(({ manager }) => manager.startsWith('webhook-certs')).map(({ fieldsV1 }) => fieldsV1),
  );

/** The Secret and the bundle are those of that revision, the webhook works, and the chart's next upgrade needs no flag. */
async function assertIsTheCharts(release, revision, values = {}) {
  assert.partialDeepStrictEqual((await release.secret()).data, await release.renderedBy(revision));
  assert.ok((await release.manifestOf(revision)).includes(btoa(await release.bundle())));
  await release.untilAdmitted();
  assert.deepEqual(await release.ourObjects(), [`${release.secretName}-ca`]);
  await release.upgrade(values);
  await release.untilAdmitted();
}

describe('with watch live', { concurrency: true }, () => {
  for (const helm of HELMS) {
    test(`${helm}: switching to genCA works`, async (t) => {
      const release = await OptionalChart.install(helm, ours());
      await release.startWatch(t);
      await release.upgrade();
      await assertIsTheCharts(release, 2);
    });

    test(`${helm}: in a slow upgrade whose hook replaces the Secret, watch only has its CA trusted`, async (t) => {
      const release = await OptionalChart.install(helm, ours());
      const watch = await release.startWatch(t);
      const upgrade = release.upgrade({ secretIsHook: true, slow: true }, [], attempt);
      await until('the slow hook', () => release.objects.get('Job', 'slow'));
      const secret = await release.secret();
      await until('its CA to be trusted', async () =>
        (await release.bundle()).includes(decode(secret.data['ca.crt']).trim()),
      );
      await until('our claim to go', async () => ourClaims(await release.target()) === '[]');
      await release.untilAdmitted();
      assert.deepEqual(await release.secret(), secret);
      await release.completeJob('slow');
      const { code, output } = await upgrade;
      assert.equal(code, 0, output);
      assert.match(watch.stderr, /Helm may be taking Secret \S+ over/);
      await assertIsTheCharts(release, 2, { secretIsHook: true });
    });

    test(`${helm}: a rollback to genCA works after a rotation of the CA`, async (t) => {
      const release = await OptionalChart.install(helm);
      await release.objects.patch('Secret', release.secretName, {
        metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } },
      });
      await release.upgrade(ours());
      await release.startWatch(t);
      await release.cli(['rotate', '--ca']);
      const before = await release.secret();
      const { code, output } = await release.tryRollback(1);
      if (helm === 'helm4') return assert.equal(code, 0, output) ?? assertIsTheCharts(release, 1);
      // Without hooks the Secret is not in the manifest. Helm 3 then stops at it, before the bundle.
      assert.match(output, /no Secret with the name/);
      assert.deepEqual(await release.secret(), before);
      await release.untilAdmitted();
      await release.follow(await release.cli(['leave', '--to-revision=1']));
      assert.deepEqual(await release.ourObjects(), []);
      await release.untilAdmitted();
    });

    test(`${helm}: a chart that reuses the Secret with lookup takes it, and no request is refused`, async (t) => {
      const release = await OptionalChart.install(helm, ours());
      await release.startWatch(t);
      await release.cli(['rotate', '--ca']);
      const { data } = await release.secret();
      await release.withoutRefusals(t, async () => {
        await release.upgrade({ source: 'lookup' });
        await release.upgrade({ source: 'lookup' });
      });
      assert.deepEqual((await release.secret()).data, data);
    });
  }

  test('a Secret of another type stops Helm half-way, and watch keeps the webhook working', async (t) => {
    const release = await OptionalChart.install('helm3', ours());
    await release.startWatch(t);
    const { data } = await release.secret();
    assert.match((await release.upgrade({ secretType: 'Opaque' }, [], attempt)).output, /field is immutable/);
    await until('our CA to be back', async () => (await release.bundle()).includes(decode(data['ca.crt'])));
    await release.untilAdmitted();
  });
});

describe('ownership', { concurrency: true }, () => {
  test('after a switch to genCA, the webhook outlasts our certificate', async () => {
    const release = await OptionalChart.install('helm4', ours({ certificate: { validity: '10s' } }));
    await release.cli(['reconcile']);
    const last = certificateOf(await release.secret());
    await release.upgrade();
    await untilTime(last.validToDate);
    await release.untilAdmitted();
  });

  test('a run owns no caBundle and no key, and mends the claims that a kill has left', async () => {
    const subject = await Subject.create();
    await subject.reconcile();
    const claims = async () => [ourClaims(await subject.target()), ourClaims(await subject.secret())];
    assert.deepEqual(await claims(), ['[]', '[{"f:type":{}}]']);
    await subject.setBundle('', 'webhook-certs');
    await subject.setBundle(decode((await subject.secret()).data['ca.crt']), 'webhook-certs');
    await subject.objects.patch('Secret', 'tls', { data: { more: btoa('x') } }, 'webhook-certs');
    assert.ok((await claims()).every((each) => /f:caBundle|f:more/.test(each)));
    assert.deepEqual((await subject.reconcile()).steps, []);
    assert.deepEqual(await claims(), ['[]', '[{"f:type":{}}]']);
    assert.ok((await subject.objects.get(VALIDATING, subject.name)).metadata.managedFields.length > 0);
  });

  test('on an old Secret, a grace period still counts from our last write', async () => {
    const subject = await Subject.create();
    const flags = ['--peer-trust', '--reload-grace', '3s'];
    await subject.reconcile(...flags);
    await untilTime(Date.parse((await subject.secret()).metadata.creationTimestamp) + 5000);
    const { stderr } = await subject.run('rotate', ['--ca', ...flags]);
    const [stored, issued] = ['UpdateSecret', 'Issue'].map((step) =>
      Date.parse(logLines(stderr).find(({ action }) => action === step).time),
    );
    assert.ok(issued - stored >= 2000, stderr);
  });

  const OFFERED = { 'meta.helm.sh/release-name': 'demo', 'helm.sh/resource-policy': 'keep' };
  for (const [what, isOffered, metadata, values] of [
    ['an adopted Secret', true, {}],
    [
      "another release's",
      false,
      { annotations: { 'meta.helm.sh/release-name': 'other', 'meta.helm.sh/release-namespace': 'x' } },
    ],
    ["another tool's", false, { labels: { 'app.kubernetes.io/managed-by': 'terraform' } }],
    ['a provided one', false, {}, { issuer: { type: 'provided' } }],
  ]) {
    test(`${what} ${isOffered ? 'gets' : 'does not get'} the marks of the Helm release`, async () => {
      const [subject, ca] = [await Subject.create(), await makeCa()];
      const { cert, key } = await makeLeaf(ca, [subject.host]);
      await subject.addSecret('tls', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert }, { metadata });
      await helmInstall(subject, 'demo', valuesFor(subject, values));
      await runCronJob(subject);
      const { labels = {}, annotations = {} } = (await subject.secret()).metadata;
      assert.equal(annotations['meta.helm.sh/release-name'] === 'demo', isOffered);
      assert.equal(labels['app.kubernetes.io/managed-by'] === 'Helm', isOffered);
      if (isOffered) assert.partialDeepStrictEqual(annotations, OFFERED);
    });
  }

  test('Helm 3 renders the key that it made into the next revision, but no key of ours and none that we adopted', async (t) => {
    const renderedKey = async (release) => {
      const withHooks = await release.template(ours({ hooks: { enabled: true } }));
      return withHooks.includes((await release.secret()).data['tls.key']);
    };
    const fromHelm = await OptionalChart.install('helm3');
    assert.equal(await renderedKey(fromHelm), true);
    await fromHelm.objects.patch('Secret', fromHelm.secretName, {
      metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } },
    });
    await fromHelm.upgrade(ours());
    await fromHelm.cli(['reconcile']);
    assert.equal(await renderedKey(fromHelm), true);
    await fromHelm.cli(['rotate']);
    await fromHelm.objects.delete('Secret', `${fromHelm.secretName}-ca`);
    assert.equal(await renderedKey(fromHelm), false);

    const adopted = await OptionalChart.install('helm3', { secretIsHook: true });
    await adopted.upgrade(ours());
    await adopted.startWatch(t).then(({ child }) => child.kill('SIGKILL'));
    await adopted.objects.delete('Secret', `${adopted.secretName}-ca`);
    assert.equal((await adopted.secret()).metadata.annotations['meta.helm.sh/release-name'], adopted.name);
    assert.equal(await renderedKey(adopted), false);
  });
});
