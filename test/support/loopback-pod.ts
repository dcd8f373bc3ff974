// A sound route on an API server that has no pods: a Service whose one endpoint is a server of the test's own.
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { listenOnLoopback } from './api-server.ts';
import { decode } from './api.ts';

async function admit(request, response) {
  const { apiVersion, kind, request: review } = await json(request);
  const body = { apiVersion, kind, response: { uid: review.uid, allowed: true, warnings: ['admitted by the test'] } };
  response.writeHead(200, { 'Content-Type': 'application/json', Connection: 'close' }).end(JSON.stringify(body));
}

/**
 * It lives as long as the process, and serves what the Secret holds at each handshake. After `freeze` it keeps what the
 * Secret holds then, as a server does that never reloads. With a `name`, its endpoint says that it is that pod.
 */
export async function startLoopbackPod({ objects }, service = 'svc', secret = 'tls', name?) {
  async function readContext() {
    const { data } = await objects.get('Secret', secret);
    return createSecureContext({ cert: decode(data['tls.crt']), key: decode(data['tls.key']) });
  }
  let frozen;
  let handshakes = 0;
  function SNICallback(_, done) {
    handshakes += 1;
    (frozen ?? readContext()).then((context) => done(null, context), done);
  }
  const port = await listenOnLoopback(createServer({ SNICallback }, admit).unref());
  await objects.create('Service', service, { spec: { ports: [{ port: 443 }] } });
  await objects.create('EndpointSlice', `${service}-pod`, {
    metadata: { labels: { 'kubernetes.io/service-name': service } },
    // The only type in which a loopback address is accepted. The tests' API servers call endpoints themselves.
    addressType: 'FQDN',
    ports: [{ name: '', port }],
    endpoints: [{ addresses: ['127.0.0.1'], targetRef: name && { kind: 'Pod', name } }],
  });
  return { freeze: () => (frozen = readContext()), handshakes: () => handshakes };
}
