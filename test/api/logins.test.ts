// kubectl's logins. Where a case can be put to kubectl too, it is the judge of what is right.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createServer } from 'node:https';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { dump, load } from 'js-yaml';
import { inlineCluster, kubeconfigText, listenOnLoopback, writeFile } from '../support/api-server.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, MAIN, run, temporaryFolder } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const V1 = 'client.authentication.k8s.io/v1';
const { token } = sharedApi;
const ca = await makeCa();
const serving = await makeLeaf(ca, ['127.0.0.1']);
const subject = await Subject.create();
await subject.reconcile();
await startLoopbackPod(subject);

const STATUS = ['status', '--namespace', subject.name, '--service', 'svc', '--secret', 'tls', '--log-level', 'debug'];

async function ours(kubeconfig, { code = 0, flags = [] } = {}) {
  const env = { KUBECONFIG: kubeconfig };
  const result = await attempt(process.execPath, [MAIN, ...STATUS, ...subject.targetFlags, ...flags], { env });
  assert.equal(result.code, code, result.output);
  assert.doesNotMatch(result.output, new RegExp(`${token}|hunter2|PRIVATE KEY`));
  return result.output.replaceAll('\\"', '"');
}

const kubectl = (kubeconfig) => attempt('kubectl', ['get', '--raw', '/api'], { env: { KUBECONFIG: kubeconfig } });
const kubeconfigOf = (user, cluster = inlineCluster(sharedApi)) => writeFile(kubeconfigText(cluster, user));

/** A plugin beside its kubeconfig. Its nth run prints the nth status, or the last, after the shell commands `first`. */
function plugin(statuses, { first = '', exec = {}, cluster = inlineCluster(sharedApi), user = {} } = {}) {
  const folder = temporaryFolder();
  const answers = statuses.map((status) => JSON.stringify({ apiVersion: V1, kind: 'ExecCredential', status }));
  fs.writeFileSync(join(folder, 'answers'), `${answers.join('\n')}\n`);
  fs.writeFileSync(join(folder, 'runs'), '');
  const script = `#!/bin/sh
    cd "${folder}"
    printf '%s\\n' "$KUBERNETES_EXEC_INFO" | head -n 1 >>runs
    ${first}
    head -n "$(wc -l <runs)" answers | tail -n 1`;
  // Written by another process: a file that we have open while we start a child cannot be run.
  const written = run('install', ['--mode=755', writeFile(script), join(folder, 'login')]);
  const kubeconfig = join(folder, 'config');
  const section = { apiVersion: V1, command: './login', interactiveMode: 'IfAvailable', ...exec };
  fs.writeFileSync(kubeconfig, kubeconfigText(cluster, { exec: section, ...user }));
  const runs = () => fs.readFileSync(join(folder, 'runs'), 'utf8').split('\n').filter(Boolean).map(JSON.parse);
  return written.then(() => ({ kubeconfig, runs }));
}

/** Stands in for the API server, notes who asks, and answers 401. */
async function startRecorder(t) {
  const seen = [];
  const server = createServer({ ...serving, requestCert: true, rejectUnauthorized: false }, (request, response) => {
    const headers = Object.entries(request.headersDistinct).filter(([name]) => /^(imperson|authoriz)/.test(name));
    seen.push({ ...Object.fromEntries(headers), cert: request.socket.getPeerX509Certificate()?.toString() });
    response.writeHead(401).end();
  });
  t.after(() => server.close());
  return {
    seen,
    cluster: inlineCluster({ server: `https://127.0.0.1:${await listenOnLoopback(server)}`, ca: ca.cert }),
  };
}

