// What convert advises is followed here, word for word.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { HELM_ENV, HELMS, ofKind, podOf } from '../support/charts.ts';
import { calling, certificate, chartWithCrdsFolder, configuration, convert, INJECT } from '../support/convert.ts';
import { installPlugin, isOurs, issuer, NEEDS_CERT_MANAGER, objectsIn, postRenderer } from '../support/convert.ts';
import { sample, toYaml, tryConvert } from '../support/convert.ts';
import { attempt, ROOT, run, temporaryFolder } from '../support/process.ts';

await installPlugin();

const SECOND = certificate({ dnsNames: ['other.hooks.svc'] }, 'second');
const template = (helm, chart, flags, runner = run) =>
  runner(helm, ['template', 'demo', chart, '-n', 'hooks', ...flags], { env: HELM_ENV });
const adviceIn = (stderr) => /--set \S*[^\s.]/.exec(stderr)[0].replace(' ', '=');

/** For each Certificate, the flags that name its targets. */
const targetsIn = (output) =>
  ofKind(objectsIn(output), 'CronJob').map((cronJob) =>
    podOf(cronJob)
      .spec.containers[0].args.filter((arg) => /^--(crd|\w+-webhook)=/.test(arg))
      .sort(),
  );

describe('convert', { concurrency: 2 }, () => {
  test('the check gives the flag for a target in crds/, and that adds to the targets which a post-renderer sees', async () => {
    const chart = await chartWithCrdsFolder('demo', 'hooks');
    for (const helm of HELMS) {
      const checked = await convert((await template(helm, chart, ['--include-crds'])).stdout);
      assert.doesNotMatch(checked.stdout, /webhook-certs\/warnings/);
      const { stdout } = await template(helm, chart, postRenderer(helm, [adviceIn(checked.stderr)]));
      assert.deepEqual(targetsIn(stdout), [['--crd=items.demo.example.com', '--validating-webhook=demo']]);
    }
  });

  test('a named target pushes none out of its list, and a --set can be for one Certificate', async () => {
    const operator = {
      apiVersion: 'example.com/v1',
      kind: 'Gate',
      metadata: { name: 'gate' },
      spec: { validating: { name: 'made', annotations: INJECT } },
    };
    const other = configuration({ 'cert-manager.io/inject-ca-from': 'hooks/second' }, [calling('other')]);
    other.metadata.name = 'other';
    const input = toYaml(issuer(), certificate(), SECOND, configuration(), other, operator);
    const refused = await tryConvert(input);
    assert.deepEqual([refused.code, refused.stdout], [2, '']);
    assert.deepEqual(targetsIn((await convert(input, [adviceIn(refused.stderr)])).stdout), [
      ['--validating-webhook=checks', '--validating-webhook=made'],
      ['--validating-webhook=other'],
    ]);
    assert.match((await tryConvert(input, ['--set=typo:image.tag=1'])).stderr, /give one of serving, second/);
    assert.match((await tryConvert(input, ['--ignore=Typo'])).stderr, /"Typo" is not valid.* UnnamedTarget/);
  });

  test("a chart that looks for cert-manager's API converts with --api-versions, and without it both Helms stop", async () => {
    for (const guard of ['fail', 'skip']) {
      const flags = [`--set=guard=${guard}`, '--api-versions=cert-manager.io/v1'];
      const { stdout } = await convert((await template('helm4', NEEDS_CERT_MANAGER, flags)).stdout);
      assert.deepEqual(targetsIn(stdout), [['--validating-webhook=demo']]);
    }
    for (const helm of HELMS) {
      const flags = ['--set=guard=skip', ...postRenderer(helm)];
      const { code, stderr } = await template(helm, NEEDS_CERT_MANAGER, flags, attempt);
      assert.equal(code, 1);
      assert.match(stderr, /needs Secret demo-tls.*--api-versions cert-manager.io\/v1/);
    }
  });

  test("a Certificate that the user writes converts with --add, under both Helms and from the user's folder", async () => {
    const folder = temporaryFolder();
    const homeless = { namespace: undefined };
    const leaf = certificate({ secretName: 'demo-tls', dnsNames: ['demo.hooks.svc'] }, 'serving', homeless);
    writeFileSync(join(folder, 'mine.yaml'), `\ufeff${toYaml(issuer('self', undefined, homeless), leaf)}`, 'utf16le');
    const inFolder = (helm, args, options) => run(helm, args, { ...options, cwd: folder });
    for (const helm of HELMS) {
      const flags = ['--set=guard=skip', ...postRenderer(helm, ['--add=mine.yaml'])];
      const { stdout } = await template(helm, NEEDS_CERT_MANAGER, flags, inFolder);
      assert.deepEqual(targetsIn(stdout), [['--validating-webhook=demo']]);
      assert.doesNotMatch(stdout, /cert-manager.io\/(v1|inject)/);
    }
    const flags = ['--add', join(folder, 'mine.yaml'), '--namespace=hooks'];
    assert.deepEqual(targetsIn((await convert('', flags)).stdout), [[]]);
    const unasking = toYaml(configuration({}, [calling('demo')]));
    assert.equal((await convert(unasking, [...flags, '--print-patches'])).stdout, 'patches: []\n');
    assert.match((await tryConvert('', ['--add=/missing'])).stderr, /--add \/missing cannot be read/);
  });

  test("an operator's own target converts once it is named", async () => {
    const input = sample('operator-makes-targets');
    const flag = adviceIn((await tryConvert(input)).stderr).replace('NAME', 'made');
    assert.deepEqual(targetsIn((await convert(input, [flag])).stdout), [['--mutating-webhook=made']]);
  });

  test("the manual's example converts as the manual shows, also after the lines of Helm 4.2.1", async () => {
    const [input, manual] = ['examples/needs-cert-manager.yaml', 'docs/convert.md'].map((path) =>
      readFileSync(join(ROOT, path), 'utf8'),
    );
    const [, shown] = /--print-values < examples\/needs-cert-manager.yaml\n([^`]+)/.exec(manual);
    assert.deepEqual(objectsIn((await convert(input, ['--print-values'])).stdout), objectsIn(shown));

    const pulled = 'Pulled: example.com/a:1\nDigest: sha256:00\n---\n';
    const { stdout, stderr } = await convert(pulled + input);
    assert.deepEqual([targetsIn(stdout), stderr], [[['--validating-webhook=my-webhook']], '']);
    assert.ok(objectsIn(stdout).every(({ kind, apiVersion }) => kind && !apiVersion.startsWith('cert-manager.io')));
    assert.equal((await convert(`${pulled}kind: Pod\n`)).stdout, '---\nkind: Pod\n');
  });

  test('warnings come through both Helms on our objects, and on no pod', async () => {
    for (const helm of HELMS) {
      const { stdout } = await template(helm, NEEDS_CERT_MANAGER, ['--set=metrics=true', ...postRenderer(helm)]);
      const runners = objectsIn(stdout).filter((each) => isOurs(each) && each.kind !== 'Pod' && podOf(each));
      assert.ok(runners.length >= 2);
      for (const runner of runners) {
        const [warning, ...others] = JSON.parse(runner.metadata.annotations['webhook-certs/warnings']);
        assert.deepEqual([warning.reason, others], ['CertificateDiffers', []]);
        assert.match(warning.message, /has placeholders/);
        assert.doesNotMatch(JSON.stringify(podOf(runner)), /placeholders/);
      }
    }
  });

  test('Kustomize with the printed patches leaves what convert leaves', async () => {
    const values = '--set=moreTargets=true,peers=true,issuer=ca,placeholder=Cg==';
    const namesake = { ...configuration({}), metadata: { name: 'items-demo.example.com' } };
    const input = `${(await template('helm4', NEEDS_CERT_MANAGER, [values])).stdout}---\n${toYaml(namesake)}`;
    const folder = temporaryFolder();
    writeFileSync(join(folder, 'all.yaml'), input);
    const { stdout: patches } = await convert(input, ['--print-patches']);
    writeFileSync(join(folder, 'kustomization.yaml'), `resources: [all.yaml]\n${patches}`);
    const theirs = (text) => new Set(objectsIn(text).filter((each) => !isOurs(each)));
    assert.deepEqual(theirs((await run('kustomize', ['build', folder])).stdout), theirs((await convert(input)).stdout));
    assert.equal((await convert('', ['--print-patches'])).stdout, 'patches: []\n');
  });

  test('null removes a default of the chart, and a file in Latin-1 is named', async () => {
    const input = toYaml(issuer(), certificate(), configuration());
    for (const HELM_BIN of HELMS) {
      const { stdout } = await convert(input, ['--set=jobs.resources.limits.cpu=null'], { env: { HELM_BIN } });
      const [{ resources }] = podOf(ofKind(objectsIn(stdout), 'CronJob')[0]).spec.containers;
      assert.deepEqual(Object.keys(resources.limits), ['memory']);
    }
    const file = join(temporaryFolder(), 'mine.yaml');
    writeFileSync(file, 'podAnnotations:\n  a: café\n', 'latin1');
    assert.match((await tryConvert(input, ['--values', file])).stderr, /Line 2 of .*mine.yaml is not UTF-8/);
    assert.match((await convert(Buffer.from(`# café\n${input}`, 'latin1'))).stderr, /Line 1 of the input is not UTF-8/);
  });
});
