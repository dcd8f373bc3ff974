// The convert command, with Helm behind it and in front of it.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, test } from 'node:test';
import { HELM_ENV, helmHookOf, HELMS, ofKind, podOf, render, valuesFlags } from '../support/charts.ts';
import { certificate, configuration, convert, deployment, installPlugin, isOurs, issuer } from '../support/convert.ts';
import { NEEDS_CERT_MANAGER, objectsIn, postRenderer, renderShape, SHAPES } from '../support/convert.ts';
import { sample, toYaml, tryConvert } from '../support/convert.ts';
import { attempt, MAIN, ROOT, run, temporaryFolder } from '../support/process.ts';

const SIMPLE = toYaml(issuer(), certificate(), configuration());
const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'hooks' } };
const watchIn = (objects) => podOf(ofKind(objects.filter(isOurs), 'Deployment')[0]).spec;
const watchOf = async (...args) => watchIn(objectsIn((await convert(...args)).stdout));

const argsIn = (output) => ofKind(objectsIn(output), 'CronJob').map((each) => podOf(each).spec.containers[0].args);
const valuesOf = (flag, args) => args.flatMap((arg) => (arg.startsWith(`${flag}=`) ? arg.slice(flag.length + 1) : []));
const itemsIn = (args) => valuesOf('--additional-certificate', args).map((text) => JSON.parse(text));
const secretsIn = (args) => [...valuesOf('--secret', args), ...itemsIn(args).map(({ secret }) => secret)];

function fileWith(content) {
  const path = join(temporaryFolder(), 'my values.yaml');
  writeFileSync(path, content);
  return path;
}

async function assertRefuses(message, input, flags = [], env = {}) {
  const { code, stdout, stderr } = await tryConvert(input, flags, env);
  assert.deepEqual([code, stdout], [2, ''], stderr);
  assert.match(stderr, message);
  return stderr;
}

await installPlugin();
const underHelm = (helm, values, flags = [], runner = run) =>
  runner(
    helm,
    ['template', 'demo', NEEDS_CERT_MANAGER, '-n', 'hooks', ...valuesFlags(values), ...postRenderer(helm, flags)],
    {
      env: HELM_ENV,
    },
  );

