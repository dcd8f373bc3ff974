import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { startApiServer, writeFile } from '../support/api-server.ts';
import { pathOf, VALIDATING } from '../support/api.ts';
import { crdOf } from '../support/crd.ts';
import { ca, dns, leaf } from '../support/handmade.ts';
import { createNamespace, removeNamespace, startServers, storeServers, tlsOf } from '../support/many-servers.ts';
import { attempt, MAIN, randomName, run, until } from '../support/process.ts';
import { api } from '../support/release.ts';
import { printTable, printVerdict } from './report.ts';
import { columns, median, ROUNDS, severalAtOnce, spread } from './samples.ts';

const [PODS, SERVICES, ENTRIES, CRDS] = [20, 10, 200, 1000];
const PORTS = { good: 9443, silent: 9444, counter: 8080 };
const range = (count) => [...Array(count).keys()];

/** Its output goes to a file, since reading 100 MB here would compete for the same cores. */
async function timed(command, args, output = '/dev/null') {
  const time = ['/usr/bin/time', '--quiet', '--format', '%U %S %e %M', command, ...args];
  const { code, stderr } = await attempt('sh', ['-c', '"$@" >"$0"', output, ...time], {
    env: { NODE_EXTRA_CA_CERTS: undefined },
  });
  const [user, system, wall, peak] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { code, stderr, cpu: user + system, wall, peak: peak / 1024 };
}

/** Checks that there are `count` entries, all with this verdict and reason. */
async function timeAudit(args, count, verdict, reason?) {
  const file = writeFile('');
  const sample = await timed(process.execPath, [MAIN, 'audit', '--output', 'json', ...args], file);
  const { entries } = JSON.parse(readFileSync(file, 'utf8'));
  assert.deepEqual(
    entries.map((entry) => [entry.verdict, entry.findings[0]?.reason]),
    Array(count).fill([verdict, reason]),
  );
  return sample;
}

async function rounds(measure) {
  const samples = [];
  for (let round = 0; round < ROUNDS; round++) samples.push(await measure());
  return columns(samples);
}

const HEADER = ['Time, s', 'CPU, s', 'Peak memory, MiB'];
const cellsOf = ({ wall, cpu, peak }) => [spread(wall, 2), spread(cpu, 2), spread(peak, 0)];

/** Each pair of pods has a Service, whose port 443 works and whose port 444 hangs. */
async function startPods(objects, namespace, root) {
  const tls = tlsOf(leaf(root, { names: [dns(`*.${namespace}.svc`)], until: 400 }));
  await storeServers(objects, [
    { port: PORTS.good, tls },
    { port: PORTS.silent, behaviour: 'silent' },
    { port: PORTS.counter, behaviour: 'plain' },
  ]);
  for (const index of range(PODS))
    await startServers(objects, `pod-${index}`, { labels: { pair: `${index % SERVICES}` }, readyPort: PORTS.counter });
  const ports = [
    { name: 'good', port: 443, targetPort: PORTS.good },
    { name: 'silent', port: 444, targetPort: PORTS.silent },
  ];
  for (const index of range(SERVICES))
    await objects.create('Service', `pair-${index}`, { spec: { selector: { pair: `${index}` }, ports } });
  const countReady = async () =>
    (await objects.list('EndpointSlice'))
      .flatMap(({ endpoints }) => endpoints)
      .filter((each) => each?.conditions.ready);
  await until('the pods', async () => (await countReady()).length === PODS, { limit: 300_000, every: 500 });
}

