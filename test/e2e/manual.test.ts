// The README and the guide, followed from top to bottom. Only the image and the names differ from the pages.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { load as parse } from 'js-yaml';
import { CHART, IMAGE, IMAGE_NAME } from '../support/charts.ts';
import { blockOf, commandsToRun, runScript } from '../support/manual.ts';
import { randomName, ROOT, temporaryFolder } from '../support/process.ts';
import { api, Release } from '../support/release.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

/** A folder to work in, which is both a checkout and the parent of one, as the pages' paths expect. */
function workplace(names) {
  const cwd = temporaryFolder();
  for (const path of ['chart', 'webhook-certs/chart']) cpSync(CHART, join(cwd, path), { recursive: true });
  const localised = (text) =>
    text
      .replace('helm install demo ./chart', '$& --set image.registry=example.com')
      .replaceAll('image.registry=example.com', `image.registry=${IMAGE.registry},image.tag=${IMAGE.tag}`)
      .replaceAll('registry: example.com', `registry: ${IMAGE.registry}, tag: ${IMAGE.tag}`)
      .replace(/example\.com\/[\w-]+:[\d.]+/g, IMAGE_NAME)
      .replace(new RegExp(`\\b(${Object.keys(names).join('|')})\\b`, 'g'), (name) => names[name]);

  function write(path, text) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), localised(text));
  }

  /** Each command must succeed. `checks` say what must hold after the commands that start with their keys. */
  async function follow(page, helm, checks) {
    const unused = new Set(Object.keys(checks));
    for (const command of commandsToRun(page, 'e2e')) {
      const result = await runScript(localised(command), helm, { cwd });
      for (const start of Object.keys(checks).filter((each) => command.startsWith(each))) {
        await checks[start](result);
        unused.delete(start);
      }
    }
    assert.deepEqual([...unused], [], `${page} no longer shows these commands`);
  }

  return { write, follow };
}

/** The pages create the release's namespace themselves, so this creates only one that its webhook checks. */
async function releaseToCome(t, helm) {
  const release = new Release(helm, randomName('r'));
  const labels = { 'example.com/checked-by': release.name };
  await release.objects.create('Namespace', release.probeNamespace, { metadata: { labels } });
  t.after(() => release.remove());
  return release;
}

/** The guide's own snippets, around the example's Deployment, Service and webhook configuration. */
function writeMyChart(write) {
  const snippet = (path) => blockOf('guide.md', `mychart/${path}`);
  const values = parse(read('examples/parent-chart/values.yaml'));
  const others = Object.entries({ ...values, webhook: { enabled: true } }).filter(([key]) => key !== 'webhook-certs');
  write('mychart/Chart.yaml', `apiVersion: v2\nname: mychart\nversion: 1.0.0\n${snippet('Chart.yaml')}`);
  write(
    'mychart/values.yaml',
    others.map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`).join('') + snippet('values.yaml'),
  );
  write('mychart/templates/webhook-certs.yaml', snippet('templates/webhook-certs.yaml'));
  for (const file of ['_helpers.tpl', 'deployment.yaml', 'webhook.yaml']) {
    const text = read(`examples/parent-chart/templates/${file}`);
    write(`mychart/templates/${file}`, text.replaceAll('"my-webhook.', '"mychart.'));
  }
}

describe('the commands of the manual work as they are printed', { concurrency: 2 }, () => {
  test('the README', async (t) => {
    const { name } = await releaseToCome(t, 'helm4');
    await workplace({ demo: name }).follow('README.md', 'helm4', {
      'helm install': async () => {
        const metadata = { name: 'hello', labels: { 'webhook-certs/example': 'true' } };
        const { headers } = await api.send('POST', `/api/v1/namespaces/${name}-probe/configmaps?dryRun=All`, {
          metadata,
        });
        assert.match(headers.warning, /admitted by/);
      },
      'webhook-certs audit': ({ stdout }) => assert.match(stdout, new RegExp(`^ok +Validating +${name}`, 'm')),
      // The table names the Secrets too while another test's release has several.
      'webhook-certs list -A': ({ stdout }) =>
        assert.match(stdout, new RegExp(`^${name} +${name} +(${name}-webhook-certs-tls +)?in 36\\dd`, 'm')),
      'webhook-certs status': ({ stdout }) => assert.match(stdout, /^Healthy\.$/m),
    });
  });

  test('the guide', async (t) => {
    const [parent, alone] = [await releaseToCome(t, 'helm3'), await releaseToCome(t, 'helm3')];
    parent.secretName = `${parent.name}-mychart-webhook-tls`;
    const names = { 'my-release': parent.name, 'my-namespace': parent.name, 'my-webhook': alone.name };
    const { write, follow } = workplace(names);
    writeMyChart(write);
    write('examples/values/own-server.yaml', read('examples/values/own-server.yaml'));

    let secrets;
    await follow('docs/guide.md', 'helm3', {
      'helm install my-release': async () => {
        await parent.assertAdmits();
        secrets = await parent.secrets();
      },
      'helm test': ({ output }) => assert.match(output, /configmaps\.example\.com .* ok/),
      'helm upgrade': () => parent.assertAdmits(),
      'helm install my-webhook': () => alone.assertAdmits(),
      'helm uninstall': async () => {
        assert.deepEqual(await parent.objects.list('CronJob'), []);
        const kept = await parent.secrets();
        assert.deepEqual(
          kept.map(({ data }) => data),
          secrets.map(({ data }) => data),
        );
      },
    });
  });
});
