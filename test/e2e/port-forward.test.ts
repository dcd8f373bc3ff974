import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { test } from 'node:test';
import { inlineCluster, kubeconfigText, listenOnLoopback, writeFile } from '../support/api-server.ts';
import { IMAGE_NAME, JOBS_ONLY } from '../support/charts.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { openLaptop } from '../support/laptop.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { tryAdmission } from '../support/probe.ts';
import { attempt, run, until } from '../support/process.ts';
import { api, Release } from '../support/release.ts';

const NAMES_THE_RIGHT = /get.+ and .+create.+ on pods\/portforward in namespace/;

/** Servers that are unusual in how they listen, each on the port after the one before. */
const ODD_SERVERS = `
const read = (file) => require('node:fs').readFileSync('/tls/' + file);
const serve = (offset, host, more) =>
  require('node:https')
    .createServer({ cert: read('tls.crt'), key: read('tls.key'), ...more }, (_, response) => response.writeHead(401).end())
    .listen(Number(process.env.PORT) + offset, host);
serve(0, '0.0.0.0', { maxVersion: 'TLSv1.2', requestCert: true, ca: read('tls.crt') });
serve(1, process.env.POD_IP);
serve(2, '127.0.0.1');
serve(3, '0.0.0.0');`;
const ODD_SERVICES = ['client-certificate', 'address-only', 'localhost-only', 'plain'];

/** One pod in the node's network, with a Service for each of its servers. */
async function startOddPod({ objects, name, secretName }) {
  const port = randomInt(20_000, 29_000);
  await objects.patch('Namespace', name, { metadata: { labels: { 'pod-security.kubernetes.io/enforce': null } } });
  const env = [
    { name: 'PORT', value: String(port) },
    { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
  ];
  const container = {
    name: 'odd',
    image: IMAGE_NAME,
    command: ['node', '--eval', ODD_SERVERS],
    env,
    volumeMounts: [{ name: 'tls', mountPath: '/tls' }],
    readinessProbe: { tcpSocket: { port: port + 3 }, periodSeconds: 1 },
  };
  await objects.create('Pod', 'odd', {
    metadata: { labels: { app: 'odd' } },
    spec: {
      hostNetwork: true,
      terminationGracePeriodSeconds: 0,
      containers: [container],
      volumes: [{ name: 'tls', secret: { secretName } }],
    },
  });
  for (const [offset, service] of ODD_SERVICES.entries()) {
    const ports = [{ port: 443, targetPort: port + offset }];
    await objects.create('Service', service, { spec: { selector: { app: 'odd' }, ports } });
  }
}

async function untilReady({ objects }, service, count) {
  await until(`the endpoints of ${service}`, async () => {
    const [{ endpoints }] = await objects.list('EndpointSlice', `kubernetes.io/service-name=${service}`);
    return endpoints.filter(({ conditions }) => conditions.ready).length === count;
  });
}

/** A kubeconfig that may do all that the commands need, but forward no port. */
async function withoutPortForward({ objects, name }) {
  const rules = [
    { apiGroups: [''], resources: ['secrets', 'services', 'events', 'pods', 'configmaps'], verbs: ['*'] },
    {
      apiGroups: ['apps', 'batch', 'discovery.k8s.io', 'admissionregistration.k8s.io'],
      resources: ['*'],
      verbs: ['*'],
    },
  ];
  await objects.create('ClusterRole', `${name}-jo`, { rules });
  await objects.create('ClusterRoleBinding', `${name}-jo`, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: `${name}-jo` },
    subjects: [{ kind: 'User', name: `${name}-jo` }],
  });
  return ['--kubeconfig', writeFile(kubeconfigText(inlineCluster(api), { token: api.token, as: `${name}-jo` }))];
}

