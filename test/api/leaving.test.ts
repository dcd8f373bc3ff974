// leave, on releases that a real Helm has installed. leave.test.ts has its input.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { decode, encode, VALIDATING } from '../support/api.ts';
import { HELMS } from '../support/charts.ts';
import { toYaml } from '../support/convert.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { helmInstall, typed, valuesFor } from '../support/installed.ts';
import { OptionalChart, ours } from '../support/optional-chart.ts';
import { certificateOf, makeCa, makeLeaf } from '../support/pki.ts';
import { until } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const YEAR = 365 * 86_400_000;
const KEEP = { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } };

/** `before` are the values of its revisions without webhook-certs. */
async function switched(helm, before = [{}], certs = {}) {
  const release = await OptionalChart.install(helm, before[0]);
  for (const values of before.slice(1)) await release.upgrade(values);
  await release.objects.patch('Secret', release.secretName, KEEP);
  await release.upgrade(ours(certs));
  await release.cli(['rotate', '--ca']);
  return release;
}

async function fresh(helm = 'helm4', certs = {}) {
  const release = await OptionalChart.install(helm, ours(certs));
  await release.cli(['reconcile']);
  await release.untilAdmitted();
  return release;
}

async function assertIsBackAt(release, revision) {
  const { data, metadata } = await release.secret();
  assert.partialDeepStrictEqual(data, await release.renderedBy(revision));
  assert.doesNotMatch(JSON.stringify([metadata.labels, metadata.annotations]), /webhook-certs/);
  assert.deepEqual(await release.ourObjects(), []);
}

async function refuses(release, words, cause, input?) {
  const before = await release.state();
  assert.match((await release.cli(['leave', ...words], { code: 2, input })).stderr, cause);
  assert.deepEqual(await release.state(), before);
}

