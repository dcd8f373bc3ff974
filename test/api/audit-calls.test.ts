// What `audit` learns from the API server's own calls, and from an entry's own timeout. Real requests are the judge.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { MUTATING, VALIDATING } from '../support/api.ts';
import { crdOf } from '../support/crd.ts';
import { ca, leaf } from '../support/handmade.ts';
import { whileRequesting } from '../support/load.ts';
import { tlsOf } from '../support/many-servers.ts';
import { tryAdmission } from '../support/probe.ts';
import { attempt, MAIN, until } from '../support/process.ts';
import { startServer } from '../support/stand-ins.ts';
import { Subject } from '../support/subject.ts';

const root = ca({ until: 900 });
const tls = tlsOf(leaf(root, { until: 400 }));

async function reportOn({ kubeconfig }, ...names) {
  const { stdout } = await attempt(process.execPath, [
    MAIN,
    'audit',
    ...names,
    '--probe-urls',
    '-o',
    'json',
    '--kubeconfig',
    kubeconfig,
  ]);
  return JSON.parse(stdout);
}

async function audit(subject, ...names) {
  const told = ({ level, reason, message }) => `${level} ${reason} ${message}`;
  return (await reportOn(subject, ...names)).entries.map(({ verdict, findings }) =>
    [verdict, ...findings.map(told)].join(': '),
  );
}

/** Its entry has a name that no other test counts under. */
async function webhookOn(t, options = {}, { kind = VALIDATING, ...fields } = {}) {
  const [subject, server] = [await Subject.create({ withTarget: false }), await startServer({ ...tls, ...options })];
  const webhook = { ...subject.webhook(subject.name, { url: server.url, caBundle: btoa(root.pem) }), ...fields };
  await subject.addTarget({ kind, webhooks: [webhook] });
  t.after(() => subject.objects.delete(kind, subject.name));
  const request = () => tryAdmission(subject.api, subject.name);
  const outcome = async () => (await audit(subject, subject.name))[0];
  return { subject, server, webhook, request, outcome };
}

const slowly = (delay) => ({ SNICallback: (_, done) => setTimeout(done, delay) });
const byName = ({ url }) => ({ url: url.replace('127.0.0.1', 'localhost'), caBundle: btoa(root.pem) });

describe('audit', { concurrency: 3 }, () => {
  for (const [delay, timeoutSeconds, expected, verdict] of [
    [3000, 1, 'refused', /^error: error NotAnswering .*longer than the 1s that this entry allows/],
    [6000, 15, 'admitted', /^ok$/],
  ]) {
    test(`judges a handshake of ${delay} ms by a timeout of ${timeoutSeconds} s`, async (t) => {
      const { subject, server, webhook, request, outcome } = await webhookOn(t, slowly(delay), { timeoutSeconds: 1 });
      await until('the entry', async () => (await request()).outcome === 'admitted');
      // Only a name is sent in a handshake, and has the server wait.
      await subject.objects.patch(VALIDATING, subject.name, {
        webhooks: [{ ...webhook, timeoutSeconds, clientConfig: byName(server) }],
      });
      const [found] = await Promise.all([
        outcome(),
        until(expected, async () => (await request()).outcome === expected),
      ]);
      assert.match(found, verdict);
    });
  }

  for (const [kind, failurePolicy, failure] of [
    [VALIDATING, 'Fail', 'refused'],
    [MUTATING, 'Ignore', 'unchecked'],
  ]) {
    test(`counts the 404s of a ${kind} with the policy ${failurePolicy}, but not old ones`, async (t) => {
      const { server, request, outcome } = await webhookOn(t, {}, { kind, failurePolicy });
      server.status = 404;
      await until('a call', async () => (await request()).outcome === failure && server.connections > 0);
      assert.match(await outcome(), /^warning: warning CallsFailing Every call .* has failed, with 404/);
      assert.match(await whileRequesting(request, outcome), /^error: error CallsFailing .* failing now, with 404/);
      server.status = 200;
      assert.equal((await request()).outcome, 'admitted');
      assert.equal(await outcome(), 'ok');
    });
  }

  test('says that earlier failures may last, unless a call succeeds meanwhile', async (t) => {
    const { subject, server, request } = await webhookOn(t);
    const untested = async () => (await reportOn(subject, subject.name)).untested.join('\n');
    await until('a call', async () => (await request()).outcome === 'admitted' && server.connections > 0);
    server.status = 500;
    assert.equal((await request()).outcome, 'refused');
    assert.match(await untested(), /Whether calls of \S+ still fail: .*Repeat a request while audit runs/);
    server.status = 200;
    assert.doesNotMatch(await whileRequesting(request, untested), /still fail/);
  });

  test('says that a client certificate is demanded, and warns once calls have failed for that', async (t) => {
    const { request, outcome } = await webhookOn(t, { requestCert: true, ca: root.pem });
    assert.match(await outcome(), /^ok: info ClientCertificateDemanded/);
    await until('a refusal', async () => (await request()).outcome === 'refused');
    assert.match(await outcome(), /^warning: warning CallsFailing .*demands a client certificate/);
  });

  test('does not blame an entry for the calls of another with the same name', async (t) => {
    const { subject, webhook, request, outcome } = await webhookOn(t);
    const twin = `${subject.name}-twin`;
    await subject.addTarget({
      name: twin,
      webhooks: [{ ...webhook, clientConfig: { url: webhook.clientConfig.url, caBundle: btoa(ca().pem) } }],
    });
    t.after(() => subject.objects.delete(VALIDATING, twin));
    await until('a refusal', async () => (await request()).outcome === 'refused');
    const [alone, both] = await whileRequesting(request, () =>
      Promise.all([outcome(), audit(subject, subject.name, twin)]),
    );
    assert.match(alone, /^ok: info CallsFailing .*another configuration's entry of the same name/);
    assert.match(both.join('\n'), /^error: error Untrusted .*\nok$/);
  });

  test('counts the conversions of a CRD', async (t) => {
    const [subject, server] = [await Subject.create({ withTarget: false }), await startServer(tls)];
    const group = `${subject.name}.example.com`;
    const { kind, metadata, spec } = crdOf('items', group, { url: server.url, caBundle: btoa(root.pem) });
    server.status = 500;
    await subject.objects.create(kind, metadata.name, { spec });
    t.after(() => subject.objects.delete(kind, metadata.name));
    const item = { apiVersion: `${group}/v2`, kind: 'Item', metadata: { name: 'probe' } };
    await until('a failed conversion', async () =>
      /conversion webhook/.test(
        (await subject.api.send('POST', `/apis/${group}/v2/items?dryRun=All`, item)).body.message,
      ),
    );
    assert.match((await audit(subject, metadata.name))[0], /^warning: warning CallsFailing Every call/);
  });
});