test('from a machine that cannot reach the pods', async (t) => {
  const release = await Release.withParent(t, 'helm4', {}, [JOBS_ONLY, { jobs: { linger: '0s' } }]);
  const { name, objects } = release;
  const [laptop, jo] = await Promise.all([openLaptop(t, api), withoutPortForward(release), release.install()]);
  t.after(() => Promise.all(['ClusterRole', 'ClusterRoleBinding'].map((kind) => objects.delete(kind, `${name}-jo`))));
  await startOddPod(release);
  t.after(() => objects.delete('Pod', 'odd'));
  await Promise.all([untilReady(release, name, 2), release.untilQuiet()]);
  const which = ['--namespace', name, '--service', name, '--secret', release.secretName];
  const cli = (args, runner?) => laptop.cli([...args, ...which], runner);
  const status = async (...flags) => JSON.parse((await cli(['status', '--output', 'json', ...flags], attempt)).stdout);
  const current = async () => (await release.certificate()).fingerprint256.replaceAll(':', '').toLowerCase();
  const addresses = (await release.pods()).map(({ status }) => status.podIP);

  await t.test('check, status and --wait-for-webhook see each pod, and wait for no address', async () => {
    await cli(['check']);
    await cli(['reconcile', '--wait-for-webhook']);
    assert.match((await cli(['rotate', '--ca', '--leaked', '--no-nudge', '--dry-run'])).stdout, /info +CaKept/);
    assert.deepEqual(
      (await status()).pods.map(({ fingerprint }) => fingerprint),
      Array(2).fill(await current()),
    );
    assert.equal(await laptop.stoppedPackets(), 0);
  });

  await t.test('port-forward takes the same login and proxy as any request', async (t) => {
    let tunnels = 0;
    const proxy = createServer().on('connect', (_, socket) => {
      tunnels++;
      const { hostname, port } = new URL(api.server);
      const onward = connect(port, hostname, () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
      socket
        .on('error', () => onward.destroy())
        .pipe(onward)
        .on('error', () => socket.destroy())
        .pipe(socket);
    });
    const url = `http://${laptop.gateway}:${await listenOnLoopback(proxy, laptop.gateway)}`;
    t.after(() => proxy.close());
    const credential = {
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: { token: api.token },
    };
    const exec = { apiVersion: credential.apiVersion, command: 'echo', args: [JSON.stringify(credential)] };
    // Only the proxy knows this name.
    const cluster = inlineCluster({ ...api, server: 'https://kubernetes.default.svc' });
    await cli(['check', '--kubeconfig', writeFile(kubeconfigText({ ...cluster, 'proxy-url': url }, { exec }))]);
    await cli(['check', '--kubeconfig', writeFile(kubeconfigText(cluster, { exec }))], (command, args) =>
      run(command, args, { env: { HTTPS_PROXY: url } }),
    );
    assert.ok(tunnels >= 6, `${tunnels} tunnels`);
  });

  await t.test('a server is seen only if both we and the API server can reach it', async () => {
    for (const service of ODD_SERVICES) await untilReady(release, service, 1);
    await laptop.setFirewall('reject with tcp reset');
    const { pods, findings } = await status(...ODD_SERVICES.flatMap((service) => ['--additional-service', service]));
    const [clientCertificate, addressOnly, localhostOnly, plain] = pods.filter((pod) => pod.name === 'odd');
    assert.deepEqual(
      [clientCertificate, addressOnly, localhostOnly, plain].map(({ fingerprint }) => fingerprint),
      [await current(), undefined, undefined, await current()],
    );
    assert.match(findings.find(({ reason }) => reason === 'PodUnseen').message, /not verified: .*odd/);
    assert.match(addressOnly.error, /by port-forward: nothing listens on localhost:\d+ in the pod/);
    assert.match(localhostOnly.error, /listens on localhost, but the API server is refused/);
  });

  await t.test(
    'without the right, check fails and names it, but still passes where the pods can be reached',
    async () => {
      const { code, output } = await cli(['check', ...jo], attempt);
      assert.equal(code, 1);
      assert.match(output, NAMES_THE_RIGHT);
      assert.doesNotMatch((await release.cli(['check', ...jo])).output, /portforward/);
    },
  );

  await t.test('behind a proxy that refuses port-forward, status says so instead of "Healthy."', async (t) => {
    const ca = await makeCa();
    const proxy = await startProxy(t, api, await makeLeaf(ca, [laptop.gateway]), laptop.gateway);
    proxy.decide = ({ path }) => (path.endsWith('/portforward') ? 400 : undefined);
    const cluster = inlineCluster({ server: `https://${laptop.gateway}:${proxy.port}`, ca: ca.cert });
    const { stdout } = await cli(['status', '--kubeconfig', writeFile(kubeconfigText(cluster, { token: api.token }))]);
    assert.match(stdout, /not all is verified\. .*cannot see what it serves .*portforward got 400.*\n$/);
    assert.match((await cli(['status'])).stdout, /\nHealthy\.\n$/);
  });

  await t.test('a targetPort that is closed, or speaks plain HTTP, fails status and helm test', async (t) => {
    const { ports } = (await objects.get('Service', name)).spec;
    const setPorts = (ports) => objects.patch('Service', name, { spec: { ports } });
    t.after(() => setPorts(ports).then(() => release.untilOutcome('admitted')));
    for (const [targetPort, reason, refusal] of [
      [9, 'PortClosed', /connection refused/],
      [8080, 'NotTls', /HTTP response|look like a TLS/],
    ]) {
      await setPorts(ports.map((each) => (each.port === 443 ? { ...each, targetPort } : each)));
      await until('a refusal', async () => refusal.test((await tryAdmission(api, release.probeNamespace)).message));
      assert.partialDeepStrictEqual(await status(), { healthy: false, verdict: 'error', findings: [{ reason }] });
    }
    assert.match((await release.helm(['test', name], attempt)).stderr, /answers without TLS/);
  });

  await t.test("a CronJob's pod that cannot get its image fails status at once", async (t) => {
    const [{ spec }] = await objects.list('CronJob');
    Object.assign(spec.jobTemplate.spec.template.spec.containers[0], {
      image: 'localhost/absent:1',
      imagePullPolicy: 'Never',
    });
    await objects.create('Job', 'stuck', { spec: spec.jobTemplate.spec });
    t.after(() => objects.delete('Job', 'stuck'));
    await until('the kubelet to give up', async () =>
      /Image/.test((await objects.list('Pod', 'job-name=stuck'))[0].status.containerStatuses[0].state.waiting.reason),
    );
    const { healthy, findings } = await status();
    assert.equal(healthy, false);
    assert.match(
      findings.find(({ reason }) => reason === 'RenewalFailing').message,
      /pod stuck-\w+ cannot start .*localhost\/absent:1/,
    );
  });

  await t.test('a Job does not try it', async () => {
    const { code, output } = await cli(['check', '--phase', 'routine', '--validating-webhook', name], attempt);
    assert.equal(code, 1);
    assert.match(output, /cannot see what it serves \(connect ECONNREFUSED [\d.:]+\)/);
  });

  await t.test('a leaked CA goes with no request refused, but never on the word of another host', async (t) => {
    const [old] = await release.trusted();
    // The hardest case: the same release in another cluster, with the same pod addresses.
    const twin = await makeLeaf(await makeCa(), [`${name}.${name}.svc`]);
    await release.withoutRefusals(t, () =>
      laptop
        .withOtherHost(addresses, twin, async () => {
          await cli(['check']);
          const blind = await cli(
            ['rotate', '--ca', '--leaked', '--no-nudge', '--reload-grace', '1s', '--yes', ...jo],
            attempt,
          );
          assert.equal(blind.code, 1, blind.output);
          assert.match(blind.output, /Leaked CA \w+ is still trusted: .* may be another host/);
          assert.match(blind.output, NAMES_THE_RIGHT);
          assert.ok((await release.trusted()).includes(old));
        })
        .then(async () => {
          await laptop.setFirewall('drop');
          await release.withHastyKubelet(() => cli(['rotate', '--ca', '--leaked']));
        }),
    );
    assert.deepEqual(
      (await release.trusted()).map((each) => each === old),
      [false],
    );
    assert.deepEqual(await release.served(), Array(2).fill((await release.certificate()).fingerprint256));
  });
});
