// A release that an earlier convert made has a certificate without `client auth`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Subject } from '../support/subject.ts';

const [SERVER_AUTH, CLIENT_AUTH] = ['1.3.6.1.5.5.7.3.1', '1.3.6.1.5.5.7.3.2'];

test('its upgrade issues one from the same CA, so the old and the new are both trusted throughout', async () => {
  const subject = await Subject.create();
  const trust = async () => [
    await subject.trusted(),
    (await subject.secret()).data['ca.crt'],
    (await subject.certificate()).issuer,
  ];
  await subject.reconcile();
  const before = await trust();
  assert.deepEqual((await subject.certificate()).keyUsage, [SERVER_AUTH]);

  await subject.reconcile('--usage=client auth');
  assert.deepEqual((await subject.certificate()).keyUsage, [SERVER_AUTH, CLIENT_AUTH]);
  assert.deepEqual(await trust(), before);
  await subject.verify('tls.crt', `svc.${subject.name}.svc`);
});