describe('a credential plugin', { concurrency: 2 }, () => {
  test('gets what kubectl gives it, shows its prompt, runs once, and may outlast the request timeout', async () => {
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
    const { kubeconfig, runs } = await plugin([{ token }], {
      first: 'echo "Enter $CODE" >&2; cat; sleep "${PAUSE:-0}"',
      exec: { provideClusterInfo: true, env: [{ name: 'CODE', value: 'ABCD' }] },
      cluster: { ...inlineCluster(sharedApi), 'tls-server-name': 'api.test', extensions },
    });
    assert.equal((await kubectl(kubeconfig)).code, 0);
    const args = [MAIN, ...STATUS, '--request-timeout', '3s'];
    const { stderr } = await run(process.execPath, args, { env: { KUBECONFIG: kubeconfig, PAUSE: '3.2' } });
    assert.match(stderr, /^Enter ABCD$/m);
    const [expected, ...actual] = runs();
    assert.deepEqual(actual, [expected]);
  });

  test('reads the terminal, unless its interactiveMode is Never', async () => {
    for (const [interactiveMode, interactive] of [
      ['Always', true],
      ['Never', false],
    ]) {
      const first = 'read -r answer; echo "Read <$answer>" >&2';
      const { kubeconfig, runs } = await plugin([{ token }], { first, exec: { interactiveMode } });
      const command = [process.execPath, MAIN, ...STATUS].map((word) => `'${word}'`).join(' ');
      const { stdout } = await run('script', ['--quiet', '--return', '--command', command, '/dev/null'], {
        input: 'typed\n',
        env: { KUBECONFIG: kubeconfig, SHELL: '/bin/sh' },
      });
      assert.match(stdout, interactive ? /Read <typed>/ : /Read <>/);
      assert.partialDeepStrictEqual(runs(), [{ spec: { interactive } }]);
    }
  });

  test('runs again after a 401 and after its expiry, but not without end', async () => {
    const past = { token, expirationTimestamp: '2020-01-01T00:00:00Z' };
    for (const [statuses, code, count] of [
      [[{ token: 'hunter2' }, { token }], 0, 2],
      [[past, { token, expirationTimestamp: '2999-01-01T00:00:00Z' }], 0, 2],
      [[{ token: 'hunter2' }], 1, 2],
    ]) {
      const { kubeconfig, runs } = await plugin(statuses);
      await ours(kubeconfig, { code });
      assert.equal(runs().length, count);
    }
  });

  test('that fails is run once, and the message says why', async () => {
    for (const [status, options, message, count = 1] of [
      [{ token }, { first: 'exit 3' }, /login" failed with exit code 3/],
      [{ token }, { first: 'echo "{hunter2"; exit' }, /did not print an ExecCredential/],
      [{ clientKeyData: 'hunter2' }, {}, /only one of a client certificate and its key/],
      [{ token }, { exec: { apiVersion: `${V1}beta1` } }, /does not answer in \S+v1beta1/],
      [{ token }, { exec: { interactiveMode: 'Always' } }, /standard input is not a terminal/, 0],
      [{ token }, { exec: { command: 'no-such-login', installHint: 'Ask Jo.' } }, /was not found\. Ask Jo\./, 0],
    ]) {
      const { kubeconfig, runs } = await plugin([status], options);
      const output = await ours(kubeconfig, { code: 1 });
      assert.match(output, message);
      assert.doesNotMatch(output, /Cannot reach/);
      assert.equal(runs().length, count);
      assert.equal((await kubectl(kubeconfig)).code, 1);
    }
  });
});

test('the API server is shown the same credentials as by kubectl', async (t) => {
  const { seen, cluster } = await startRecorder(t);
  const client = await makeLeaf(ca, ['client']);
  const impersonation = {
    as: 'jö',
    'as-uid': '7',
    'as-groups': ['a', 'b, c'],
    'as-user-extra': { 'a.b/c': ['1', '2'] },
  };
  const broken = writeFile(dump({ clusters: [{ name: 'unused', cluster: {} }] }));
  for (const kubeconfig of [
    kubeconfigOf({ token: 'inline', tokenFile: writeFile('from-file\n'), ...impersonation }, cluster),
    (await plugin([{ clientCertificateData: client.cert, clientKeyData: client.key }], { cluster })).kubeconfig,
    (await plugin([{ token: 'from-plugin' }], { cluster, user: { token: 'inline' } })).kubeconfig,
    [writeFile(''), broken, kubeconfigOf({ token: 'a' }, cluster)].join(delimiter),
  ]) {
    await kubectl(kubeconfig);
    const [expected] = seen.splice(0);
    assert.match(await ours(kubeconfig, { code: 1 }), /got 401.*log in again/);
    assert.deepEqual(seen.splice(0)[0], expected);
  }
});

test('a login that cannot work says what to do', async () => {
  const provider = (name, config) => ({ 'auth-provider': { name, config } });
  for (const [user, code, message] of [
    [provider('gcp'), 1, /removed from kubectl: install gke-gcloud-auth-plugin/],
    [provider('azure', { 'access-token': 'hunter2' }), 1, /removed from kubectl: .*kubelogin convert-kubeconfig/],
    [provider('oidc', { 'id-token': 'hunter2' }), 1, /has expired, and there is no refresh-token.*Log in again/],
    [{ tokenFile: '/no/such/file' }, 1, /cannot be read: ENOENT.*\/no\/such\/file/],
    [{ token, 'as-groups': ['a'] }, 2, /add "as" too/],
  ])
    assert.match(await ours(kubeconfigOf(user), { code }), message);
});

describe('an expired OIDC token', () => {
  const jwt = (exp) =>
    ['{}', JSON.stringify({ exp }), 'hunter2'].map((part) => Buffer.from(part).toString('base64url')).join('.');
  const [expired, fresh] = [jwt(1), jwt(2 ** 33)];

  /** A provider whose refresh tokens are good for one use, and that wants the client's name in the form. */
  async function setUp(t, refreshToken) {
    const { seen, cluster } = await startRecorder(t);
    let valid = 'hunter2-first';
    const server = createServer(serving, async (request, response) => {
      if (request.method === 'GET') return response.end(JSON.stringify({ token_endpoint: `${issuer}/token` }));
      const form = Object.fromEntries(new URLSearchParams(await text(request)));
      if (form.refresh_token !== valid || form.client_id !== 'cli' || form.client_secret !== 'hunter2')
        return response
          .writeHead(400)
          .end(JSON.stringify({ error: 'invalid_grant', error_description: form.refresh_token }));
      valid = 'hunter2-second';
      response.end(JSON.stringify({ id_token: fresh, refresh_token: valid }));
    });
    t.after(() => server.close());
    const issuer = `https://127.0.0.1:${await listenOnLoopback(server)}`;
    const config = {
      'idp-issuer-url': issuer,
      'idp-certificate-authority-data': btoa(ca.cert),
      'client-id': 'cli',
      'client-secret': 'hunter2',
      'id-token': expired,
      'refresh-token': refreshToken,
    };
    const { users, ...rest } = load(kubeconfigText(cluster, { 'auth-provider': { name: 'oidc', config } }));
    const before = `# Mine.\n${dump({ users }, { lineWidth: -1 })}`;
    const [file, link] = [writeFile(before), join(temporaryFolder(), 'link')];
    fs.chmodSync(file, 0o640);
    fs.symlinkSync(file, link);
    return { seen, before, file, link, kubeconfig: [writeFile(dump(rest)), link].join(delimiter) };
  }

  test('is refreshed, and only the two tokens change, in the file that holds them', async (t) => {
    const { seen, before, file, link, kubeconfig } = await setUp(t, 'hunter2-first');
    await ours(kubeconfig, { code: 1 });
    await kubectl(kubeconfig);
    await ours(kubeconfig, { code: 1 });
    assert.deepEqual(new Set(seen.flatMap(({ authorization }) => authorization)), new Set([`Bearer ${fresh}`]));
    assert.equal(fs.readFileSync(file, 'utf8'), before.replace(expired, fresh).replace('-first', '-second'));
    assert.deepEqual(
      [fs.statSync(file).mode & 0o777, fs.readlinkSync(link), fs.existsSync(`${link}.lock`)],
      [0o640, file, false],
    );
  });

  test('that cannot be refreshed asks for a new login', async (t) => {
    const { before, file, kubeconfig } = await setUp(t, 'hunter2-spent');
    assert.match(
      await ours(kubeconfig, { code: 1 }),
      /did not refresh it: it answers with 400 \(invalid_grant\)\. Log in again/,
    );
    assert.equal(fs.readFileSync(file, 'utf8'), before);
  });
});
