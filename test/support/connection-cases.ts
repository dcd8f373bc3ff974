// Set-ups that kubectl and the program both try. Each prepares a Scene, and gives the environment and flags to use.
import { generateKeyPairSync } from 'node:crypto';
import { dump } from 'js-yaml';
import { kubeconfigText, writeFile } from './api-server.ts';
import { HOSTS, jwt } from './connection.ts';
import { makeCa, makeLeaf } from './pki.ts';
import { run } from './process.ts';

const NAMES = ['127.0.0.1', '::1', '10.96.0.1', ...HOSTS];
export const root = await makeCa();
const [stranger, intermediate] = await Promise.all([makeCa(), makeCa({ issuer: root })]);
export const serving = await makeLeaf(root, NAMES);
const [client, leaf, selfSigned, wildcard, partial, nameless, forClients] = await Promise.all([
  makeLeaf(root, ['client']),
  makeLeaf(intermediate, NAMES),
  makeLeaf(undefined, NAMES),
  makeLeaf(root, ['*.corp.test']),
  makeLeaf(root, ['a*.corp.test']),
  makeLeaf(root, [], { subject: '/CN=api.test', extensions: [] }),
  makeLeaf(root, [], { extensions: ['extendedKeyUsage=clientAuth', 'subjectAltName=IP:127.0.0.1'] }),
]);
const fullChain = { key: leaf.key, cert: leaf.cert + intermediate.cert + root.cert };
const DAMAGED = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';

const CONFIG = '.kube/config';
const TOKEN = { token: 'hunter2' };
const CERTIFICATE = { 'client-certificate-data': btoa(client.cert), 'client-key-data': btoa(client.key) };
const V1 = 'client.authentication.k8s.io/v1';
const trusting = (pem) => ({ 'certificate-authority-data': pem && btoa(pem) });
const NO_CA = trusting(undefined);

/** One server and one kubeconfig. `cluster`, `user` and `env` may be functions of the scene and the server's port. */
export function usual({
  served = serving,
  listen,
  at = 'https://127.0.0.1:PORT',
  files = {},
  save,
  flags,
  ...parts
} = {}) {
  return async (scene) => {
    const port = await scene.startServer(served, listen);
    const part = (value) => (typeof value === 'function' ? value(scene, port) : value);
    const cluster = { server: at.replace('PORT', port), ...trusting(root.cert), ...(await part(parts.cluster)) };
    const json = kubeconfigText(cluster, await part(parts.user ?? TOKEN));
    scene.write(CONFIG, save ? save(JSON.parse(json), scene) : json);
    for (const [path, content] of Object.entries(files)) scene.write(path, content);
    return { env: await part(parts.env), flags };
  };
}

/** The usual kubeconfig as YAML, after a change to its text. */
const yaml = (change, parts = {}) => usual({ ...parts, save: (config) => change(dump(config, { lineWidth: -1 })) });
const replacing = (old, text, parts?) => yaml((each) => each.replace(old, text), parts);
const inUser = (...lines) => replacing('token: hunter2', lines.join('\n      '));
const changed = (change) => usual({ save: (config) => JSON.stringify({ ...config, ...change(config) }) });

/** `first` goes before the usual kubeconfig in KUBECONFIG. */
const merged = (first, files = {}) =>
  usual({ files: { 'other/first': dump(first), ...files }, env: { KUBECONFIG: `:missing:other/first:${CONFIG}` } });

const credential = (status, apiVersion = V1) => JSON.stringify({ apiVersion, kind: 'ExecCredential', status });
export const plugin = (status = TOKEN, more = {}) => ({
  exec: { apiVersion: V1, command: 'echo', args: [credential(status)], interactiveMode: 'Never', ...more },
});

function oidc({ served = serving, host, path = '', wants = () => true, config } = {}) {
  return async (scene) => {
    const issuer = await scene.startProvider(served, (asked) => wants(asked) && { id_token: jwt(2 ** 33) }, host);
    const settings = {
      'idp-issuer-url': issuer + path,
      'idp-certificate-authority-data': btoa(root.cert),
      'client-id': 'my-cli.1',
      'client-secret': 'hunter2+/=',
      'id-token': jwt(1),
      'refresh-token': 'hunter2',
    };
    return { 'auth-provider': { name: 'oidc', config: { ...settings, ...config } } };
  };
}

