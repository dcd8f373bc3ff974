// Our verifier against the API server's: each case is one webhook on loopback, which both of them call.
import assert from 'node:assert/strict';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { bundleCertificates, certificateFromDer } from '../../src/pki/certificate.ts';
import { isUnder } from '../../src/pki/chain.ts';
import { whyRefused } from '../../src/pki/verify.ts';
import { probe } from '../../src/cluster/pods/probe.ts';
import { listenOnLoopback } from '../support/api-server.ts';
import { pathOf, VALIDATING } from '../support/api.ts';
import { CASES } from '../support/chain-cases.ts';
import { until } from '../support/process.ts';
import { sharedApi, Subject } from '../support/subject.ts';

const subject = await Subject.create({ withTarget: false });
const version = await sharedApi.must('GET', '/version');

async function admit(request, response) {
  const { apiVersion, kind, request: review } = await json(request);
  const body = { apiVersion, kind, response: { uid: review.uid, allowed: true, warnings: ['admitted by the test'] } };
  response.writeHead(200, { 'Content-Type': 'application/json', Connection: 'close' }).end(JSON.stringify(body));
}

function serve(chain) {
  const [cert, key] = [chain.map(({ pem }) => pem).join(''), chain[0].key.export({ type: 'pkcs8', format: 'pem' })];
  // At its usual level, OpenSSL will not serve weak keys and signatures.
  const server = createServer({ cert, key, ca: [], ciphers: 'DEFAULT@SECLEVEL=0' }, admit);
  after(() => server.close());
  return listenOnLoopback(server);
}

/** Undefined when the API server's call reached the webhook. */
async function whyServerRefuses(index) {
  const object = { metadata: { name: 'probe', labels: { case: String(index) } } };
  const { status, headers, body } = await sharedApi.send(
    'POST',
    `${pathOf('ConfigMap', subject.name)}?dryRun=All`,
    object,
  );
  if (status === 201) return assert.match(headers.warning ?? '', /admitted by the test/);
  assert.match(body.message, new RegExp(`failed calling webhook "case-${index}\\.`));
  return body.message;
}

const ports = await Promise.all(CASES.map(({ chain }) => serve(chain)));
await subject.addTarget({
  webhooks: CASES.map(({ host, bundle }, index) => ({
    ...subject.webhook(`case-${index}`, {
      url: `https://${host}:${ports[index]}/`,
      caBundle: Buffer.from(bundle).toString('base64'),
    }),
    objectSelector: { matchLabels: { case: String(index) } },
    timeoutSeconds: 30,
  })),
});
after(() => subject.objects.delete(VALIDATING, subject.name));
await until('the webhooks to be called', () => whyServerRefuses(0).then(() => true));
const verdicts = await Promise.all(CASES.map((_, index) => whyServerRefuses(index)));

for (const [index, { name, chain, bundle, host, isGood, theirs, ours, holdsOn, isHidden }] of CASES.entries()) {
  test(`${name} is ${isGood ? 'accepted' : 'refused'}`, async (t) => {
    const sent = chain.map(({ raw }) => certificateFromDer(raw));
    const anchors = bundleCertificates(Buffer.from(bundle));
    const why = whyRefused(sent, anchors, host, Date.now());
    const both = `We say: ${why ?? 'accepted'}. The API server says: ${verdicts[index] ?? 'accepted'}.`;
    assert.equal(why === undefined, isGood, both);
    if (!isGood) assert.match(why, ours);
    if (holdsOn?.(version) === false) t.diagnostic(both);
    else if (isGood) assert.equal(verdicts[index], undefined, both);
    else assert.match(verdicts[index] ?? 'accepted', theirs, both);
    // A CA that the API server relies on must never look unused.
    if (isGood) assert.ok(anchors.some((anchor) => isUnder(sent, anchor)));

    const served = await probe('127.0.0.1', ports[index], host);
    assert.deepEqual(
      served.chain?.map(({ pem }) => pem),
      isHidden ? undefined : chain.map(({ pem }) => pem),
      served.error,
    );
  });
}
