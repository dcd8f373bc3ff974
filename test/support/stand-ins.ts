// For an API server with no nodes: a server on loopback behind a Service, and objects that no controller acts on.
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { listenOnLoopback } from './api-server.ts';

async function answer(request) {
  if (request.method === 'GET') return { kind: 'APIResourceList', apiVersion: 'v1', resources: [] };
  const { apiVersion, kind, request: review } = await json(request);
  const convertedObjects = review.objects?.map((object) => ({ ...object, apiVersion: review.desiredAPIVersion }));
  const outcome = convertedObjects
    ? { result: { status: 'Success' }, convertedObjects }
    : { allowed: true, warnings: ['admitted by the test'] };
  return { apiVersion, kind, response: { uid: review.uid, ...outcome } };
}

/** It answers every kind of call, with its `status`, for as long as the process lives. It never answers with none. */
export async function startServer(options) {
  const state = { status: 200, connections: 0 };
  const server = createServer(options, async (request, response) => {
    const body = JSON.stringify(await answer(request));
    if (state.status)
      response.writeHead(state.status, { 'Content-Type': 'application/json', Connection: 'close' }).end(body);
  });
  server.on('connection', (socket) => (state.connections++, socket.unref())).unref();
  const port = await listenOnLoopback(server);
  return Object.assign(state, { server, port, url: `https://127.0.0.1:${port}/` });
}

/** Without `pod`, its one endpoint names none. */
export async function addService(objects, name, { port }, pod?) {
  await objects.create('Service', name, { spec: { ports: [{ port: 443 }] } });
  await objects.create('EndpointSlice', name, {
    metadata: { labels: { 'kubernetes.io/service-name': name } },
    // The only type in which a loopback address is accepted.
    addressType: 'FQDN',
    ports: [{ name: '', port }],
    endpoints: [{ addresses: ['127.0.0.1'], targetRef: pod && { kind: 'Pod', name: pod } }],
  });
}

export async function addPod(objects, name, secretName) {
  await objects.create('ServiceAccount', name);
  const container = { name: 'server', image: 'server', volumeMounts: [{ name: 'tls', mountPath: '/tls' }] };
  await objects.create('Pod', name, {
    spec: { serviceAccountName: name, containers: [container], volumes: [{ name: 'tls', secret: { secretName } }] },
  });
}

/** The CronJob of a release. */
export function addRunner(api, namespace, release, flags) {
  const containers = [{ name: 'webhook-certs', image: 'webhook-certs', args: ['reconcile', ...flags] }];
  return api.within(namespace).create('CronJob', 'renew', {
    metadata: { annotations: { 'meta.helm.sh/release-name': release } },
    spec: { schedule: '@daily', jobTemplate: { spec: { template: { spec: { restartPolicy: 'Never', containers } } } } },
  });
}