const proxyAt = (pattern, options?) => async (scene) =>
  pattern.replace('PORT', await (pattern.startsWith('socks') ? scene.startSocksProxy() : scene.startProxy(options)));
const withProxyUrl = (proxy, { cluster, ...parts } = {}) =>
  usual({ ...parts, cluster: async (scene) => ({ 'proxy-url': await proxy(scene), ...cluster }) });
const PROXY = proxyAt('http://127.0.0.1:PORT');
const withProxyIn = (variable, proxy, { env, ...parts } = {}) =>
  usual({
    at: 'https://api.corp.test:PORT',
    ...parts,
    env: async (scene) => ({ [variable]: await proxy(scene), ...env }),
  });
const exempting = (rules) => withProxyIn('HTTPS_PROXY', PROXY, { env: { NO_PROXY: rules } });

function inPod({ served = serving, host = '127.0.0.1', listen, account, env, proxy, files = {} } = {}) {
  return async (scene) => {
    const port = await scene.startServer(served, listen);
    const mounted = { token: 'hunter2', 'ca.crt': root.cert, namespace: 'home', ...account };
    for (const [name, content] of Object.entries(mounted))
      if (content) scene.write(`root/run/secrets/kubernetes.io/serviceaccount/${name}`, content);
    for (const [path, content] of Object.entries(files)) scene.write(path, content.replace('PORT', port));
    const service = { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port };
    return { env: { ...service, HTTPS_PROXY: await proxy?.(scene), ...env } };
  };
}

const IMPERSONATION = {
  as: 'jö',
  'as-uid': '7',
  'as-groups': ['a', 'b, c'],
  'as-user-extra': { 'a.b/(c)': ['1', '2'] },
};

const NO_KEY_IDENTIFIER = ['authorityKeyIdentifier=none'];

/** As while a cluster's CA is replaced: the bundle has a namesake before the CA that signed. */
const namesakes = (extensions) => async (scene) => {
  const [old, next] = await Promise.all([1, 2].map(() => makeCa({ subject: '/CN=kubernetes' })));
  const served = await makeLeaf(next, [], { extensions: ['subjectAltName=IP:127.0.0.1', ...extensions] });
  return usual({ served, cluster: trusting(old.cert + next.cert) })(scene);
};

const issuedWith =
  ({ isPinned, ...options }) =>
  async (scene) => {
    const ca = await makeCa({ subject: '/CN=kubernetes' });
    const extensions = ['subjectAltName=IP:127.0.0.1', ...options.extensions];
    const served = await makeLeaf(ca, [], { ...options, extensions });
    return usual({ served, cluster: trusting(isPinned ? served.cert : ca.cert) })(scene);
  };

