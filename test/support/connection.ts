// Servers and proxies on loopback that note what they are told, and kubectl and the program as their clients.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { listenOnLoopback, writeFile } from './api-server.ts';
import { attempt, MAIN, temporaryFolder } from './process.ts';

export const HOSTS = ['api.test', 'api.corp.test'];
const hostsFile = writeFile(`127.0.0.1 localhost ${HOSTS.join(' ')}\n`);

/** It runs in a mount namespace of its own, where the folder `root` of the test stands in for parts of the machine. */
const MOUNT = `mount --bind "$0" /etc/hosts && mount --bind root/certs /etc/ssl/certs && mount --bind root/run /var/run && exec "$@"`;

const CLIENTS = {
  kubectl: ['kubectl', 'create', 'secret', 'generic', 'tls', '--validate=false'],
  ours: [process.execPath, '--disallow-code-generation-from-strings', MAIN, 'status', '--service=svc', '--secret=tls'],
};

function relay(socket, port) {
  const onward = net.connect(port, '127.0.0.1').on('error', () => socket.destroy());
  socket.on('error', () => onward.destroy());
  socket.pipe(onward).pipe(socket);
}

export class Scene {
  folder = temporaryFolder();
  #test;
  #heard = new Set();

  constructor(test) {
    this.#test = test;
    for (const path of ['root/certs', 'root/run']) fs.mkdirSync(join(this.folder, path), { recursive: true });
  }

  note(fact) {
    this.#heard.add(JSON.stringify(fact));
  }

  write(path, content) {
    const file = join(this.folder, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  }

  listen(server, host?) {
    this.#test.after(() => server.close());
    return listenOnLoopback(server, host);
  }

  /** Stands in for the API server, and answers 401. Without `serving`, it speaks plain HTTP. */
  startServer(serving, host?) {
    const answer = ({ url, socket, headersDistinct }, response) => {
      const [, prefix, namespace] = /^(.*?)\/apis?\/.*\/namespaces\/(.*?)\//.exec(url) ?? [];
      const headers = Object.entries(headersDistinct).filter(([name]) =>
        /^(impersonate-|authorization|host)/.test(name),
      );
      const tls = {
        name: String(socket.servername).toLowerCase(),
        cert: socket.getPeerX509Certificate?.()?.fingerprint,
      };
      if (namespace) this.note({ at: 'server', prefix, namespace, ...tls, ...Object.fromEntries(headers.sort()) });
      response.writeHead(401).end();
    };
    const options = { ...serving, requestCert: true, rejectUnauthorized: false };
    return this.listen(serving ? https.createServer(options, answer) : http.createServer(answer), host);
  }

  async startRedirect(serving, port) {
    const answer = ({ url }, response) =>
      response.writeHead(307, { Location: `https://127.0.0.1:${port}${url}` }).end();
    return `https://127.0.0.1:${await this.listen(https.createServer(serving, answer))}`;
  }

  /** Whatever host it is asked for, it leads to that port on loopback. */
  startProxy({ serving, refusal } = {}) {
    const note = ({ headers }) => this.note({ at: 'proxy', to: headers.host, login: headers['proxy-authorization'] });
    const proxy = (serving ? https.createServer(serving) : http.createServer())
      .on('connect', (request, socket) => {
        note(request);
        if (refusal) return socket.on('error', () => undefined).end(`HTTP/1.1 ${refusal} No\r\n\r\n`);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        relay(socket, Number(request.url.split(':').at(-1)));
      })
      .on('request', (request, response) => {
        note(request);
        const { port, pathname: path } = new URL(request.url);
        const options = {
          host: '127.0.0.1',
          port,
          path,
          method: request.method,
          headers: request.headers,
          agent: false,
        };
        request.pipe(http.request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode))));
      });
    return this.listen(proxy);
  }

  startSocksProxy() {
    const [PASSWORD, NO_LOGIN] = [2, 0];
    const proxy = net.createServer(async (socket) => {
      socket.on('error', () => socket.destroy());
      const ask = async (...bytes) => {
        socket.write(Buffer.of(...bytes));
        return (await once(socket, 'data'))[0];
      };
      const hasPassword = (await ask()).subarray(2).includes(PASSWORD);
      const login = hasPassword ? await ask(5, PASSWORD) : undefined;
      const request = await (hasPassword ? ask(1, 0) : ask(5, NO_LOGIN));
      this.note({ at: 'proxy', to: request.toString('hex'), login: login?.toString() });
      socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      relay(socket, request.readUInt16BE(request.length - 2));
    });
    return this.listen(proxy);
  }

  /** An OIDC provider. `redeem` gets each request for tokens, and gives the answer or nothing. */
  async startProvider(serving, redeem, host = '127.0.0.1') {
    const answer = async (request, response) => {
      const send = (status, body) =>
        response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
      if (request.url.startsWith('/moved')) return response.writeHead(302, { Location: request.url.slice(6) }).end();
      if (request.method === 'GET') return send(200, { issuer, token_endpoint: `${issuer}/token` });
      const form = Object.fromEntries([...new URLSearchParams(await text(request))].sort());
      const asked = { ...form, authorization: request.headers.authorization };
      this.note({ at: 'provider', ...asked });
      const tokens = redeem(asked);
      send(tokens ? 200 : 400, tokens ? { access_token: 'a', ...tokens } : { error: 'invalid_client' });
    };
    const port = await this.listen(serving ? https.createServer(serving, answer) : http.createServer(answer));
    const issuer = `${serving ? 'https' : 'http'}://${host}:${port}`;
    return issuer;
  }

  /** Runs "kubectl" or "ours" with no environment but `env`. `heard` is what the servers and proxies were told. */
  async connect(client, { env, flags = [] } = {}) {
    const variables = {
      PATH: process.env.PATH,
      HOME: this.folder,
      NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
      // Where kubectl goes when it finds no server. It cannot be dialled.
      KUBERNETES_MASTER: 'none://127.0.0.1:0',
      ...env,
    };
    const assignments = Object.entries(variables).flatMap(([name, value]) => (value ? [`${name}=${value}`] : []));
    const command = ['env', '-i', ...assignments, ...CLIENTS[client], ...flags];
    const isolated = ['--map-root-user', '--mount', 'sh', '-c', MOUNT, hostsFile, ...command];
    this.#heard.clear();
    const { code, output } = await attempt('unshare', isolated, { cwd: this.folder });
    const heard = [...this.#heard].sort().map((fact) => JSON.parse(fact));
    return { code, output: output.replaceAll('\\"', '"'), heard, arrival: heard.find(({ at }) => at === 'server') };
  }
}

export const jwt = (exp) =>
  ['{}', JSON.stringify({ exp }), 'hunter2'].map((part) => Buffer.from(part).toString('base64url')).join('.');
