import assert from 'node:assert/strict';
import { copyFileSync, cpSync, lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { load as parse } from 'js-yaml';
import { CHART, HELM_ENV, ofKind, render } from '../support/charts.ts';
import { installPlugin, isOurs, NEEDS_CERT_MANAGER, objectsIn, postRenderer, renderShape } from '../support/convert.ts';
import { makeCa } from '../support/pki.ts';
import { MAIN, ROOT, run, temporaryFolder } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** The working tree as a repository of its own, so that building it cannot disturb the other tests. */
async function repository() {
  const cwd = temporaryFolder();
  for (const path of [
    'package.json',
    'package-lock.json',
    'tsconfig.json',
    '.gitignore',
    'README.md',
    'LICENSE',
    'src',
    'scripts',
    'chart',
    'helm-plugin',
  ]) {
    cpSync(join(ROOT, path), join(cwd, path), { recursive: true });
  }
  const git = ['-c', 'user.name=tests', '-c', 'user.email=tests@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message', 'All']])
    await run('git', [...git, ...args], { cwd });
  return cwd;
}

async function pack() {
  const cwd = await repository();
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  return join(cwd, (await run('npm', ['pack', '--silent'], { cwd })).stdout.trim());
}

const SOURCES = { 'npm pack': await pack(), 'a git URL': `git+file://${await repository()}` };
const QUICKLY = ['--prefer-offline', '--no-audit', '--no-fund'];

async function assertPluginConverts(folder) {
  const env = { ...HELM_ENV, HELM_DATA_HOME: temporaryFolder() };
  await installPlugin(join(folder, 'helm-plugin'), env);
  const converted = await run('helm4', ['template', 'demo', NEEDS_CERT_MANAGER, ...postRenderer('helm4')], { env });
  assert.ok(objectsIn(converted.stdout).some(isOurs));
}

/** Uses the commands by their names on the PATH, as an operator would. */
async function assertCommandsWork(bin) {
  const subject = await Subject.create();
  const options = {
    cwd: temporaryFolder(),
    env: { PATH: `${bin}:${process.env.PATH}`, KUBECONFIG: subject.kubeconfig },
  };
  const flags = ['--namespace', subject.name, '--service=svc', '--secret=tls', '--settle=0s', ...subject.targetFlags];
  await run(join(bin, 'webhook-certs'), ['reconcile', ...flags], options);
  await subject.verify();

  const before = await subject.certificate();
  await run('kubectl', ['webhook-certs', 'rotate', ...flags], options);
  assert.notEqual((await subject.certificate()).serialNumber, before.serialNumber);

  const { stdout } = await run(join(bin, 'webhook-certs'), ['convert'], { ...options, input: await renderShape({}) });
  assert.equal(ofKind(objectsIn(stdout).filter(isOurs), 'CronJob').length, 1);
  assert.deepEqual(ofKind(objectsIn(stdout), 'Certificate'), []);
}

const USER = `
import { createServer } from 'node:https';
import { CertificateReloader } from 'webhook-certs/reloader';

const reloader = new CertificateReloader({ directory: '.' });
reloader.attach(createServer(reloader.serverOptions()));
console.log(reloader.certificate.subject);
// @ts-expect-error: this passes only if the import has real types
export const wrong: number = reloader.certificate.subject;
`;

describe('the package installs outside the checkout', { concurrency: 2 }, () => {
  for (const [name, source] of Object.entries(SOURCES)) {
    test(`from ${name}, with its command, its Helm plugin and its typed reloader`, async () => {
      const [cwd, { cert, key }] = [temporaryFolder(), await makeCa({ subject: '/CN=packaged' })];
      const files = { 'package.json': '{"type":"module"}', 'user.ts': USER, 'tls.crt': cert, 'tls.key': key };
      for (const [file, content] of Object.entries(files)) writeFileSync(join(cwd, file), content);
      await run('npm', ['install', ...QUICKLY, source], { cwd });
      assert.equal(
        (await run(join(cwd, 'node_modules/.bin/webhook-certs'), ['--version'], { cwd })).stdout,
        `${version}\n`,
      );
      await assertPluginConverts(join(cwd, 'node_modules/webhook-certs'));
      assert.equal((await run(process.execPath, ['user.ts'], { cwd })).stdout, 'CN=packaged\n');
      const types = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node', '--skipLibCheck'];
      await run(
        join(ROOT, 'node_modules/.bin/tsc'),
        ['--noEmit', '--strict', '--module', 'nodenext', ...types, 'user.ts'],
        { cwd },
      );
    });
  }

  for (const [npm, name] of [
    ['npm10', 'a git URL'],
    ['npm11', 'a git URL'],
    ['npm11', 'npm pack'],
  ]) {
    test(`globally with ${npm} from ${name}, as a command and a plugin of kubectl and Helm`, async () => {
      const [cwd, prefix] = [temporaryFolder(), temporaryFolder()];
      await run(npm, ['install', '--global', '--prefix', prefix, ...QUICKLY, SOURCES[name]], { cwd });
      const folder = join(prefix, 'lib/node_modules/webhook-certs');
      // Not a link to npm's clone, and without the build tools.
      assert.ok(lstatSync(folder).isDirectory());
      assert.deepEqual(readdirSync(folder).sort(), ['LICENSE', 'README.md', 'dist', 'helm-plugin', 'package.json']);
      await assertCommandsWork(join(prefix, 'bin'));
      await assertPluginConverts(folder);
    });
  }
});

test('dist/main.js runs by itself', async () => {
  const cwd = temporaryFolder();
  copyFileSync(MAIN, join(cwd, 'main.js'));
  assert.match(
    (await run(process.execPath, ['main.js', 'reconcile', '--help', '--show-hidden'], { cwd })).stdout,
    /--validating-webhook/,
  );
  const { stdout } = await run(process.execPath, ['main.js', 'convert'], { cwd, input: await renderShape({}) });
  assert.ok(objectsIn(stdout).some(isOurs));
});

test("the packaged chart works as a parent's dependency, and has the version of the package and the image", async () => {
  const parent = temporaryFolder();
  cpSync(join(ROOT, 'examples', 'parent-chart'), parent, { recursive: true });
  await run('helm3', ['package', CHART, '--destination', join(parent, 'charts')], { env: HELM_ENV });
  const [{ spec }] = ofKind(await render({}, { chart: parent }), 'CronJob');
  assert.equal(spec.jobTemplate.spec.template.spec.containers[0].image, `example.com/webhook-certs:${version}`);
  assert.partialDeepStrictEqual(parse(readFileSync(join(CHART, 'Chart.yaml'), 'utf8')), {
    version,
    appVersion: version,
  });
});
