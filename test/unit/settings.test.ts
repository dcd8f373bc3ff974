import assert from 'node:assert/strict';
import { test } from 'node:test';
import { InputError } from '../../src/lib/errors.ts';
import { oneLine } from '../../src/lib/terminal-safe.ts';
import { withoutKeys } from '../../src/lib/without-keys.ts';
import { makeCa } from '../support/pki.ts';
import { attempt, MAIN, run, temporaryFolder } from '../support/process.ts';
import { settingsWith } from '../support/settings.ts';

const WRONG = [
  [{ service: undefined }, /--service is missing/],
  [{ service: 'a.b' }, /--service "a.b" is not valid: give at most 63/],
  [{ service: ['a', 'b'] }, /--service is given 2 different values/],
  [{ secret: '../other' }, /--secret "..\/other" is not valid/],
  [{ secret: 'a'.repeat(251) }, /leaves no room for "-ca"/],
  [{ 'cert-validity': '1y' }, /--cert-validity "1y" is not valid: give a duration from 3s/],
  [{ 'cert-validity': '365' }, /--cert-validity "365"/],
  [{ 'ca-validity': '0s' }, /--ca-validity "0s"/],
  [{ 'dns-name': 'a.example.com, CN=evil' }, /--dns-name .* give an ASCII DNS name/],
  [{ 'dns-name': '192.0.2.1' }, /addresses go to --ip-address/],
  [{ 'ip-address': '192.0.2.256' }, /--ip-address "192.0.2.256"/],
  [{ url: 'http://example.com' }, /--url "http:\/\/example.com"/],
  [{ restart: 'pod/web' }, /give deployment\/NAME/],
  [{ 'extra-ca-key': 'tls.crt' }, /"tls.crt" would hold two things/],
  [{ provided: true, 'issuer-secret': 'ca' }, /exclude each other/],
  [{ 'own-ca': true, 'issuer-secret': 'ca' }, /--own-ca and --issuer-secret exclude each other/],
  [{ 'ca-validity': '3000000d' }, /give a duration from 3s to 36500d/],
  [{ url: 'x'.repeat(100_000) }, /^--url "x{300}…" is not valid/],
  [{ 'issuer-secret': 'tls-ca' }, /must all differ/],
  [{ 'issuer-secret': 'ca', 'ca-rotation-token': 'x' }, /cannot replace a CA of yours/],
  [{ 'remote-crd': 'a.example.com' }, /Remote targets need a cluster/],
];

test("a Service's name may start with a digit", () => {
  const { service, additionalServices } = settingsWith({ service: '1password-injector', 'additional-service': '2nd' });
  assert.deepEqual([service, additionalServices], ['1password-injector', ['2nd']]);
});

for (const [flags, expected] of WRONG) {
  test(`refused: ${expected}`, () =>
    assert.throws(
      () => settingsWith(flags),
      (error) => error instanceof InputError && expected.test(error.message),
    ));
}

test('names get one spelling, and durations may have several units', () => {
  const settings = settingsWith({
    url: ['https://Hook.Example.com:8443/a', 'https://[2001:DB8:0::1]/'],
    overlap: '1d12h',
  });
  assert.deepEqual([settings.urlHosts, settings.overlap], [['hook.example.com', '2001:db8::1'], 36 * 3_600_000]);
});

test('wrong use exits with 2 before any cluster is looked for', async () => {
  const env = { KUBECONFIG: '', HOME: temporaryFolder(), KUBERNETES_SERVICE_HOST: '' };
  const release = ['--service', 'svc', '--secret', 'tls'];
  const cases = [
    [[], /Name a command first/],
    [['reconcile', ...release, '--validating-webhok', 'x'], /Unknown argument: validating-webhok/],
    [['reconcile', ...release, '--overlap'], /Not enough arguments following: overlap/],
    [['reconcile', ...release, '--dry-run=yes'], /--dry-run "yes" is not valid/],
    [['reconcile', ...release, '--no-dns-name'], /--no-dns-name is not valid: that flag takes a value/],
    [['status', '--log-level', 'warning'], /log-level.*"warning".*"error", "warn", "info", "debug"/],
    [['cleanup', 'my-release'], /Unknown argument: my-release. See webhook-certs cleanup --help/],
    [['status', ...release], /No kubeconfig found/],
    [['serve', '--cert-dir', env.HOME], /tls\.crt.*Mount the serving Secret/],
  ];
  for (const [args, expected] of cases) {
    const { code, stderr } = await attempt(process.execPath, [MAIN, '--log-format=json', ...args], { env });
    assert.equal(code, 2);
    assert.match(JSON.parse(stderr).message, expected);
  }
});

test('a stack trace has a line for each frame, with the names of the source', async () => {
  const flags = ['--kubeconfig', '/no/such/file', '--log-level', 'debug', '--log-format', 'text'];
  const { stderr } = await attempt(process.execPath, [MAIN, 'status', ...flags]);
  assert.match(stderr, /^debug +at openCluster \(.*\)$/m);
});

test('a duration that an error suggests is accepted', () => {
  for (const flag of ['timeout', 'settle', 'target-wait', 'overlap', 'cert-validity']) {
    assert.throws(
      () => settingsWith({ [flag]: 'soon' }),
      ({ message }) => {
        for (const example of /such as (\w+) or (\w+)/.exec(message).slice(1)) settingsWith({ [flag]: example });
        return true;
      },
    );
  }
});

test('logs are text on a terminal', async () => {
  const { stdout } = await run('script', [
    '--quiet',
    '--command',
    `'${process.execPath}' '${MAIN}' reconcile --overlap soon; true`,
    '/dev/null',
  ]);
  assert.match(stdout, /^error --overlap "soon" is not valid/);
});

test('no key and no control character gets into the output', async () => {
  const { key } = await makeCa();
  assert.equal(
    withoutKeys(`a ${key}b "${btoa(key)}" c ${key.slice(0, 90)}`),
    'a [private key]\nb "[PEM]" c [private key]',
  );
  assert.equal(withoutKeys('via http://me:hunter2@proxy:3128/'), 'via http://[user]@proxy:3128/');
  assert.equal(oneLine('CN=a\nerror \u001b[2J'), 'CN=a\\x0aerror \\x1b[2J');
});
