// What leave reads, and what it refuses. leaving.test.ts follows it through a release.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { encode, VALIDATING } from '../support/api.ts';
import { render } from '../support/charts.ts';
import { toYaml } from '../support/convert.ts';
import { helmInstall, typed, valuesFor } from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { makeCa, makeLeaf } from '../support/pki.ts';
import { attempt, MAIN } from '../support/process.ts';
import { Subject } from '../support/subject.ts';

test('leave checks its input before it writes, and reads manifests as Windows saves them', async () => {
  const subject = await Subject.create();
  await helmInstall(subject, 'demo', valuesFor(subject));
  await typed(subject, ['reconcile', '-n', subject.name]);
  const [ca, stranger] = [await makeCa(), await makeCa()];
  const [good, misnamed] = [await makeLeaf(ca, [subject.host]), await makeLeaf(ca, ['other.example.com'])];
  const manifests = ({ cert, key }, { name = 'tls', bundle = ca.cert } = {}) => {
    const clientConfig = { service: { namespace: subject.name, name: 'svc' }, caBundle: btoa(bundle) };
    return toYaml(
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name },
        data: encode({ 'tls.crt': cert }),
        stringData: { 'tls.key': key },
      },
      { kind: VALIDATING, metadata: { name: subject.name }, webhooks: [subject.webhook('first', clientConfig)] },
    );
  };
  const aliases = Array.from({ length: 26 }, (_, n) => `l${n + 1}: &l${n + 1} {kind: List, items: [*l${n}, *l${n}]}`);
  const leave = (input, words = ['demo']) =>
    attempt(process.execPath, [MAIN, 'leave', ...words, '-n', subject.name], {
      input,
      env: { KUBECONFIG: subject.kubeconfig },
    });
  const state = () => Promise.all([subject.objects.list('Secret'), subject.objects.list('CronJob'), subject.target()]);

  const before = await state();
  for (const [input, cause, words] of [
    ['', /has no manifests/],
    [`${manifests(good)}\n  - [`, /Line \d+ of the input is not valid YAML/],
    [(await render(valuesFor(subject))).text, /still have webhook-certs/],
    [manifests(good, { name: 'other' }), /do not render Secret \S+\/tls.*--ignore NoSecret/],
    [Buffer.alloc(65 * 2 ** 20, '#'), /over the limit of 64 MiB/],
    [['kind: List', 'l0: &l0 {}', ...aliases, 'items: [*l26]'].join('\n'), /aliases of this document expand/],
    [
      `${manifests(good)}\n---\n{kind: ${VALIDATING}, metadata: {name: odd}, webhooks: 1}`,
      /odd has a field of the wrong type/,
    ],
    ['', /has no revision 7 of demo, but 1/, ['demo', '--to-revision=7']],
    ['', /still have webhook-certs/, ['demo', '--to-revision=1']],
    ['', /--to-revision \S*first\S* is not valid/, ['demo', '--to-revision=first']],
    [manifests({ ...good, key: misnamed.key }), /In the next manifests: .*belongs to no certificate/],
    [manifests(misnamed), /would refuse the certificate .*other\.example\.com/],
    [manifests(good, { bundle: stranger.cert }), /holds no CA that signed/],
    [manifests(good), /has no deployment\/sevrer/, ['demo', '--restart', 'deployment/sevrer']],
    [manifests(good), /No such release/, ['dmeo']],
    [manifests(good), /needs the name of the Helm release/, []],
  ]) {
    const { code, output } = await leave(input, words);
    assert.deepEqual([code, cause.test(output)], [2, true], output);
    assert.doesNotMatch(output, /PRIVATE KEY|MIGH/);
  }
  assert.deepEqual(await state(), before);

  const unverified = await leave(manifests(good));
  assert.deepEqual(
    [unverified.code, /not seen to work.*--ignore Unverified/.test(unverified.output)],
    [1, true],
    unverified.output,
  );
  assert.equal((await subject.objects.list('CronJob')).length, 1);

  await startLoopbackPod(subject);
  const asHelmAccepts = `---
kind: ${VALIDATING}
metadata:
  name: empty
  annotations:
    note: "two
  lines"
webhooks:
---
kind: ${VALIDATING}
metadata: {name: unfilled}
webhooks: [{name: a.example.com, clientConfig: {url: "https://example.com", caBundle: }}]
`;
  const saved = `${manifests(good)}\n${asHelmAccepts}`.replaceAll('\n', '\r\n');
  const { code, output } = await leave(Buffer.from(`\ufeff${saved}`, 'utf16le'));
  assert.equal(code, 0, output);
  await subject.verify();
  assert.deepEqual([atob((await subject.secret()).data['tls.key']), await subject.caSecret()], [good.key, undefined]);
});

test('leave gives up on stdin that never ends', async () => {
  const { kubeconfig } = await Subject.create({ withTarget: false });
  const child = spawn(process.execPath, [MAIN, 'leave', 'demo', '--timeout=1s', `--kubeconfig=${kubeconfig}`]);
  const [log, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  assert.deepEqual([code, /Timed out after 1s/.test(log)], [1, true], log);
});
