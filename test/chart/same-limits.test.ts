// The chart and the program each check names, durations and conflicts. One table holds the two together.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { tryRender } from '../support/charts.ts';
import { attempt, MAIN, temporaryFolder } from '../support/process.ts';

const letters = (count) => 'a'.repeat(count);
/** A name of that length, whose labels have at most 63 characters. */
const dotted = (length) => `${letters(62)}.`.repeat(4).slice(0, length - 1) + letters(Math.max(1, length - 252));
/** Each takes 200 of the certificate's 50,000 bytes for names. */
const longNames = (count) => Array.from({ length: count }, (_, index) => `${1000 + index}.${dotted(192)}`);

/** The value, its flag, what both take, and what both refuse. A list in a list is one case with several items. */
const LIMITS = [
  ['namespaceOverride', 'namespace', [letters(63), '1a'], [letters(64), 'a.b']],
  ['service.name', 'service', [letters(63)], [letters(64), 'A', 'a-']],
  ['service.additionalNames[]', 'additional-service', [letters(63)], ['a.b']],
  ['secret.name', 'secret', [dotted(250)], [dotted(251), 'a_b']],
  ['secret.caName', 'ca-secret', [dotted(253)], [dotted(254), 'pair']],
  [
    'secret.extraKeys.ca[]',
    'extra-ca-key',
    [[letters(253), '.a', 'ca.crt']],
    [letters(254), 'a/b', '..a', '.', 'tls.key'],
  ],
  ['secret.certManagerCertificate[]', 'replaced-certificate', [['a', dotted(253)]], ['A']],
  ['targets.crds[]', 'crd', [dotted(253)], [dotted(254)]],
  [
    'targets.urls[]',
    'url',
    [['https://Example.com:8443/a%20b', 'https://[2001:db8::1]', 'https://192.0.2.1']],
    ['http://example.com', `https://${letters(64)}.example.com`, 'https://[:::]'],
  ],
  ['clusterDomain', 'cluster-domain', [`${letters(63)}.local`], [`${letters(64)}.local`, 'Cluster.local', '192.0.2.1']],
  [
    'certificate.dnsNames[]',
    'dns-name',
    [[dotted(253), '*.example.com', 'Example.com.'], longNames(249)],
    [dotted(254), letters(64), 'a.*.example.com', 'a_b.example.com', '192.0.2.1', longNames(250)],
  ],
  [
    'certificate.ipAddresses[]',
    'ip-address',
    [['255.255.255.255', '::', '::1', '2001:DB8::', '::ffff:192.0.2.1', '1:2:3:4:5:6:7:8']],
    ['192.0.2.256', '192.0.2.01', '1:2:3', '1::2::3', 'fe80::1%eth0'],
  ],
  ['reload.restart.deployments[]', 'restart=deployment/', [dotted(253)], ['a/b']],
  ['certificate.validity', 'cert-validity', ['3s', '36500d', '1d2h3m4s'], ['2s', '36500d1s', '1y', '1.5h']],
  ['certificate.renewBefore', 'cert-renew-before', ['1s'], ['0s']],
  ['ca.validity', 'ca-validity', ['3s'], ['2s', '36501d']],
  ['ca.renewBefore', 'ca-renew-before', ['1s'], ['0s']],
  ['ca.overlap', 'overlap', ['0s'], ['36501d', '-1s']],
  ['ca.settle', 'settle', ['1d'], ['1d1s']],
  ['reload.grace', 'reload-grace', ['0s'], ['36501d']],
  ['hooks.targetWait', 'target-wait', ['24h'], ['86401s']],
  ['jobs.linger', 'linger', ['1d'], ['1d1s']],
];

const THEIR_CA = { type: 'ca', secretName: 'theirs' };

