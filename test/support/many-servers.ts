// Pods that run test/fixtures/many-servers.cjs, so that many set-ups cost few processes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathOf } from './api.ts';
import { IMAGE_NAME } from './charts.ts';
import { ROOT, until } from './process.ts';

/** The key pair of a handmade certificate, with the rest of its chain. */
export const tlsOf = ({ pem, key }, ...issuers) => ({
  cert: pem + issuers.map((issuer) => issuer.pem).join(''),
  key: key.export({ type: 'pkcs8', format: 'pem' }),
});

export function storeServers(objects, servers, name = 'servers') {
  const program = readFileSync(join(ROOT, 'test/fixtures/many-servers.cjs'), 'utf8');
  return objects.create('ConfigMap', name, {
    data: { 'main.cjs': program, 'servers.json': JSON.stringify(servers) },
  });
}

/** It is ready once `readyPort` is open. It ignores SIGTERM, as the first process of a container does. */
export function startServers(objects, name, { labels, readyPort, ports, hostNetwork = false }) {
  const container = {
    name: 'servers',
    image: IMAGE_NAME,
    command: ['node', '/servers/main.cjs'],
    env: [
      { name: 'POD', value: name },
      { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    ],
    ports,
    volumeMounts: [{ name: 'servers', mountPath: '/servers' }],
    readinessProbe: { tcpSocket: { port: readyPort }, periodSeconds: 1, timeoutSeconds: 30 },
  };
  return objects.create('Pod', name, {
    metadata: { labels },
    spec: {
      hostNetwork,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 600,
      containers: [container],
      volumes: [{ name: 'servers', configMap: { name: 'servers' } }],
    },
  });
}

export async function createNamespace(api, name, labels = {}) {
  const objects = api.within(name);
  await objects.create('Namespace', name, { metadata: { labels } });
  await until('the default account', () => objects.get('ServiceAccount', 'default'));
  return objects;
}

/** The namespace controller would give the pods their whole grace period. */
export async function removeNamespace(api, name) {
  await api.must('DELETE', `${pathOf('Pod', name)}?gracePeriodSeconds=0`);
  await api.within().delete('Namespace', name);
}