describe('going back to a revision', { concurrency: 3 }, () => {
  for (const helm of HELMS) {
    test(`${helm}: with a Secret that is a hook, which "helm get manifest" lacks, and in spite of trailing spaces`, async (t) => {
      const release = await switched(helm, [{ secretIsHook: true }]);
      const input = (await release.manifestOf(1)).replaceAll('\n', '  \n');
      await release.withoutRefusals(t, async () => release.follow(await release.cli(['leave'], { input })));
      await assertIsBackAt(release, 1);
    });

    test(`${helm}: after the wrong revision, the right one moves the pods again`, async (t) => {
      const release = await switched(helm, [{}, {}]);
      await release.withoutRefusals(t, async () => {
        await release.cli(['leave', '--to-revision=1']);
        await release.follow(await release.cli(['leave', '--to-revision=2']));
      });
      await assertIsBackAt(release, 2);
    });

    test(`${helm}: an interrupt says what is paused, and an upgrade resumes it`, async () => {
      const release = await switched(helm);
      const running = release.start(['leave', '--to-revision=1', '--settle=1m']);
      await until(
        'the wait for the API servers',
        () => running.stderr.includes('Published') || running.code !== undefined,
      );
      running.child.kill('SIGINT');
      assert.match(
        (await running.done).stderr,
        /Stopped by a signal\. deployments\/\S+ is paused.*upgrade the release/,
      );
      const runners = async () => [
        (await release.objects.list('Deployment'))[0].spec.replicas,
        (await release.objects.list('CronJob'))[0].spec.suspend,
      ];
      assert.deepEqual(await runners(), [0, false]);
      await release.upgrade(ours());
      assert.deepEqual(await runners(), [1, false]);
      await release.cli(['reconcile']);
      await release.cli(['check']);
    });
  }

  test("it mends the rollback that has not restored a hook's Secret, and finds a CA Secret of another name", async () => {
    const release = await switched('helm4', [{ secretIsHook: true }], { secret: { caName: 'authority' } });
    await release.helm(['rollback', release.name, '1']);
    await release.cli(['leave', '--to-revision=1']);
    await release.untilAdmitted();
    await assertIsBackAt(release, 1);
    assert.equal(await release.objects.get('Secret', 'authority'), undefined);
  });

  test('a leaked CA does not come back, unless the person insists', async () => {
    const release = await OptionalChart.install('helm4');
    await release.objects.patch('Secret', release.secretName, KEEP);
    await release.upgrade(ours());
    await release.cli(['rotate', '--ca', '--leaked']);
    await refuses(release, ['--to-revision=1'], /has leaked, and would be trusted again.*--ignore Leaked/);
    await release.follow(await release.cli(['leave', '--to-revision=1', '--ignore=Leaked']));
    await release.untilAdmitted();
  });

  test('a certificate that is due does not replace a fresh one', async () => {
    const release = await switched('helm4', [{}], { certificate: { validity: '3000d', renewBefore: '400d' } });
    await refuses(release, ['--to-revision=1'], /nothing would renew it.*helm template.*--ignore Expiring/);
    await release.cli(['leave'], { input: await release.template({}), code: 2 });
    await release.cli(['leave', '--to-revision=1', '--ignore=Expiring']);
  });

  test('a pod that does not reload stops it before anything is removed', async () => {
    const release = await switched('helm4');
    await release.pod.freeze();
    const { stderr } = await release.cli(['leave', '--to-revision=1', '--reload-grace=1s'], { code: 1 });
    assert.match(stderr, /does not serve the next certificate yet/);
    assert.doesNotMatch(stderr, /Nothing of webhook-certs is left/);
    assert.ok(await release.caSecret());
    await release.untilAdmitted();
  });

  test('a Secret that another release keeps is left to it', async () => {
    const release = await OptionalChart.install('helm3');
    const names = { service: { name: release.name }, secret: { name: release.secretName } };
    await helmInstall(release, 'other', valuesFor(release, names));
    await typed(release, ['rotate', 'other', '--ca', '-n', release.name]);
    await refuses(release, ['--to-revision=1'], /Release other keeps Secret/);
  });

  test("a record that a tenant has forged reaches neither another team's Secret nor its entry", async () => {
    const [tenant, victim] = [await OptionalChart.install('helm3'), await fresh()];
    const stored = await tenant.objects.get('Secret', `sh.helm.release.v1.${tenant.name}.v1`);
    const record = JSON.parse(gunzipSync(Buffer.from(decode(stored.data.release), 'base64')));
    const forge = (manifest) =>
      tenant.objects.patch('Secret', stored.metadata.name, {
        data: encode({ release: gzipSync(JSON.stringify({ ...record, manifest })).toString('base64') }),
      });
    const ca = await makeCa();
    const hosts = [tenant, victim].map(({ name }) => `${name}.${name}.svc`);
    const { cert, key } = await makeLeaf(ca, hosts);
    const manifests = ({ name, secretName }) =>
      toYaml(
        {
          kind: 'Secret',
          metadata: { namespace: name, name: secretName },
          stringData: { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert },
        },
        {
          kind: VALIDATING,
          metadata: { name: victim.name },
          webhooks: [{ name: 'a', clientConfig: { service: { namespace: name, name } } }],
        },
      );
    await victim.objects.delete('Deployment', (await victim.objects.list('Deployment'))[0].metadata.name);
    await victim.objects.delete('CronJob', (await victim.objects.list('CronJob'))[0].metadata.name);
    const before = await victim.state();
    await forge(manifests(victim));
    await refuses(tenant, ['--to-revision=1'], /is not marked as that of Helm release/);
    await forge(manifests(tenant));
    await tenant.start(['leave', '--to-revision=1']).done;
    assert.deepEqual(await victim.state(), before);
  });
});

