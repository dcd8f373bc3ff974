// Rehearses a release against a registry on loopback, and then uses only what was published, with no image value.
// This API server runs no pods; test/support/lifecycle.ts installs on real ones.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, before, test } from 'node:test';
import { dump, load } from 'js-yaml';
import { chartOf } from '../chart/support.ts';
import { decode, VALIDATING } from '../support/api.ts';
import { CHART, HELM_ENV, HELMS, ofKind, render, valuesFlags } from '../support/charts.ts';
import { NEEDS_CERT_MANAGER, postRenderer, renderShape } from '../support/convert.ts';
import { verifyStrictly } from '../support/pki.ts';
import { attempt, ROOT, run, temporaryFolder, VERSION } from '../support/process.ts';
import { startRegistry } from '../support/registry.ts';
import { assertImageFrom, assertLicences } from '../support/shipped.ts';
import { sharedApi, Subject } from '../support/subject.ts';
import { filesIn } from '../support/versions.ts';

const env = { ...HELM_ENV, KUBECONFIG: sharedApi.kubeconfig };
const README = readFileSync(join(CHART, 'README.md'), 'utf8');
const SOURCES = ['package.json', 'package-lock.json', 'tsconfig.json', 'README.md', 'LICENSE'];
const FOLDERS = ['chart', 'helm-plugin', 'scripts', 'src'];
const [PLUGIN, PACKED_CHART, PACKAGE] = ['', '-chart', '-npm'].map((kind) => `webhook-certs${kind}-${VERSION}.tgz`);