export const CONNECTS = {
  '--as beside as-groups': usual({ user: { ...TOKEN, ...IMPERSONATION }, flags: ['--as', 'al'] }),
  "a pinned certificate with its CA's name, and no key identifier": issuedWith({
    subject: '/CN=kubernetes',
    extensions: NO_KEY_IDENTIFIER,
    isPinned: true,
  }),
  'two CAs of one name': namesakes([]),
  "a certificate with its CA's name": issuedWith({ subject: '/CN=kubernetes', extensions: [] }),
  'the CA is an intermediate': usual({ served: fullChain, cluster: trusting(intermediate.cert) }),
  'the CA is an intermediate that is not sent': usual({ served: leaf, cluster: trusting(intermediate.cert) }),
  'the server sends an intermediate': usual({ served: fullChain }),
  'a pinned certificate': usual({ served: fullChain, cluster: trusting(leaf.cert) }),
  'a pinned self-signed certificate': usual({ served: selfSigned, cluster: trusting(selfSigned.cert) }),
  'a bundle with text, a damaged certificate and CRLF': usual({
    cluster: trusting(`Ours\n${stranger.cert}${DAMAGED}${root.cert}`.replaceAll('\n', '\r\n')),
  }),
  "a root in the system's store": usual({ cluster: NO_CA, files: { 'root/certs/company.crt': root.cert } }),
  'an intermediate in SSL_CERT_FILE': usual({
    served: leaf,
    cluster: NO_CA,
    files: { ca: intermediate.cert },
    env: { SSL_CERT_FILE: 'ca' },
  }),
  'a list in SSL_CERT_DIR': usual({
    cluster: NO_CA,
    files: { 'a/ca': stranger.cert, 'b/ca': root.cert },
    env: { SSL_CERT_DIR: 'a:b' },
  }),
  'a name in tls-server-name': usual({ served: wildcard, cluster: { 'tls-server-name': 'API.corp.test' } }),
  'an address in tls-server-name': usual({ at: 'https://api.test:PORT', cluster: { 'tls-server-name': '10.96.0.1' } }),
  'a server at an IPv6 address': usual({ listen: '::1', at: 'https://[::1]:PORT' }),
  'a server with a path and a query': usual({ at: 'HTTPS://api.test:PORT/k8s/clusters/c-1/?a=b' }),
  'a server with a login in its URL': usual({ at: 'https://jo:p%40ss@127.0.0.1:PORT' }),
  'a server at http://': usual({ served: null, at: 'http://127.0.0.1:PORT', user: { ...TOKEN, as: 'jo' } }),
  'a server without a scheme, and a plugin that would fail': usual({
    served: null,
    at: 'localhost:PORT',
    user: plugin(TOKEN, { command: 'false' }),
  }),

  'yes for true': replacing('server:', 'insecure-skip-tls-verify: yes\n      server:', { cluster: NO_CA }),
  'a merge key': yaml((text) => `base: &base {token: a, as: jo}\n${text.replace('token:', '<<: *base\n      token:')}`),
  'a merge key after the field': inUser('token: mine', '<<: [{token: first}, {token: second}]'),
  'a repeated key': inUser('token: first', 'token: second'),
  'a date and a time as text': inUser('token: 2024-01-01', 'as: 12:30'),
  'a list that is indented too little': inUser('token: a', 'as: jo', 'as-groups: [\n"a",\n"b"\n]'),
  'nulls, and fields that kubectl does not know': inUser('token: a', 'exec: ~', 'Token: b', 'token-file: /no/file'),
  'a byte order mark and CRLF': yaml((text) => `\ufeff${text.replaceAll('\n', '\r\n')}`),
  'UTF-16': yaml((text) => Buffer.from(`\ufeff${text}`, 'utf16le')),
  'a second document': yaml((text) => `# Mine.\n---\n${text}---\ncurrent-context: other\n`),
  'wrapped base64': replacing(/(?<=-data: ).*/, (data) => `|\n${data.replace(/.{1,64}/g, '        $&\n')}`),
  'no apiVersion and no kind': changed(() => ({ apiVersion: undefined, kind: undefined })),
  'a broken cluster that is not used': changed(({ clusters }) => ({ clusters: [{ name: 'unused' }, ...clusters] })),
  'the first file defines a user, whole': merged({ users: [{ name: 'test', user: { username: 'jo' } }] }),
  'the first file chooses the context': merged({
    'current-context': 'mine',
    contexts: [{ name: 'mine', context: { cluster: 'test', user: 'test', namespace: 'team' } }],
  }),
  'a path is relative to the file that has it': merged(
    { users: [{ name: 'test', user: { tokenFile: 'token', 'client-certificate': '../crt', 'client-key': './key' } }] },
    { 'other/token': ' from-file\r\n', crt: client.cert, 'other/key': client.key },
  ),
  '--kubeconfig wins over KUBECONFIG': usual({
    files: { broken: '[' },
    env: { KUBECONFIG: 'broken' },
    flags: ['--kubeconfig', CONFIG, '--context', 'test', '--namespace', 'team', '--as', 'jo', '--as-group', 'a'],
  }),

  'a client certificate, a token and impersonation': usual({ user: { ...CERTIFICATE, ...TOKEN, ...IMPERSONATION } }),
  'a client certificate with its intermediate': usual({
    user: { 'client-certificate-data': btoa(leaf.cert + intermediate.cert), 'client-key-data': btoa(leaf.key) },
  }),
  'a key without a certificate': usual({ user: { ...TOKEN, 'client-key': '/no/file' } }),
  'a token beside a token file that is gone': usual({ user: { ...TOKEN, tokenFile: 'gone' } }),
  'a password': usual({ user: { username: 'jö', password: 'hunter2:ü' } }),
  'a plugin that gives a token and a certificate': usual({
    user: plugin({ ...TOKEN, clientCertificateData: client.cert, clientKeyData: client.key }),
  }),
  'a plugin of v1beta1 that prints YAML': usual({
    user: plugin(TOKEN, {
      apiVersion: `${V1}beta1`,
      interactiveMode: undefined,
      args: [`apiVersion: ${V1}beta1\nkind: ExecCredential\nstatus: {token: a}`],
    }),
  }),
  'a plugin with a PATH of its own': usual({ user: plugin(TOKEN, { env: [{ name: 'PATH', value: '/nowhere' }] }) }),
  'a plugin beside a client certificate': usual({ user: { ...CERTIFICATE, ...plugin() } }),
  'an OIDC provider that wants the client in a header': usual({ user: oidc({ path: '/moved/' }) }),
  'an OIDC provider that wants it in the form': usual({ user: oidc({ wants: (asked) => asked.client_secret }) }),
  'an OIDC client without a secret, at http://': usual({
    user: oidc({ served: null, wants: (asked) => asked.client_id, config: { 'client-secret': undefined } }),
  }),
  "an OIDC provider behind a proxy, with its intermediate in the system's store": usual({
    user: oidc({ served: leaf, host: 'api.test', config: { 'idp-certificate-authority-data': undefined } }),
    files: { 'root/certs/company.crt': intermediate.cert },
    env: async (scene) => ({ HTTPS_PROXY: await proxyAt('socks5://127.0.0.1:PORT')(scene) }),
  }),

  'HTTPS_PROXY with a login': withProxyIn('HTTPS_PROXY', proxyAt('http://jo:hunter2%40@127.0.0.1:PORT')),
  'https_proxy without a scheme': withProxyIn('https_proxy', proxyAt('127.0.0.1:PORT')),
  'HTTPS_PROXY at socks5://': withProxyIn('HTTPS_PROXY', proxyAt('socks5://jo:hunter2@127.0.0.1:PORT')),
  'HTTPS_PROXY and a server on loopback': withProxyIn('HTTPS_PROXY', PROXY, { at: 'https://127.0.0.1:PORT' }),
  'HTTP_PROXY and a server at http://': withProxyIn('HTTP_PROXY', PROXY, { served: null, at: 'http://api.test:PORT' }),
  'HTTP_PROXY and a server at https://': withProxyIn('HTTP_PROXY', PROXY),
  'NO_PROXY with a domain': exempting('10.0.0.0/8, *.CORP.test'),
  'NO_PROXY with near misses': exempting('orp.test,.api.corp.test,api.corp.test:1,127.0.0.0/8,a corp.test'),
  'proxy-url, whatever the environment says': withProxyUrl(PROXY, {
    env: { NO_PROXY: '*', HTTPS_PROXY: '127.0.0.1:0' },
  }),
  'proxy-url and an IPv6 address': withProxyUrl(PROXY, { at: 'https://[::1]:PORT' }),
  'proxy-url at socks5://, and a client certificate': withProxyUrl(proxyAt('socks5://127.0.0.1:PORT'), {
    at: 'https://api.test:PORT',
    user: CERTIFICATE,
  }),
  "proxy-url at https://, under the cluster's CA": withProxyUrl(proxyAt('https://127.0.0.1:PORT', { serving })),
  'proxy-url and an intermediate as the CA': withProxyUrl(PROXY, {
    served: leaf,
    cluster: trusting(intermediate.cert),
  }),

  'in a pod': inPod(),
  'in a pod, with an intermediate as the CA': inPod({ served: fullChain, account: { 'ca.crt': intermediate.cert } }),
  'in a pod, on IPv6, with line breaks in its files': inPod({
    host: '::1',
    listen: '::1',
    account: { token: 'hunter2\n', namespace: 'home\n' },
  }),
  "in a pod, without ca.crt but with the system's store": inPod({
    account: { 'ca.crt': undefined },
    files: { 'root/certs/company.crt': root.cert },
  }),
  'in a pod, through HTTPS_PROXY': inPod({ host: 'api.test', proxy: PROXY }),
  'in a pod, with an empty kubeconfig and POD_NAMESPACE': inPod({
    env: { KUBECONFIG: '/dev/null', POD_NAMESPACE: 'team' },
  }),
  'in a pod, with a kubeconfig that names no namespace': inPod({
    files: { [CONFIG]: kubeconfigText({ server: 'https://api.test:PORT', ...trusting(root.cert) }, { token: 'a' }) },
  }),
};