describe('going on to other manifests', { concurrency: 3 }, () => {
  for (const [next, values, caKey] of [
    ['lookup', { source: 'lookup' }, 'ca.crt'],
    ['certgen', { source: 'certgen', certgenJob: true }, 'ca'],
  ]) {
    test(`${next} would keep our certificate, so it gets one that needs no renewal`, async (t) => {
      const release = await fresh();
      const input = await release.template(values);
      await release.withoutRefusals(t, async () => {
        assert.match((await release.cli(['leave'], { input })).stdout, /^helm upgrade \S+ CHART -n /);
        const { data } = await release.secret();
        await release.cli(['leave'], { input });
        assert.deepEqual((await release.secret()).data, data);
        await release.upgrade({ ...values, certgenJob: false });
        // As certgen's second Job does, and as the lookup has done.
        await release.objects.patch(VALIDATING, release.name, [
          { op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: data[caKey] },
        ]);
      });
      assert.ok(certificateOf(await release.secret()).validToDate > Date.now() + 99 * YEAR);
      assert.deepEqual(await release.ourObjects(), []);
    });
  }

  test('cert-manager will issue the next certificate, so ours stays until then', async () => {
    const release = await fresh();
    const { data } = await release.secret();
    const input = toYaml({
      kind: 'Certificate',
      metadata: { name: 'serving' },
      spec: { secretName: release.secretName },
    });
    await release.cli(['leave'], { input });
    assert.deepEqual([(await release.secret()).data, await release.ourObjects()], [data, []]);
  });

  test('a provided key is kept in the CA Secret, which then stays', async () => {
    const [release, ca] = [
      await OptionalChart.install('helm4', ours({ issuer: { type: 'provided' } })),
      await makeCa(),
    ];
    const { cert, key } = await makeLeaf(ca, [`${release.name}.${release.name}.svc`, 'www.example.com']);
    await release.objects.create('Secret', release.secretName, {
      data: encode({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert }),
    });
    await release.cli(['reconcile']);
    await release.cli(['leave'], { input: await release.template({ secretIsHook: true }) });
    assert.notEqual(decode((await release.secret()).data['tls.key']), key);
    assert.ok(Object.values((await release.caSecret()).data).includes(btoa(key)));
    await release.untilAdmitted();
  });

  test('so is an adopted key that also serves another name, at a renewal', async () => {
    const [subject, ca] = [await Subject.create(), await makeCa()];
    const { cert, key } = await makeLeaf(ca, [subject.host, 'www.example.com']);
    await subject.addSecret('tls', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca.cert });
    await subject.run('rotate');
    assert.ok(Object.values((await subject.caSecret()).data).includes(btoa(key)));
  });
});

test('a kill or a conflict at any write loses nothing, and the next run finishes', async (t) => {
  const release = await fresh('helm4');
  const theirs = { data: encode({ 'notes.txt': 'mine' }), metadata: { annotations: { 'example.com/team': 'a' } } };
  await release.objects.patch('Secret', release.secretName, theirs);
  // Helm does not mark a hook, so only its binding shows whose this is.
  const [
    {
      metadata: { labels },
    },
  ] = await release.objects.list('Role');
  const [name, subjects] = [
    `${release.name}-hook`,
    [{ kind: 'ServiceAccount', name: 'hook', namespace: release.name }],
  ];
  await release.objects.create('ClusterRole', name, { metadata: { labels } });
  await release.objects.create('ClusterRoleBinding', name, {
    metadata: { labels },
    subjects,
    roleRef: { kind: 'ClusterRole', name },
  });
  const input = await release.template({ secretType: 'Opaque' });

  const [made, proxy] = [new Set(), await startProxy(t, release.api)];
  release.kubeconfig = proxy.kubeconfig;
  for (let result; result?.code !== 0;) {
    const [running, paths] = [release.start(['leave', '--settle=0s'], input), []];
    // A run ends after the first write that no run before it has made. Every other write to the target conflicts.
    proxy.decide = ({ method, path, isWrite }) => {
      if (!isWrite || method === 'POST') return undefined;
      const count = paths.push(path) && paths.filter((each) => each === path).length;
      if (path.includes('webhookconfigurations') && count % 2 === 1) return 409;
      const isNew = made.size < made.add(`${method} ${path} ${count}`).size;
      return isNew && (() => running.child.kill('SIGKILL') && running.done);
    };
    result = await running.done;
    assert.ok(result.code === 0 || result.signal === 'SIGKILL', result.output);
  }
  t.diagnostic(`${made.size} kills`);
  assert.ok([...made].some((each) => each.startsWith('DELETE') && each.includes(`${release.secretName} `)));
  assert.partialDeepStrictEqual(await release.secret(), { ...theirs, type: 'Opaque' });
  assert.deepEqual(await release.ourObjects(), []);
  await release.untilAdmitted();
});