async function benchManyEntries() {
  const [namespace, root] = [randomName('audit'), ca({ until: 900 })];
  const objects = await createNamespace(api, namespace);
  // With no rules, nothing calls them.
  const webhooks = (count, port) =>
    range(count).map((index) => ({
      name: `hook-${index}.example.com`,
      clientConfig: { service: { namespace, name: `pair-${index % SERVICES}`, port }, caBundle: btoa(root.pem) },
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    }));
  async function measure(count, port, ...expected) {
    await objects.patch(VALIDATING, namespace, { webhooks: webhooks(count, port) });
    return rounds(() => timeAudit(['--namespace', namespace], count, ...expected));
  }
  await objects.create(VALIDATING, namespace);
  try {
    await startPods(objects, namespace, root);
    const sound = await measure(ENTRIES, 443, 'ok');
    const counts = [];
    for (const index of range(PODS)) {
      const pod = pathOf('Pod', namespace, `pod-${index}:${PORTS.counter}`);
      counts.push((await api.must('GET', `${pod}/proxy/handshakes`))[`pair-${index % SERVICES}.${namespace}.svc`]);
    }
    const fewHanging = await measure(1, 444, 'error', 'NotAnswering');
    const allHanging = await measure(ENTRIES, 444, 'error', 'NotAnswering');
    printTable(
      'audit, by port-forward',
      ['Entries', 'Pods', ...HEADER],
      [
        [ENTRIES, PODS, ...cellsOf(sound)],
        [1, `${PODS / SERVICES} that hang`, ...cellsOf(fewHanging)],
        [ENTRIES, `${PODS} that hang`, ...cellsOf(allHanging)],
      ],
    );
    printVerdict('time', median(sound.wall), 5, ' s');
    printVerdict('handshakes with one pod for its name, in one run', Math.max(...counts) / ROUNDS, 1);
    printVerdict(
      'time with ten times as many pods that hang',
      median(allHanging.wall) / median(fewHanging.wall),
      1.5,
      'x',
    );
  } finally {
    await objects.delete(VALIDATING, namespace);
    await removeNamespace(api, namespace);
  }
}

/** 100 KB of many small fields, as in a real schema. One long text would be far cheaper to read. */
function largeSchema() {
  const field = {
    type: 'string',
    description: 'What this field means, in about as many words as is usual. '.repeat(3),
  };
  const properties = Object.fromEntries(range(450).map((index) => [`field${index}`, field]));
  return { openAPIV3Schema: { type: 'object', properties } };
}

/** On an API server of their own, since they would weigh on the cluster's for good. One in ten has a webhook. */
async function benchManyCrds() {
  const server = await startApiServer();
  try {
    const schema = largeSchema();
    const clientConfig = { service: { namespace: 'default', name: 'gone' }, caBundle: btoa(ca({ until: 900 }).pem) };
    await severalAtOnce(range(CRDS), (index) => {
      const { kind, metadata, spec } = crdOf(
        `item${index}s`,
        'example.com',
        index % 10 === 0 ? clientConfig : undefined,
      );
      // A version that is not served costs the API server no OpenAPI document, and is listed all the same.
      Object.assign(spec.versions[0], { served: false, schema });
      return server.api.within().create(kind, metadata.name, { spec });
    });
    const flags = ['--kubeconfig', server.api.kubeconfig];
    const kinds = 'validatingwebhookconfigurations,mutatingwebhookconfigurations,customresourcedefinitions,apiservices';
    // The API server is still busy with the new CRDs for a while, and kubectl may fail meanwhile.
    await until('kubectl to list them', () => run('kubectl', ['get', kinds, '--output', 'name', ...flags]), {
      limit: 600_000,
    });
    const [ours, theirs] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      theirs.push(await timed('kubectl', ['get', kinds, '--output', 'json', ...flags]));
      assert.equal(theirs.at(-1).code, 0, theirs.at(-1).stderr);
      ours.push(await timeAudit(flags, CRDS / 10, 'error', 'ServiceMissing'));
    }
    const [audit, kubectl] = [columns(ours), columns(theirs)];
    printTable(
      `${CRDS} CRDs of ${Math.round(JSON.stringify(schema).length / 1000)} KB`,
      ['Command', ...HEADER],
      [
        ['kubectl get --output json', ...cellsOf(kubectl)],
        ['audit', ...cellsOf(audit)],
      ],
    );
    printVerdict('time', median(audit.wall) / median(kubectl.wall), 1.5, 'x');
    printVerdict('peak memory', Math.max(...audit.peak), 200, ' MiB');
  } finally {
    await server.stop();
  }
}

export async function benchAudit() {
  await benchManyEntries();
  await benchManyCrds();
}