describe('convert', { concurrency: 2 }, () => {
  for (const [shape, values] of Object.entries(SHAPES)) {
    test(`${shape}: nothing of cert-manager is left, and only Helm 4 gets hooks`, async () => {
      for (const helm of HELMS) {
        const objects = objectsIn((await underHelm(helm, values)).stdout);
        const [ours, theirs] = [objects.filter(isOurs), objects.filter((object) => !isOurs(object))];
        assert.doesNotMatch(JSON.stringify(theirs), /cert-manager\.io|caBundle/);
        assert.equal(ours.some(helmHookOf), helm === 'helm4');
        assert.deepEqual([ofKind(ours, 'CronJob').length, ofKind(ours, 'Deployment').length], [1, 1]);
        const namespaced = ours.filter(({ kind }) => !/^(Cluster|ValidatingAdmissionPolicy)/.test(kind));
        assert.ok(namespaced.every(({ metadata }) => metadata.namespace === 'hooks'));
        assert.ok(ours.every(({ metadata }) => metadata.labels['app.kubernetes.io/instance'] !== 'demo'));
        for (const { spec } of ours.map(podOf).filter(Boolean))
          assert.deepEqual(spec.tolerations, [{ key: 'example.com/hooks', operator: 'Exists' }]);
      }
    });
  }

  test('the output is the same every time, whatever the outer Helm has set, and converts to itself', async () => {
    const [input, scratch] = [await renderShape(SHAPES.peers), temporaryFolder()];
    const env = { HELM_NAMESPACE: 'other', HELM_DEBUG: 'true', HELM_DRIVER: 'none', KUBECONFIG: ROOT, TMPDIR: scratch };
    const [first, second] = [await convert(input), await convert(input, [], { env })];
    assert.equal(second.stdout, first.stdout);
    assert.deepEqual(readdirSync(scratch), []);
    assert.equal((await convert(first.stdout)).stdout, first.stdout);
    assert.deepEqual(
      objectsIn((await convert(input, [], { env: { HELM_BIN: 'helm3' } })).stdout),
      objectsIn(first.stdout),
    );
  });

  test('it reads separators that kubectl would miss, and writes plain ones', async () => {
    const { stdout } = await convert(SIMPLE);
    for (const [plain, odd] of [
      ['\n', '\r'],
      ['---', '%YAML 1.1\n---'],
      ['---', '\ufeff---'],
    ])
      assert.equal((await convert(SIMPLE.replaceAll(plain, odd))).stdout, stdout);
  });

  test('our objects come after the namespace, and before the pods and webhooks', async () => {
    const { stdout } = await convert(toYaml(NAMESPACE, deployment(), configuration(), certificate(), issuer()));
    const order = objectsIn(stdout).map((object) => (isOurs(object) ? 'ours' : object.kind));
    assert.deepEqual([...new Set(order)], ['Namespace', 'ours', 'Deployment', 'ValidatingWebhookConfiguration']);
  });

  test('text from the manifests stays text', async () => {
    const text = '{{ fail "run" }}, a=b: #"\'\\ \u2028 on';
    const secretTemplate = { annotations: { 'example.com/note': text } };
    const leaf = certificate({ commonName: text, subject: { organizations: [text] }, secretTemplate });
    const objects = [issuer(), leaf, configuration(), deployment('hook', { tolerations: [{ key: text }] })];
    const { containers, tolerations } = await watchOf(objects.map((object) => JSON.stringify(object)).join('\n'));
    for (const flag of ['--subject=CN', '--subject=O', '--secret-annotation=example.com/note'])
      assert.ok(containers[0].args.includes(`${flag}=${text}`), containers[0].args.join('\n'));
    assert.deepEqual(tolerations, [{ key: text }]);
  });

  test('--set lies over --values, which lies over what was derived', async () => {
    const file = fileWith(
      Buffer.from('\ufeffimage: {registry: file.example, tag: v1}\r\nca: {overlap: 2h}\r\n', 'utf16le'),
    );
    const flags = ['--set', 'image.registry=set.example,certificate.validity=10d', '--values', file];
    const [{ image, args }] = (await watchOf(SIMPLE, flags)).containers;
    assert.equal(image, 'set.example/webhook-certs:v1');
    for (const arg of ['--cert-validity=10d', '--overlap=2h', '--key-algorithm=rsa-2048'])
      assert.ok(args.includes(arg), arg);
    const { stdout } = await convert(SIMPLE, ['--set=hooks.enabled=true']);
    assert.ok(objectsIn(stdout).some(helmHookOf));
  });

  test('--print-values gives one document for each runner, which the chart takes as it is', async () => {
    const { stdout } = await convert(sample('client-under-shared-ca'), ['--print-values', '--set=image.tag=mine']);
    assert.match(stdout, /^# In place of Certificate demo\/broker-tls, Certificate demo\/client-tls\n/);
    const runners = [];
    for (const values of objectsIn(stdout)) {
      const objects = await render(values, { namespace: 'elsewhere' });
      const [{ args, image }] = podOf(ofKind(objects, 'CronJob')[0]).spec.containers;
      assert.ok(args.includes('--namespace=demo') && image.endsWith(':mine'));
      runners.push([secretsIn(args), ofKind(objects, 'Deployment').length]);
    }
    assert.deepEqual(runners, [
      [['broker-tls', 'client-tls'], 0],
      [['hook-tls'], 1],
    ]);
  });

  test("a --set for one of a runner's Certificates changes that one, or else the runner", async () => {
    const flags = [
      'client-tls:certificate.validity=60d,ca.overlap=2h',
      'certificate.algorithm=ed25519,certificate.keyEncoding=null',
    ];
    const { stdout } = await convert(
      sample('client-under-shared-ca'),
      flags.map((each) => `--set=${each}`),
    );
    const [shared, alone] = argsIn(stdout);
    assert.partialDeepStrictEqual(itemsIn(shared), [
      { 'cert-validity': '60d', 'key-algorithm': 'ed25519', usage: ['client auth'] },
    ]);
    for (const arg of ['--cert-validity=90d', '--overlap=2h', '--key-algorithm=ed25519'])
      assert.ok(shared.includes(arg), arg);
    assert.ok(!alone.includes('--overlap=2h'));
  });

  test('Certificates that are put under one CA of the user, each by its name, get one runner', async () => {
    const flags = ['broker-tls', 'client-tls'].map((name) => `--set=${name}:issuer.type=ca,issuer.secretName=mine`);
    const runners = argsIn((await convert(sample('client-under-shared-ca'), flags)).stdout);
    assert.deepEqual(
      runners.map((args) => [secretsIn(args), args.includes('--issuer-secret=mine')]),
      [
        [['broker-tls', 'client-tls'], true],
        [['hook-tls'], false],
      ],
    );
  });

  test('input with nothing to convert passes through, and needs no Helm', async () => {
    const acme = toYaml(certificate({ issuerRef: { kind: 'ClusterIssuer', name: 'acme' } }));
    for (const input of ['', '# a comment', '{"kind": "Pod"}', 'a:   0755\r\n---\r\n', acme]) {
      const { stdout, stderr } = await convert(input, [], { env: { HELM_BIN: '/missing' } });
      assert.equal(stdout, input);
      assert.equal(stderr.includes('Certificate hooks/serving passes through'), input === acme);
    }
  });

  test('wrong input exits with 2, names the cause, and prints no manifest', async () => {
    const lines = SIMPLE.split('\n').length;
    const broken = await assertRefuses(
      new RegExp(`Line ${lines + 2} of the input is not valid YAML`),
      `${SIMPLE}---\nkey: hunter2\n\tbad: indentation\n`,
    );
    assert.doesNotMatch(broken, /hunter2/);
    await assertRefuses(/not valid YAML/, `${SIMPLE}---\na: [unclosed\nb: c\n`);
    await assertRefuses(/an array/, JSON.stringify([certificate()]));
    await assertRefuses(/needs a line "---"/, SIMPLE.replaceAll('---', '...'));
    await assertRefuses(/not text/, Buffer.from(SIMPLE, 'utf16le'));
    await assertRefuses(/over the limit of 64 MiB/, Buffer.alloc(64 * 2 ** 20 + 1, '#'));
    const bomb = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);
    await assertRefuses(/aliases .* expand/, ['a0: &a0 x', ...bomb].join('\n'));
  });

  test('so do wrong flags and values, and a missing Helm', async () => {
    await assertRefuses(/--namespace "A" is not valid/, SIMPLE, ['--namespace=A']);
    await assertRefuses(/--set "image" is not valid/, SIMPLE, ['--set=image']);
    await assertRefuses(/--values \/missing cannot be read/, SIMPLE, ['--values=/missing']);
    await assertRefuses(/my values\.yaml/, SIMPLE, ['--values', fileWith('a: [')]);
    await assertRefuses(/Certificate hooks\/serving: .*imge/, SIMPLE, ['--set=imge.tag=1']);
    await assertRefuses(/would be in the output twice/, sample('client-under-shared-ca'), ['--set=fullnameOverride=a']);
    await assertRefuses(/HELM_BIN is "\/missing"/, SIMPLE, [], { HELM_BIN: '/missing' });
    await assertRefuses(/Put helm on the PATH/, SIMPLE, [], { HELM_BIN: '', PATH: '/missing' });
  });

  test('both Helms show the cause of a refusal', async () => {
    for (const helm of HELMS) {
      const { code, stdout, stderr } = await underHelm(helm, {}, ['--namespace=other'], attempt);
      assert.deepEqual([code, stdout], [1, '']);
      assert.match(stderr, /Certificate serving: metadata.namespace would be other/);
    }
  });

  test('a copy of the plugin alone uses the program on the PATH, and has its version', async () => {
    const home = temporaryFolder();
    cpSync(join(ROOT, 'helm-plugin'), join(home, 'plugin'), { recursive: true });
    mkdirSync(join(home, 'bin'));
    symlinkSync(MAIN, join(home, 'bin', 'webhook-certs'));
    const env = { ...HELM_ENV, HELM_DATA_HOME: home, PATH: join(home, 'bin') + delimiter + process.env.PATH };
    await installPlugin(join(home, 'plugin'), env);
    const { stdout } = await run('helm4', ['template', 'demo', NEEDS_CERT_MANAGER, ...postRenderer('helm4')], { env });
    assert.ok(objectsIn(stdout).some(isOurs));
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    assert.match(
      (await run('helm4', ['plugin', 'list'], { env })).stdout,
      new RegExp(`webhook-certs\\s+${version}\\s`),
    );
  });
});
