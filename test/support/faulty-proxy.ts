import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { inlineCluster, kubeconfigText, listenOnLoopback, writeFile } from './api-server.ts';

/**
 * Stands between the program and an API server. For each request `decide` may give a status to answer with, "drop"
 * (before forwarding), "hang", "lose" (the reply, after forwarding), or a function to run before the reply is lost.
 */
export async function startProxy(test, api, serving = JSON.parse(process.env.SHARED_SERVING_PAIR), host = '127.0.0.1') {
  const proxy = { requests: [], connections: 0, decide: () => undefined };
  const agent = new https.Agent({ ca: api.ca, keepAlive: true });
  const server = https.createServer(serving, async (request, response) => {
    const { method, url, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    const seen = {
      method,
      path: url.split('?')[0],
      isWrite: method !== 'GET' && !url.includes('/events'),
      isWatch: url.includes('watch=true'),
    };
    proxy.requests.push(seen);
    const fault = body ? await proxy.decide(seen) : 'drop';
    if (fault === 'drop') return void request.socket.destroy();
    if (fault === 'hang') return;
    if (fault === 410)
      return void response.end('{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}\n');
    if (typeof fault === 'number') return void response.writeHead(fault).end('{"message":"injected"}');
    const onward = https.request(
      api.server + url,
      { method, headers: { ...headers, host: new URL(api.server).host }, agent },
      async (answer) => {
        if (!fault) {
          response.writeHead(answer.statusCode, answer.headers).flushHeaders();
          return void answer.on('error', () => response.destroy()).pipe(response);
        }
        answer.resume();
        if (typeof fault === 'function') await fault();
        request.socket.destroy();
      },
    );
    response.on('close', () => response.writableFinished || onward.destroy());
    onward.on('error', () => response.destroy()).end(body);
  });
  /** Opens the tunnel, and leaves what passes through it to `relay`. */
  function openTunnel({ url, headers }, client, relay) {
    const { hostname: host, port } = new URL(api.server);
    const onward = connect({ host, port, ca: api.ca }).on('error', () => client.destroy());
    const lines = Object.entries(headers).map((header) => header.join(': '));
    onward.write([`GET ${url} HTTP/1.1`, ...lines, '', ''].join('\r\n'));
    onward.once('data', (opening) => {
      client.write(opening);
      relay(client, onward);
    });
    client
      .on('error', () => client.destroy())
      .on('end', () => client.destroy())
      .on('close', () => onward.destroy());
  }
  server.on('secureConnection', () => proxy.connections++);
  const port = await listenOnLoopback(server, host);
  test?.after(() => proxy.close());
  const address = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  return Object.assign(proxy, {
    port,
    kubeconfig: writeFile(kubeconfigText(inlineCluster({ server: address, ca: api.ca }), { token: api.token })),
    relayTunnels: (relay) => server.on('upgrade', (request, client) => openTunnel(request, client, relay)),
    cutConnections: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  });
}
