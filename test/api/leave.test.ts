// What leave refuses. test/support/switching-back.ts follows it on real pods.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { encode, VALIDATING } from '../support/api.ts';
import { render } from '../support/charts.ts';
import { toYaml } from '../support/convert.ts';
import { helmInstall, typed, valuesFor } from '../support/installed.ts';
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
    [manifests(good, { name: 'other' }), /do not render Secret \S+\/tls/],
    [manifests({ ...good, key: misnamed.key }), /In the input: .*belongs to no certificate/],
    [manifests(misnamed), /would refuse the certificate .*other\.example\.com/],
    [manifests(good, { bundle: stranger.cert }), /would refuse the certificate .*unknown authority/],
    [manifests(good), /has no deployment\/sevrer/, ['demo', '--restart', 'deployment/sevrer']],
    [manifests(good), /No such release/, ['dmeo']],
    [manifests(good), /needs the name of the Helm release/, []],
  ]) {
    const { code, output } = await leave(input, words);
    assert.deepEqual([code, cause.test(output)], [2, true], output);
    assert.doesNotMatch(output, /PRIVATE KEY|MIGH/);
  }
  assert.deepEqual(await state(), before);

  const { code, output } = await leave(Buffer.from(`\ufeff${manifests(good).replaceAll('\n', '\r\n')}`, 'utf16le'));
  assert.equal(code, 0, output);
  await subject.verify();
  assert.deepEqual([atob((await subject.secret()).data['tls.key']), await subject.caSecret()], [good.key, undefined]);
});
