// A real API server with its etcd, on loopback. It has no controllers and no pods, and needs no root.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { connect } from './api.ts';
import { makeCa, makeLeaf } from './pki.ts';
import { randomName, start, temporaryFolder, until } from './process.ts';

export async function listenOnLoopback(server, host = '127.0.0.1') {
  await once(server.listen(0, host), 'listening');
  return server.address().port;
}

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map((server) => listenOnLoopback(server)));
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

export function kubeconfigText(cluster, user) {
  const contexts = [{ name: 'test', context: { cluster: 'test', user: 'test' } }];
  const parts = { clusters: [{ name: 'test', cluster }], users: [{ name: 'test', user }], contexts };
  return JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': 'test', ...parts });
}

export const inlineCluster = ({ server, ca }) => ({ server, 'certificate-authority-data': btoa(ca) });

export const API_SERVER = process.env.API_SERVER ?? 'kube-apiserver';

const folder = temporaryFolder();

export function writeFile(content) {
  const file = join(folder, randomName('file'));
  writeFileSync(file, content);
  return file;
}

async function end(process) {
  process.child.kill('SIGKILL');
  await process.done;
}

/** `host` is for a server that pods must reach, inside the throwaway cluster's network. */
export async function startApiServer({ host = '127.0.0.1', flags = {}, program = API_SERVER } = {}) {
  const [port, clientPort, peerPort] = await freePorts(3);
  const ca = await makeCa();
  const serving = await makeLeaf(ca, [host, '::1', 'api.test']);
  const token = randomUUID();
  const accountKey = writeFile(
    generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }),
  );
  const etcdUrl = `http://127.0.0.1:${clientPort}`;
  const etcdFlags = {
    'data-dir': temporaryFolder(),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
  };
  const serverFlags = {
    'etcd-servers': etcdUrl,
    'bind-address': host,
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'tls-cert-file': writeFile(serving.cert),
    'tls-private-key-file': writeFile(serving.key),
    'token-auth-file': writeFile(`${token},admin,admin,system:masters\n`),
    'authorization-mode': 'RBAC',
    // A run dials a Service's address. One of the usual range could belong to a real cluster that this machine reaches.
    'service-cluster-ip-range': '127.96.0.0/16',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': accountKey,
    'service-account-signing-key-file': accountKey,
    // Calls to a Service then go to its endpoints, of which there are none, and never to an address off this machine.
    'enable-aggregator-routing': true,
    ...flags,
  };
  const toArguments = (flags) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const kubeconfig = writeFile(
    kubeconfigText({ server: `https://${host}:${port}`, 'certificate-authority': writeFile(ca.cert) }, { token }),
  );
  const api = connect(kubeconfig);
  const etcd = start('etcd', toArguments(etcdFlags), { env: { ETCD_UNSUPPORTED_ARCH: process.arch } });
  let server;

  async function up() {
    server = start(program, toArguments(serverFlags));
    const ready = until(
      'the API server',
      async () => server.code !== undefined || (await api.send('GET', '/readyz')).status === 200,
    );
    await Promise.race([ready, server.done, etcd.done]);
    if (server.code !== undefined || etcd.code !== undefined)
      throw new Error(`It did not start:\n${etcd.output}${server.output}`);
  }

  await up();
  return { api, serving, up, down: () => end(server), stop: () => Promise.all([end(server), end(etcd)]) };
}