function checkout() {
  const folder = temporaryFolder();
  for (const path of [...SOURCES, ...FOLDERS]) cpSync(join(ROOT, path), join(folder, path), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  // A newer lock file would have the shared node_modules installed again.
  utimesSync(join(folder, 'package-lock.json'), 0, 0);
  return folder;
}

const build = (cwd, flags, runner = run) => runner('npm', ['run', 'artifacts', '--', ...flags], { cwd });

const registry = `${await startRegistry({ after })}/team`;
const repository = `oci://${registry}/charts`;
const project = checkout();
const artifacts = join(project, 'artifacts');
const unpacked = temporaryFolder();
let pushed;

before(async () => {
  await build(project, ['--registry', registry]);
  pushed = await run('helm4', ['push', join(artifacts, PACKED_CHART), repository, '--plain-http'], { env });
  await run('tar', ['-xzf', join(artifacts, PACKAGE), '--strip-components=1', '-C', unpacked]);
});

test('the build makes three archives and their checksums, and changes nothing else', async () => {
  assert.deepEqual(readdirSync(artifacts).sort(), ['SHA256SUMS', PLUGIN, PACKED_CHART, PACKAGE]);
  const { stdout } = await run('sha256sum', ['--check', 'SHA256SUMS'], { cwd: artifacts, env: { LC_ALL: 'C' } });
  assert.equal(stdout, [PLUGIN, PACKED_CHART, PACKAGE].map((file) => `${file}: OK\n`).join(''));

  assert.deepEqual(readdirSync(project).sort(), [...SOURCES, ...FOLDERS, 'artifacts', 'node_modules'].sort());
  const patterns = [...SOURCES, ...FOLDERS.map((folder) => `${folder}/**`)];
  assert.deepEqual(filesIn(project, patterns), filesIn(ROOT, patterns));
});

test('without a usable registry, it says so and keeps the last build', async () => {
  for (const [flags, message] of [
    [[], /usage: .* --registry REGISTRY/],
    [['--registry=https://example.com'], /"https:\/\/example.com" is no registry/],
    [['--registry', 'example.com/Team'], /in lower case/],
    [['--registry', 'example.com', '--key', 'tests'], /usage: .*--keyring/],
  ]) {
    const { code, stderr } = await build(project, flags, attempt);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.ok(existsSync(join(artifacts, 'SHA256SUMS')));
});

test('the push prints the digest that the release workflow signs', async () => {
  const manifest = new URL(`/v2/team/charts/webhook-certs/manifests/${VERSION}`, `http://${registry}`);
  const { headers } = await fetch(manifest, { headers: { accept: 'application/vnd.oci.image.manifest.v1+json' } });
  assert.ok(pushed.output.split('\n').includes(`Digest: ${headers.get('docker-content-digest')}`), pushed.output);
});

/** Installs under one name for everything, and runs the CronJob's command in place of its pod. */
async function install(t, helm, chart, valuesFor) {
  const { name, objects } = await Subject.create({ withTarget: false });
  const inNamespace = (...args) => run(helm, [...args, '--namespace', name], { env });
  await inNamespace('install', name, chart, '--plain-http', '--no-hooks', ...valuesFlags(valuesFor(name)));
  t.after(() => inNamespace('uninstall', name, '--no-hooks'));
  const [{ spec }] = await objects.list('CronJob');
  const [{ image, args }] = spec.jobTemplate.spec.template.spec.containers;
  assert.equal(image, `${registry}/webhook-certs:${VERSION}`);
  await run(process.execPath, [join(unpacked, 'dist', 'main.js'), ...args], { env });

  const [{ clientConfig }] = (await objects.get(VALIDATING, name)).webhooks;
  const { data } = await objects.get('Secret', `${clientConfig.service.name}-tls`);
  await verifyStrictly(
    decode(data['tls.crt']),
    decode(clientConfig.caBundle),
    `${clientConfig.service.name}.${name}.svc`,
  );
  return { name, inNamespace };
}

/** The example, without the registry that it names. */
function exampleParent() {
  const folder = temporaryFolder();
  cpSync(join(ROOT, 'examples', 'parent-chart'), folder, { recursive: true });
  const description = load(readFileSync(join(folder, 'Chart.yaml'), 'utf8'));
  description.dependencies[0].repository = repository;
  writeFileSync(join(folder, 'Chart.yaml'), dump(description));
  const template = join(folder, 'templates', 'webhook-certs.yaml');
  writeFileSync(template, readFileSync(template, 'utf8').replace(/^image: .*\n/m, ''));
  return folder;
}

for (const helm of HELMS) {
  test(`${helm}: the published chart`, async (t) => {
    const chart = `${repository}/webhook-certs`;

    await t.test('shows its readme, its values and its description', async () => {
      const show = async (what) => (await run(helm, ['show', what, chart, '--plain-http'], { env })).stdout;
      const values = readFileSync(join(CHART, 'values.yaml'), 'utf8');
      assert.ok((await show('readme')).includes(README));
      assert.ok((await show('values')).includes(values.replace("registry: ''", `registry: '${registry}'`)));
      assert.match(await show('chart'), /^description: TLS for a Kubernetes webhook/m);
      assert.equal(load(await show('chart')).annotations['webhook-certs/templates'], `webhook-certs.v${VERSION}`);
    });

    await t.test('installs, with notes that name the release', async (t) => {
      const { name, inNamespace } = await install(t, helm, chart, (name) => ({ webhookConfiguration: { name } }));
      assert.ok((await inNamespace('get', 'notes', name)).stdout.includes(`webhook-certs status ${name} -n ${name}\n`));
    });

    await t.test("serves a parent's include, with the defaults and the schema of files/", async (t) => {
      const parent = exampleParent();
      await run(helm, ['dependency', 'update', parent, '--plain-http'], { env });
      await run(helm, ['lint', '--strict', parent], { env });
      await install(t, helm, parent, (name) => ({ fullnameOverride: name }));

      const include = '{{ include "webhook-certs.resources" (dict "context" $ "values" (dict "secert" dict)) }}';
      writeFileSync(join(parent, 'templates', 'mistyped.yaml'), include);
      assert.match((await attempt(helm, ['template', parent, '--kube-version=1.34.0'], { env })).stderr, /secert/);
    });
  });
}

/** A Helm that has no plugin yet, and no webhook-certs on its PATH. */
function freshHelm() {
  const folders = process.env.PATH.split(delimiter).filter((folder) => !existsSync(join(folder, 'webhook-certs')));
  return { ...HELM_ENV, HELM_DATA_HOME: temporaryFolder(), PATH: folders.join(delimiter) };
}

test('the plugin converts by itself, and has the licences', async () => {
  const env = freshHelm();
  const install = ['plugin', 'install', join(artifacts, PLUGIN)];
  assert.match((await attempt('helm4', install, { env })).stderr, /no provenance file/);
  await run('helm4', [...install, '--verify=false'], { env });

  const { stdout } = await run('helm4', ['template', 'demo', NEEDS_CERT_MANAGER, ...postRenderer('helm4')], { env });
  assertImageFrom(registry, stdout);
  const folder = join(env.HELM_DATA_HOME, 'plugins', 'webhook-certs');
  assertLicences(folder, join(folder, 'dist'));
});

test('with a key, the plugin is signed, and Helm verifies it', async (t) => {
  const [cwd, home] = [checkout(), temporaryFolder()];
  const gpg = (...args) => run('gpg', ['--homedir', home, '--batch', ...args], { cwd });
  t.after(() => run('gpgconf', ['--homedir', home, '--kill', 'gpg-agent']));
  await gpg('--passphrase', '', '--quick-generate-key', 'The tests', 'rsa2048', 'sign');
  await gpg('--output', 'secret.gpg', '--export-secret-keys');
  await gpg('--output', 'public.gpg', '--export');

  await build(cwd, ['--registry', registry, '--keyring', 'secret.gpg', '--key', 'The tests']);
  const install = ['plugin', 'install', join(cwd, 'artifacts', PLUGIN), '--keyring', 'public.gpg'];
  assert.match((await run('helm4', install, { cwd, env: freshHelm() })).stdout, /Signed by: The tests/);
});

test('npx runs audit and convert from the package, which has the licences', async () => {
  const options = { cwd: temporaryFolder(), env: { ...env, npm_config_cache: temporaryFolder(), HELM_BIN: 'helm4' } };
  const npx = ['--yes', '--offline', '--package', join(artifacts, PACKAGE), 'webhook-certs'];

  const { name } = await Subject.create();
  const audit = await attempt('npx', [...npx, 'audit', '--namespace', name], options);
  assert.equal(audit.code, 1, audit.output);
  assert.match(audit.stdout, new RegExp(`^error +Validating +${name} `, 'm'));

  const converted = await run('npx', [...npx, 'convert'], { ...options, input: await renderShape({}) });
  assertImageFrom(registry, converted.stdout);
  assertLicences(unpacked, join(unpacked, 'dist'));
});

test("the readme's include renders, and its links need no repository", async () => {
  const block = (language) => README.split(`\`\`\`${language}\n`)[1].split('```')[0];
  const chart = chartOf({
    dependencies: { 'webhook-certs': CHART },
    values: load(block('yaml')),
    template: block('text'),
  });
  const [{ spec }] = ofKind(await render({}, { chart }), 'CronJob');
  assert.ok(spec.jobTemplate.spec.template.spec.containers[0].args.includes('--secret=demo-webhook-tls'));
  assert.doesNotMatch(README, /\]\((?!https:\/\/)/);
});