const UNTRUSTED = /Cannot reach the API server .* Check the CA that is trusted for it/;
const MISNAMED = /does not match certificate's altnames/;
const strayKey = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });

const removed = (name) => usual({ user: { 'auth-provider': { name, config: { 'access-token': 'hunter2' } } } });

/** With what the program must say. */
export const FAILS = {
  'another CA': [usual({ cluster: trusting(stranger.cert) }), UNTRUSTED],
  'no CA': [usual({ cluster: NO_CA }), UNTRUSTED],
  "another CA, though the system's store has the right one": [
    usual({ cluster: trusting(stranger.cert), files: { 'root/certs/company.crt': root.cert } }),
    UNTRUSTED,
  ],
  "a CA that is no certificate, though the system's store has the right one": [
    usual({ cluster: trusting('text'), env: { SSL_CERT_FILE: writeFile(root.cert) } }),
    UNTRUSTED,
  ],
  'another pinned certificate of the same CA': [usual({ cluster: trusting(client.cert) }), UNTRUSTED],
  'another CA, with NODE_TLS_REJECT_UNAUTHORIZED=0': [
    usual({ cluster: trusting(stranger.cert), env: { NODE_TLS_REJECT_UNAUTHORIZED: '0' } }),
    UNTRUSTED,
  ],
  'another name in tls-server-name': [usual({ cluster: { 'tls-server-name': '10.0.0.9' } }), MISNAMED],
  'only a common name': [usual({ served: nameless, at: 'https://api.test:PORT' }), MISNAMED],
  'a wildcard inside a label': [usual({ served: partial, at: 'https://api.corp.test:PORT' }), MISNAMED],
  'a certificate for clients': [usual({ served: forClients }), /purpose\. Check the certificate that it serves\."/],
  'another name behind a proxy': [withProxyUrl(PROXY, { served: wildcard }), MISNAMED],
  'a proxy that refuses': [withProxyUrl(proxyAt('http://127.0.0.1:PORT', { refusal: 407 })), /proxy answers with 407/],
  'a proxy that nobody trusts': [withProxyUrl(proxyAt('https://127.0.0.1:PORT', { serving: selfSigned })), UNTRUSTED],
  'a proxy-url without a scheme': [withProxyUrl(proxyAt('localhost:PORT')), /needs a proxy-url such as/],
  'a CA and insecure-skip-tls-verify': [usual({ cluster: { 'insecure-skip-tls-verify': true } }), /keep one/],
  'a CA both inline and in a file': [usual({ cluster: { 'certificate-authority': writeFile(root.cert) } }), /keep one/],
  'a token and a password': [usual({ user: { ...TOKEN, username: 'jo', password: 'hunter2' } }), /keep one/],
  'a certificate without its key': [usual({ user: { ...CERTIFICATE, 'client-key-data': '' } }), /without its key/],
  'a certificate with another key': [
    usual({ user: { ...CERTIFICATE, 'client-key-data': btoa(strayKey) } }),
    /client certificate and its key/,
  ],
  'a key that is not base64': [usual({ user: { ...CERTIFICATE, 'client-key-data': client.key } }), /must be base64/],
  'a line break inside a token': [usual({ user: { token: 'hunter2\nmore' } }), /has a line break/],
  'a number as a token': [inUser('token: 0123'), /users\.0\.user\.token must be text/],
  'true in quotes': [usual({ cluster: { ...NO_CA, 'insecure-skip-tls-verify': 'true' } }), /must be true or false/],
  'a tab as indentation': [inUser('as: jo\n\ttoken: hunter2'), /line \d+ is not valid YAML/],
  'a name twice in one file': [changed(({ users }) => ({ users: [...users, ...users] })), /two of its users/],
  'another kind': [changed(() => ({ kind: 'Secret' })), /kind must be Config/],
  'a cluster that does not exist': [changed(() => ({ clusters: [] })), /names the cluster "test", which it lacks/],
  'a context that does not exist': [changed(() => ({ 'current-context': 'typo' })), /no usable context "typo"/],
  'the gcp provider': [removed('gcp'), /removed from kubectl: install gke-gcloud-auth-plugin/],
  'the azure provider': [removed('azure'), /removed from kubectl: install kubelogin/],
  'in a pod, with another CA': [inPod({ account: { 'ca.crt': stranger.cert } }), UNTRUSTED],
};

async function weakServer(scene) {
  const request = ['req', '-x509', '-newkey', 'rsa:1024', '-nodes', '-keyout', '-', '-subj', '/CN=weak'];
  const { stdout: pem } = await run('openssl', [...request, '-addext', 'subjectAltName=IP:127.0.0.1']);
  return usual({ served: { cert: pem, key: pem, ciphers: 'DEFAULT@SECLEVEL=1' }, cluster: trusting(pem) })(scene);
}

// The differences on purpose. docs/limits.md names the main ones, and links here.
export const ONLY_WE_CONNECT = {
  'a plugin of v1 without interactiveMode': [usual({ user: plugin(TOKEN, { interactiveMode: '' }) }), 'Bearer hunter2'],
  'a line break after a token': [usual({ user: { token: 'hunter2\n' } }), 'Bearer hunter2'],
  'a user without credentials, whom kubectl asks for a password': [usual({ user: {} }), undefined],
  'a root in NODE_EXTRA_CA_CERTS': [
    usual({ cluster: NO_CA, env: { NODE_EXTRA_CA_CERTS: writeFile(root.cert) } }),
    'Bearer hunter2',
  ],
  "a proxy at https:// that only the system's store vouches for": [
    withProxyUrl(proxyAt('https://127.0.0.1:PORT', { serving: selfSigned }), {
      env: { SSL_CERT_FILE: writeFile(selfSigned.cert) },
    }),
    'Bearer hunter2',
  ],
  'a proxy-url at socks5h://': [withProxyUrl(proxyAt('socks5h://127.0.0.1:PORT')), 'Bearer hunter2'],
};

export const ONLY_KUBECTL_CONNECTS = {
  'two CAs of one name, and no key identifier': [namesakes(NO_KEY_IDENTIFIER), UNTRUSTED],
  "a certificate with its CA's name, and no key identifier": [
    issuedWith({ subject: '/CN=kubernetes', extensions: NO_KEY_IDENTIFIER }),
    UNTRUSTED,
  ],
  'a key usage that rules TLS out': [
    issuedWith({ extensions: ['keyUsage=nonRepudiation'] }),
    /purpose\. Check the certificate that it serves\."/,
  ],
  'an RSA key of 1024 bits': [weakServer, /key too weak\. Check the certificate that it serves/],
  'a redirect, which would take the token elsewhere': [
    usual({ cluster: async (scene, port) => ({ server: await scene.startRedirect(serving, port) }) }),
    /got 307/,
  ],
};
