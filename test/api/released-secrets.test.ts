// After an upgrade or a rollback, one version opens the Secrets that another wrote.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { certificatesIn, fingerprintsIn, makeCa, makeLeaf } from '../support/pki.ts';
import { RELEASED, startOn, WORKING_TREE } from '../support/released.ts';
import { Subject } from '../support/subject.ts';

const plain = (fingerprint) => fingerprint.replaceAll(':', '').toLowerCase();

async function runAs(version, subject, line, codes = [0]) {
  const [command, ...flags] = line.split(' ');
  const { code, stdout, output } = await startOn(version, subject, command, ['--output', 'json', ...flags]).done;
  assert.ok(codes.includes(code), `${version.name} ${line}: exit ${code}\n${output}`);
  return JSON.parse(stdout);
}

async function addLeaf(subject, keys) {
  const ca = await makeCa();
  const { cert, key } = await makeLeaf(ca, [subject.host]);
  await subject.addSecret('tls', Object.fromEntries([cert, key, ca.cert].map((pem, index) => [keys[index], pem])));
}

async function addIssuer(subject) {
  const root = await makeCa();
  const { cert, key } = await makeCa({ issuer: root });
  await subject.addSecret('company', { 'tls.crt': cert, 'tls.key': key, 'ca.crt': root.cert });
  subject.targetFlags.push('--issuer-secret', 'company');
}

/**
 * `write` runs the version that writes. A state may return `gone`, a CA that must not come back; `stray`, one that
 * either version may keep or remove; and `codes`, the exit codes that a run may have in it.
 */
const STATES = {
  'a first run': async (subject, write) => {
    await write('reconcile');
  },

  'rotation tokens, further keys and an RSA key': async (subject, write) => {
    await write('reconcile');
    subject.targetFlags.push(
      '--ca-rotation-token=a',
      '--cert-rotation-token=b',
      '--extra-ca-key=root',
      '--key-algorithm=rsa-2048',
    );
    await write('reconcile');
  },

  'a new CA that a target holds back': async (subject, write) => {
    await write('reconcile');
    subject.targetFlags.push(
      '--remote-kubeconfig-secret=edge',
      '--remote-validating-webhook=far',
      '--url=https://127.0.0.1:1',
    );
    await subject.addSecret('edge', { kubeconfig: 'not a kubeconfig' });
    await write('reconcile', [1, 2]);
    await write('rotate --ca', [1, 2]);
    assert.ok((await subject.caSecret()).data['previous-ca.key']);
    return { codes: [1, 2] };
  },

  'a retired CA in its overlap': async (subject, write) => {
    await write('reconcile');
    await write('rotate --ca');
    assert.equal((await subject.trusted()).length, 2);
  },

  'a leaked CA, while the pods cannot be seen': async (subject, write) => {
    await write('reconcile');
    await subject.showReadyPod();
    subject.targetFlags.push('--no-probe-pods');
    await write('rotate --ca --leaked', [0, 1]);
    assert.equal((await subject.trusted()).length, 2);
    return { codes: [0, 1] };
  },

  'a leaked CA that was dropped': async (subject, write) => {
    await subject.showNoPods();
    await write('reconcile');
    const gone = await subject.bundle();
    await write('rotate --ca --leaked');
    return { gone };
  },

  'a stray CA in a bundle': async (subject, write) => {
    await write('reconcile');
    const { cert: stray } = await makeCa();
    await subject.setBundle((await subject.bundle()) + stray);
    await write('reconcile');
    return { stray };
  },

  'an adopted certificate': async (subject, write) => {
    await addLeaf(subject, ['cert', 'key', 'ca']);
    await write('reconcile');
  },

  "the user's CA": async (subject, write) => {
    await addIssuer(subject);
    await write('reconcile');
  },

  "a change from our CA to the user's": async (subject, write) => {
    await write('reconcile');
    await addIssuer(subject);
    await write('reconcile');
  },

  'a provided certificate': async (subject, write) => {
    await addLeaf(subject, ['tls.crt', 'tls.key', 'ca.crt']);
    subject.targetFlags.push('--provided');
    await write('reconcile');
  },
};

/** Those that no release could write. */
const NEW_STATES = {
  'a distrusted CA': async (subject, write) => {
    await write('reconcile');
    const gone = await subject.bundle();
    await write('rotate --ca');
    await subject.showNoPods();
    await write(`reconcile --distrust ${plain(certificatesIn(gone)[0].fingerprint256)}`);
    return { gone };
  },

  'a distrusted stray': async (subject, write) => {
    await subject.showNoPods();
    await write('reconcile');
    const { cert: gone } = await makeCa();
    await subject.setBundle((await subject.bundle()) + gone);
    await write(`reconcile --distrust ${plain(certificatesIn(gone)[0].fingerprint256)}`);
    return { gone };
  },
};

async function assertOpens(writer, reader, state) {
  const subject = await Subject.create();
  const { gone, stray = '', codes = [0] } = (await state(subject, (...args) => runAs(writer, subject, ...args))) ?? {};
  const stored = async () => {
    const { data } = await subject.caSecret();
    return {
      serving: (await subject.secret()).data,
      cas: ['ca.crt', 'ca.key', 'previous-ca.crt', 'previous-ca.key'].map((key) => data[key]),
      trusted: (await subject.trusted()).filter((each) => !fingerprintsIn(stray).includes(each)),
    };
  };
  const before = await stored();
  if (gone) assert.ok(!before.trusted.includes(fingerprintsIn(gone)[0]), 'the CA was never removed');

  const status = await runAs(reader, subject, 'status', [0, 1]);
  assert.doesNotMatch(JSON.stringify(status), /Unreadable|KeyMismatch|Untrusted/);
  const known = status.cas.map(({ fingerprint }) => fingerprint);
  assert.deepEqual(
    before.trusted.filter((each) => !known.includes(plain(each))),
    [],
  );

  // Someone puts it back, and both must know to take it out.
  for (const version of [reader, writer]) {
    if (gone) await subject.setBundle((await subject.bundle()) + gone);
    assert.doesNotMatch(JSON.stringify(await runAs(version, subject, 'reconcile', codes)), /Unreadable/);
    assert.deepEqual(await stored(), before, `after a run of ${version.name}`);
  }
}

for (const released of RELEASED) {
  for (const [writer, reader, states] of [
    [WORKING_TREE, released, { ...STATES, ...NEW_STATES }],
    [released, WORKING_TREE, STATES],
  ]) {
    describe(`${reader.name} finds no damage and loses no CA in what ${writer.name} stored`, { concurrency: 2 }, () => {
      for (const [name, state] of Object.entries(states)) test(name, () => assertOpens(writer, reader, state));
    });
  }
}
