// The examples for Helmfile, with the fixture in the place of their chart.
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { VALIDATING } from '../support/api.ts';
import { HELM_ENV, IMAGE, IMAGE_NAME } from '../support/charts.ts';
import { installPlugin, NEEDS_CERT_MANAGER, objectsIn, toYaml } from '../support/convert.ts';
import { MAIN, ROOT, run, temporaryFolder } from '../support/process.ts';
import { Release } from '../support/release.ts';

const EXAMPLES = join(ROOT, 'examples');

for (const [helm, file] of Object.entries({ helm4: 'helmfile.yaml', helm3: 'helmfile-helm3.yaml' })) {
  test(`Helmfile with ${helm}: the example syncs, and is destroyed`, async (t) => {
    const release = await Release.create(t, helm);
    const folder = temporaryFolder();
    const text = readFileSync(join(EXAMPLES, 'helmfile', file), 'utf8')
      .replace('registry=example.com', `registry=${IMAGE.registry}, --set=image.tag=${IMAGE.tag}`)
      .replaceAll('my-operator', release.name);
    const [example] = objectsIn(text)[0].releases;
    const releases = [{ ...example, chart: NEEDS_CERT_MANAGER, values: [{ image: IMAGE_NAME }] }];
    writeFileSync(join(folder, file), toYaml({ releases }));

    const env = { ...HELM_ENV, HELM_DATA_HOME: folder, HELMFILE_UPGRADE_NOTICE_DISABLED: 'true' };
    if (helm === 'helm4') await installPlugin(undefined, env);
    else {
      symlinkSync(MAIN, join(folder, 'webhook-certs'));
      env.PATH = folder + delimiter + process.env.PATH;
    }
    const helmfile = (verb) => run('helmfile', ['--helm-binary', helm, '--file', join(folder, file), verb], { env });
    await helmfile('sync');
    await release.untilOutcome('admitted');
    await helmfile('destroy');
    assert.deepEqual(await release.objects.list('CronJob'), []);
    assert.equal(await release.objects.get(VALIDATING, release.name), undefined);
  });
}
