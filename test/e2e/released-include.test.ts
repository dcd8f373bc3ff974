import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { CHART, HELMS } from '../support/charts.ts';
import { including, releaseOf, withStrictServer } from '../support/example-parent.ts';
import { FIRST_RELEASE, parentWith } from '../support/released.ts';

/** The first release's example, whose dependency renders by itself. */
const withSubchart = () => withStrictServer(parentWith(join(FIRST_RELEASE.folder, 'examples', 'parent-chart'), CHART));

for (const helm of HELMS) {
  test(`${helm}: a live release moves to the include, and its Jobs are renamed, with no refusal`, async (t) => {
    const release = await releaseOf(t, helm, withSubchart());
    await release.install();
    await release.untilOutcome('admitted');
    const { fingerprint256 } = await release.certificate();
    release.chart = including();
    release.baseValues.push({ fullnameOverride: release.name });

    await release.withoutRefusals(t, async () => {
      assert.match(await release.fails('upgrade', {}, ['--reuse-values']), /use --reset-then-reuse-values/);
      await release.upgrade({}, ['--reset-then-reuse-values', '--wait']);
      await release.upgrade({ 'webhook-certs': { fullnameOverride: 'renamed' } }, ['--reuse-values']);
    });
    assert.equal((await release.certificate()).fingerprint256, fingerprint256);
    const cronJobs = await release.objects.list('CronJob');
    assert.match(cronJobs.map(({ metadata }) => metadata.name).join(), /^renamed-\w{8}-renew$/);
  });
}
