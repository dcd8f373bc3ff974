import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { HELM_ENV, IMAGE_NAME, valuesFlags } from '../support/charts.ts';
import { installPlugin, NEEDS_CERT_MANAGER, postRenderer, RUNNER_EACH, SHAPES } from '../support/convert.ts';
import { certificateOf } from '../support/pki.ts';
import { run, temporaryFolder, until } from '../support/process.ts';
import { Release } from '../support/release.ts';
import { RELEASED, WORKING_TREE } from '../support/released.ts';

const OLD = RELEASED.find(({ name }) => name === RUNNER_EACH);

test(`helm4: the two runners of ${RUNNER_EACH} become one, and two again, with no request refused`, async (t) => {
  const release = await Release.create(t, 'helm4');
  const { name, objects } = release;
  async function deploy({ folder, image }) {
    const env = { ...HELM_ENV, HELM_DATA_HOME: temporaryFolder() };
    await installPlugin(join(folder, 'helm-plugin'), env);
    const settings = `--set=image.registry=${image.registry},image.tag=${image.tag},jobs.linger=0s,reload.grace=2s`;
    const flags = [...valuesFlags(SHAPES.metrics, { image: IMAGE_NAME }), ...postRenderer('helm4', [settings])];
    await run('helm4', ['upgrade', '--install', name, NEEDS_CERT_MANAGER, '-n', name, '--wait', ...flags], { env });
  }
  const cronJobs = async () => (await objects.list('CronJob')).map(({ metadata }) => metadata.name);
  const secrets = (suffix) => Promise.all([name, 'metrics'].map((each) => objects.get('Secret', each + suffix)));
  const caKeys = async () => (await secrets('-tls-ca')).map(({ data }) => data['ca.key']);
  const issuers = async () => (await secrets('-tls')).map((secret) => certificateOf(secret).issuer);

  await deploy(OLD);
  await release.untilOutcome('admitted');
  const [runners, keys, [webhooksCa, metricsCa]] = [await cronJobs(), await caKeys(), await issuers()];
  assert.equal(runners.length, 2);
  assert.notEqual(metricsCa, webhooksCa);

  await release.withHastyKubelet(() =>
    release.withoutRefusals(t, async () => {
      await deploy(WORKING_TREE);
      await until('one CA to sign both', async () => (await issuers()).every((each) => each === webhooksCa));
      await release.untilPodsServeSecret();
      assert.deepEqual(
        await cronJobs(),
        runners.filter((each) => each.startsWith(name)),
      );

      await release.helm(['rollback', name, '1', '--wait']);
      await release.untilPodsServeSecret();
    }),
  );
  assert.deepEqual([await cronJobs(), await caKeys()], [runners, keys]);
});
