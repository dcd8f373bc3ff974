// What the last release has left in a cluster, beside what it does not know.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { decode } from '../support/api.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { OptionalChart, ours } from '../support/optional-chart.ts';
import { certificateOf, certificatesIn } from '../support/pki.ts';
import { ROOT } from '../support/process.ts';
import { LAST_RELEASE, parentWith, startOn, WORKING_TREE } from '../support/released.ts';
import { Subject } from '../support/subject.ts';

const FIXTURE = `${ROOT}/test/fixtures/switching`;

async function installedByLastRelease() {
  const release = await OptionalChart.install('helm4', ours(), parentWith(FIXTURE, LAST_RELEASE.chart));
  await release.cli(['reconcile'], { main: LAST_RELEASE.main });
  return release;
}

async function runLast(subject, flags = []) {
  const { code, output } = await startOn(LAST_RELEASE, subject, 'reconcile', ['--phase', 'routine', ...flags]).done;
  assert.equal(code, 0, output);
}

describe('beside the last release', { concurrency: 2 }, () => {
  test('its release gains the way back at its next upgrade', async (t) => {
    const release = await installedByLastRelease();
    release.chart = parentWith(FIXTURE, WORKING_TREE.chart);
    await release.upgrade(ours());
    await release.startWatch(t);
    await release.upgrade();
    assert.partialDeepStrictEqual((await release.secret()).data, await release.renderedBy(3));
    await release.untilAdmitted();
  });

  test('leave takes its release out without that upgrade', async () => {
    const release = await installedByLastRelease();
    await release.cli(['leave'], {
      input: await release
        .helm(['template', release.name, release.chart, ...release.flagsFor({})])
        .then(({ stdout }) => stdout),
    });
    await release.upgrade();
    await release.untilAdmitted();
    assert.deepEqual(await release.ourObjects(), []);
  });

  test("its runner keeps a CA that an additional certificate's pods need, and loses no key", async () => {
    const subject = await Subject.create();
    const shared = ['--peer-trust', '--reload-grace', '0s', '--overlap', '0s'];
    const flags = [...shared, '--additional-certificate', '{"secret":"client-tls"}'];
    await runLast(subject, shared);
    await startLoopbackPod(subject);
    const stored = (await subject.secret()).data;
    await subject.reconcile(...flags);
    assert.deepEqual((await subject.secret()).data, stored);

    const loaded = certificateOf(await subject.objects.get('Secret', 'client-tls'));
    await subject.run('rotate', ['--ca', ...flags]);
    const keys = async () => [
      (await subject.caSecret()).data['ca.key'],
      (await subject.objects.get('Secret', 'client-tls')).data,
    ];
    const before = await keys();
    await runLast(subject, shared);
    await runLast(subject, [...shared, '--dns-name', 'more.example.com']);
    assert.ok(
      certificatesIn(decode((await subject.secret()).data['ca.crt'])).some((ca) => loaded.verify(ca.publicKey)),
    );
    assert.deepEqual(await keys(), before);
  });
});
