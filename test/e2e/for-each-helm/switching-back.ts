// The ways back that docs/switching.md gives. A file for each Helm runs these, so that the two go side by side.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { valuesFlags } from '../../support/charts.ts';
import { startProbe } from '../../support/probe.ts';
import { run, start, until } from '../../support/process.ts';
import { api } from '../../support/release.ts';
import { rollingBack, Switching, withUs } from '../../support/switching.ts';

const WATCHING = { watch: { enabled: true }, ca: { overlap: '0s' } };

export function testRollingBack(helm) {
  const isClientSide = helm === 'helm3';

  test(`${helm}: the ways back to a genCA revision`, async (t) => {
    const release = await Switching.install(t, helm);
    const [first, firstObjects] = [await release.state(), await release.lasting()];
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
      await release.leave(['--to-revision=1']);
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
        const { stdout } = await release.leave(['--to-revision=1', '--dry-run']);
        assert.match(stdout, /Pause.*MovePods.*Verify.*HandOver.*Delete.*Then: helm rollback \S+ 1 /s);
        assert.deepEqual([await release.secrets(), await release.lasting()], before);
        await release.withHastyKubelet(() =>
          release.withoutRefusals(t, async () => {
            const running = release.leave(['--to-revision=1'], undefined, start);
            await until('the old CA', () => running.stderr.includes('PatchBundle') || running.code !== undefined);
            running.child.kill('SIGKILL');
            assert.equal((await running.done).signal, 'SIGKILL', running.stderr);
            await release.follow(await release.leave(['--to-revision=1']));
          }),
        );
        await assertIsBack();
      },
    );

    await t.test('after a renewal, a plain rollback works, or under Helm 3 leave removes what it forgot', async (t) => {
      const values = { certificate: { dnsNames: ['more.example.com'] } };
      await release.withHastyKubelet(async () => {
        await switchToUs(values);
        await release.untilPodsServeSecret();
      });
      assert.ok((await release.certificate()).checkHost('more.example.com'));
      if (!isClientSide) {
        await release.helm(['rollback', release.name, '1']);
        await release.withHastyKubelet(() => release.untilPodsServeSecret());
        await release.untilOutcome('admitted');
        assert.deepEqual(await release.state(), first);
        return release.untilOnlyLeft(withRecord);
      }

      // As a release of the same name in another namespace would have.
      const [{ metadata }] = await release.objects.list('ClusterRole', `app.kubernetes.io/instance=${release.name}`);
      const annotations = { ...metadata.annotations, 'meta.helm.sh/release-namespace': 'elsewhere' };
      const namesake = `${release.name}-namesake`;
      await release.objects.create('ClusterRole', namesake, { metadata: { labels: metadata.labels, annotations } });

      await release.withoutRefusals(t, async () => {
        // The Secret leaves the manifest with this upgrade.
        await release.upgrade(withUs(values));
        assert.match((await release.tryRollback(1)).output, /no Secret with the name/);
        await release.follow(await release.leave([], await release.manifestOf(1)));
      });
      await release.objects.delete('ClusterRole', namesake);
      await assertIsBack();
    });

    await t.test('Helm alone goes back after a rotation of the CA, and its next upgrade needs no flag', async () => {
      await switchToUs();
      await release.cli(['rotate', '--ca', '--nudge']);
      await release.helm(['rollback', release.name]);
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
      await release.untilOutcome('admitted');
      assert.deepEqual(await release.state(), first);
      await release.untilOnlyLeft(withRecord);
      await release.upgrade();
    });
  });
}

export function testLeaving(helm) {
  test(`${helm}: leaving for a chart that renders the Secret`, async (t) => {
    const release = await Switching.install(t, helm, withUs());
    await t.test('switching off, to a Secret that is a hook, needs Helm alone', async (t) => {
      const probe = startProbe(api, release.probeNamespace);
      await release.upgrade({ secretIsHook: true });
      await release.withHastyKubelet(() => release.untilPodsServeSecret());
      t.diagnostic(`${(await probe.finish()).refused.length} refused`);
      assert.equal((await release.certificate()).issuer, 'CN=switching');
      assert.deepEqual(
        [await release.objects.list('CronJob'), (await release.objects.list('Deployment')).length],
        [[], 1],
      );
    });

    await t.test(
      'one that reuses the Secret, in another type, gets a lasting certificate and refuses nothing',
      async (t) => {
        await release.upgrade(withUs());
        await release.cli(['rotate', '--nudge']);
        const next = { source: 'lookup', secretType: 'Opaque' };
        const flags = ['--dry-run=server', '--is-upgrade', ...valuesFlags(...release.baseValues, next)];
        const { stdout: manifests } = await release.helm(['template', release.name, release.chart, ...flags]);
        await release.withHastyKubelet(() =>
          release.withoutRefusals(t, async () => {
            assert.match((await release.leave([], manifests)).stdout, /^helm upgrade \S+ CHART -n /);
            await release.upgrade(next);
          }),
        );
        assert.deepEqual(
          [(await release.secret()).type, (await release.certificate()).validToDate > new Date('2100')],
          ['Opaque', true],
        );
      },
    );

    await t.test('an uninstall leaves nothing', async () => {
      await release.helm(['uninstall', release.name]);
      await release.untilOnlyLeft([]);
    });
  });
}
