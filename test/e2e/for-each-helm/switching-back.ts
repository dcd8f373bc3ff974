// The ways back that docs/switching.md gives. A file for each Helm runs these, so that the two go side by side.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { valuesFlags } from '../../support/charts.ts';
import { startProbe } from '../../support/probe.ts';
import { MAIN, run, start, until } from '../../support/process.ts';
import { api } from '../../support/release.ts';
import { rollingBack, Switching, withUs } from '../../support/switching.ts';

const WATCHING = { watch: { enabled: true }, ca: { overlap: '0s' } };

export function testRollingBack(helm) {
  const isClientSide = helm === 'helm3';

  test(`${helm}: the ways back to a genCA revision`, async (t) => {
    const release = await Switching.install(t, helm);
    const [first, firstObjects, manifest] = [
      await release.state(),
      await release.lasting(),
      await release.manifestOf(1),
    ];
    const withRecord = [...firstObjects, `Secret/${release.secretName}-ca`].sort();

    async function switchToUs(values?) {
      await release.upgrade(withUs(values));
      await release.untilOutcome('admitted');
    }

    async function assertIsBack() {
      assert.deepEqual(await release.state(), first);
      await release.untilOnlyLeft(firstObjects);
      assert.equal((await release.secret()).metadata.annotations['helm.sh/resource-policy'], undefined);
    }

    await t.test('a switch that fails rolls back by itself, and leaves only a record without a key', async (t) => {
      await release.withAtMostTheGap(t, isClientSide, async () => {
        const output = await release.fails('upgrade', { ...withUs({ watch: { enabled: true } }), broken: true }, [
          rollingBack(helm),
        ]);
        assert.match(output, /has been rolled back/);
      });
      assert.deepEqual(await release.state(), first);
      await release.untilOnlyLeft(withRecord);
      assert.deepEqual(Object.keys((await release.caSecret()).data), ['state.json']);
    });

    await t.test('a plain rollback follows a switch, and leave then removes our marks', async (t) => {
      await switchToUs();
      await release.withoutRefusals(t, () => release.helm(['rollback', release.name, '1']));
      await release.untilOnlyLeft(withRecord);
      await release.leave(manifest);
      await assertIsBack();
    });

    await t.test('once our CA has replaced the old one, no rollback restores what is not trusted', async (t) => {
      await switchToUs(WATCHING);
      const { version } = JSON.parse((await release.helm(['status', release.name, '-o', 'json'])).stdout);
      await release.withoutRefusals(t, async () => {
        await release.rotateAway();
        const { code, output } = await release.tryRollback(version);
        if (isClientSide) {
          assert.match(output, /would put certificate \w+ back .* Upgrade with that revision's chart/);
          const advice = /kubectl (delete secret [\w =,-]+)/.exec(output)[1];
          await run('kubectl', advice.replace(/NS|RELEASE/g, release.name).split(' '));
        } else assert.equal(code, 0, output);
        await release.upgrade(withUs(WATCHING));
      });
      const { data } = await release.secret();
      assert.ok(!(await release.helm(['get', 'manifest', release.name])).stdout.includes(data['tls.key']));
    });

    await t.test(
      'leave can be previewed and interrupted, and the rollback that it prints refuses nothing',
      async (t) => {
        const before = [await release.secrets(), await release.lasting()];
        const { stdout } = await release.leave(manifest, ['--dry-run']);
        assert.match(stdout, /Pause.*MovePods.*HandOver.*Delete.*Then: helm rollback \S+ 1 /s);
        assert.deepEqual([await release.secrets(), await release.lasting()], before);
        await release.withHastyKubelet(() =>
          release.withoutRefusals(t, async () => {
            const running = start(process.execPath, [MAIN, 'leave', release.name, '-n', release.name], {
              input: manifest,
            });
            await until('the old CA', () => running.stderr.includes('PatchBundle') || running.code !== undefined);
            running.child.kill('SIGKILL');
            assert.equal((await running.done).signal, 'SIGKILL', running.stderr);
            await release.leave(manifest);
            await release.follow(await release.leave(manifest));
          }),
        );
        await assertIsBack();
      },
    );

    await t.test(
      'after a switch that needs a new certificate, leave removes what a failed rollback forgot',
      async (t) => {
        await release.withHastyKubelet(async () => {
          await switchToUs({ certificate: { dnsNames: ['more.example.com'] } });
          await release.untilQuiet();
          await release.untilPodsServeSecret();
        });
        assert.ok((await release.certificate()).checkHost('more.example.com'));

        // As a release of the same name in another namespace would have.
        const [{ metadata }] = await release.objects.list('ClusterRole', `app.kubernetes.io/instance=${release.name}`);
        const annotations = { ...metadata.annotations, 'meta.helm.sh/release-namespace': 'elsewhere' };
        const namesake = `${release.name}-namesake`;
        await release.objects.create('ClusterRole', namesake, { metadata: { labels: metadata.labels, annotations } });

        await release.withoutRefusals(t, async () => {
          // Under Helm 3 the Secret leaves the manifest with this upgrade.
          await release.upgrade(withUs({ certificate: { dnsNames: ['more.example.com'] } }));
          const { code, output } = await release.tryRollback(1);
          assert.notEqual(code, 0);
          assert.match(output, isClientSide ? /no Secret with the name/ : /conflict/);
          await release.follow(await release.leave(manifest));
        });
        await release.objects.delete('ClusterRole', namesake);
        await assertIsBack();
      },
    );

    await t.test('the next genCA upgrade needs no flag, and the switch after it can be rolled back too', async () => {
      await switchToUs();
      await release.helm(['rollback', release.name]);
      await release.upgrade();
      const bundle = await release.bundle();
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
      await switchToUs();
      assert.equal(await release.bundle(), bundle);
      await release.helm(['rollback', release.name]);
    });
  });
}

export function testLeaving(helm) {
  test(`${helm}: leaving for a chart that renders the Secret`, async (t) => {
    const release = await Switching.install(t, helm, withUs());
    const { data } = await release.secret();

    await t.test('one that keeps the certificate, in a Secret of another type, refuses nothing', async (t) => {
      // As on a Secret that was adopted from a chart.
      await release.objects.patch('Secret', release.secretName, {
        metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } },
      });
      const next = { source: 'lookup', secretType: 'Opaque' };
      const flags = [
        '--dry-run=server',
        '--is-upgrade',
        '--take-ownership',
        ...valuesFlags(...release.baseValues, next),
      ];
      const { stdout: manifests } = await release.helm(['template', release.name, release.chart, ...flags]);
      await release.withHastyKubelet(() =>
        release.withoutRefusals(t, async () => {
          assert.match((await release.leave(manifests)).stdout, /^helm upgrade \S+ CHART -n /);
          await release.upgrade(next);
        }),
      );
      assert.partialDeepStrictEqual(await release.secret(), { type: 'Opaque', data });
    });

    await t.test('one that makes a new certificate works once the kubelet has delivered it', async (t) => {
      const probe = startProbe(api, release.probeNamespace);
      await release.upgrade({ secretType: 'Opaque' });
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
      const { refused } = await probe.finish();
      t.diagnostic(`${refused.length} refused`);
      assert.notEqual((await release.secret()).data['tls.crt'], data['tls.crt']);
    });

    await t.test('an uninstall leaves nothing', async () => {
      await release.helm(['uninstall', release.name]);
      await release.untilOnlyLeft([]);
    });
  });
}