/** The values, the same as flags, and what each error must name. Both refuse all of these. */
const CONFLICTS = [
  [{ issuer: { type: 'ca', secretName: 'pair' } }, ['--issuer-secret=pair'], 'issuer.secretName', '--issuer-secret'],
  [
    { issuer: { type: 'provided', secretName: 'theirs' } },
    ['--provided', '--issuer-secret=theirs'],
    'issuer.secretName',
    '--issuer-secret',
  ],
  [
    { issuer: THEIR_CA, rotation: { ca: 'a' } },
    ['--issuer-secret=theirs', '--ca-rotation-token=a'],
    'rotation.ca',
    '--ca-rotation-token',
  ],
  [
    { issuer: { type: 'provided' }, rotation: { certificate: 'a' } },
    ['--provided', '--cert-rotation-token=a'],
    'rotation.certificate',
    '--cert-rotation-token',
  ],
  [
    { admissionPolicies: { fill: true }, secret: { caName: 'pair-policy-bundle' } },
    ['--bundle-secret=pair-policy-bundle', '--ca-secret=pair-policy-bundle'],
    'secret.caName',
    '--bundle-secret',
  ],
  [
    { secret: { extraKeys: { certificate: ['a'], privateKey: ['a'] } } },
    ['--extra-certificate-key=a', '--extra-private-key-key=a'],
    'secret.extraKeys',
    '--extra-',
  ],
  [
    { secret: { labels: { 'webhook-certs/origin': 'created' } } },
    ['--secret-label=webhook-certs/origin=created'],
    'secret.labels',
    '--secret-label',
  ],
  [{ remote: { targets: { crds: ['a'] } } }, ['--remote-crd=a'], 'remote.selector', '--remote-selector'],
  [
    { remote: { kubeconfigSecrets: ['a'], url: 'https://example.com', namespaceSelector: 'a' } },
    ['--remote-kubeconfig-secret=a', '--remote-namespace-selector=a'],
    'remote.namespaceSelector',
    '--remote-namespace-selector',
  ],
];

const BASE = { service: { name: 'a' }, secret: { name: 'pair' }, targets: { validatingWebhooks: ['theirs'] } };
const BASE_FLAGS = [
  '--namespace=hooks',
  '--service=a',
  '--secret=pair',
  '--validating-webhook=theirs',
  '--phase=release',
];
const NO_CLUSTER = { KUBECONFIG: '', HOME: temporaryFolder(), KUBERNETES_SERVICE_HOST: '' };

/** What the chart and the program each object to, if anything. */
async function objections(values, flags) {
  const nameOf = (flag) => flag.split('=')[0];
  const base = BASE_FLAGS.filter((flag) => !flags.map(nameOf).includes(nameOf(flag)));
  const { error } = await tryRender([BASE, values]);
  const { code, stderr } = await attempt(process.execPath, [MAIN, 'reconcile', ...base, ...flags], { env: NO_CLUSTER });
  assert.equal(code, 2, stderr);
  // A run that has accepted its flags goes on to look for its cluster.
  return { chart: error, program: stderr.includes('No kubeconfig found') ? undefined : stderr };
}

function objectionsTo(path, flag, given) {
  const texts = [given].flat();
  const keys = path.replace('[]', '').split('.');
  const values = keys.reduceRight((inner, key) => ({ [key]: inner }), path.endsWith('[]') ? texts : given);
  const start = flag.includes('=') ? `--${flag}` : `--${flag}=`;
  return objections(
    values,
    texts.map((text) => start + text),
  );
}

describe('the chart and the program take and refuse the same', { concurrency: 2 }, () => {
  for (const [path, flag, taken, refused] of LIMITS) {
    test(path, async () => {
      for (const given of taken)
        assert.deepEqual(await objectionsTo(path, flag, given), { chart: undefined, program: undefined });
      for (const given of refused) {
        const { chart, program } = await objectionsTo(path, flag, given);
        assert.match(chart ?? `The chart takes ${given}`, new RegExp(`webhook-certs: .*${path.split('.')[0]}`));
        assert.match(program ?? `The program takes ${given}`, /--[a-z]/);
      }
    });
  }

  for (const [values, flags, value, flag] of CONFLICTS) {
    test(flags.join(' '), async () => {
      const { chart, program } = await objections(values, flags);
      assert.ok(chart?.includes(value), `The chart: ${chart}`);
      assert.ok(program?.includes(flag), `The program: ${program}`);
    });
  }
});
