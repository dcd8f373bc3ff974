// The commands that `audit` prints: what they refuse, what they keep secret, and what it says of our own releases.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { MUTATING, VALIDATING } from '../support/api.ts';
import { crdOf } from '../support/crd.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { addProgram, attemptCommand, printedCommands, quotedCommand, runCommands } from '../support/fixes.ts';
import { ca, dns, leaf } from '../support/handmade.ts';
import { helmInstall, runCronJob, typed, valuesFor } from '../support/installed.ts';
import { startLoopbackPod } from '../support/loopback-pod.ts';
import { tlsOf } from '../support/many-servers.ts';
import { tryAdmission } from '../support/probe.ts';
import { attempt, MAIN, temporaryFolder, until } from '../support/process.ts';
import { addPod, addRunner, addService, startServer } from '../support/stand-ins.ts';
import { Subject } from '../support/subject.ts';

const AWKWARD = `a b'c"d$(touch pwned)\`touch pwned\`;touch pwned`;

async function audit({ kubeconfig, name }, target = name, ...flags) {
  const { stdout } = await attempt(process.execPath, [MAIN, 'audit', target, '-o', 'json', ...flags], {
    env: { KUBECONFIG: kubeconfig },
  });
  const { entries, untested } = JSON.parse(stdout);
  return { ...entries[0], finding: entries[0].findings[0], untested };
}

/** Its entries have names that no other test counts under. */
async function subjectWith(...entries) {
  const subject = await Subject.create({ withTarget: false });
  await subject.addTarget({ webhooks: entries.map((entry) => subject.webhook(`${entry}-${subject.name}`)) });
  return Object.assign(subject, { options: { env: { KUBECONFIG: subject.kubeconfig } } });
}

/** Two entries with no caBundle, and a pod that serves what its Secret holds. */
async function wiped(
  secretOf = ({ cert, key }, issuer) => ({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': issuer.pem }),
) {
  const [subject, issuer] = [await subjectWith('first', 'second'), ca({ until: 900 })];
  const pair = tlsOf(leaf(issuer, { names: [dns(subject.host)], until: 400 }));
  await subject.addSecret('tls', secretOf(pair, issuer));
  await addPod(subject.objects, 'web', 'tls');
  await addService(subject.objects, 'svc', await startServer(pair), 'web');
  return { subject, issuer };
}

describe('the command that adds a CA', { concurrency: 2 }, () => {
  test('mends every entry as the text shows it, keeps other CAs, and changes nothing the second time', async () => {
    const { subject, issuer } = await wiped();
    const other = ca().pem;
    const { webhooks } = await subject.target();
    for (const { clientConfig } of webhooks) clientConfig.caBundle = btoa(other);
    await subject.objects.patch(VALIDATING, subject.name, { webhooks });
    const commands = printedCommands((await typed(subject, ['audit', subject.name], 1)).stdout);
    await runCommands(commands, { ...subject.options, shell: 'bash' });
    await subject.untilAdmitted();
    assert.equal(await subject.bundle(), other + issuer.pem);
    const mended = await subject.target();
    await runCommands(commands, subject.options);
    assert.deepEqual(await subject.target(), mended);
  });

  test('refuses a CA that has not signed the certificate, also in a list with &&', async () => {
    const { subject } = await wiped(({ cert, key }) => ({ 'tls.crt': cert, 'tls.key': key, 'ca.crt': ca().pem }));
    const before = await subject.target();
    const { code, output } = await attemptCommand(
      `${(await audit(subject)).finding.commands[0]} && true`,
      subject.options,
    );
    assert.notEqual(code, 0);
    assert.match(output, /verification failed/);
    assert.deepEqual(await subject.target(), before);
  });

  test('takes no key along that shares a value with a certificate', async () => {
    const { subject, issuer } = await wiped(({ cert, key }, { pem }) => ({
      'tls.crt': key + cert,
      'ca.crt': pem + key,
    }));
    await runCommands((await audit(subject)).finding.commands, subject.options);
    assert.equal(await subject.bundle(), issuer.pem);
  });

  test('trusts the certificate itself where the Secret has no CA', async () => {
    const { subject } = await wiped(({ cert, key }) => ({ 'tls.crt': cert, 'tls.key': key }));
    await runCommands((await audit(subject)).finding.commands, subject.options);
    await subject.untilAdmitted();
  });

  test('does not overwrite a change that comes between its read and its write', async (t) => {
    const { subject } = await wiped();
    const [{ finding }, proxy, rival] = [await audit(subject), await startProxy(t, subject.api), ca().pem];
    proxy.decide = async ({ isWrite }) => void (isWrite && (await subject.setBundle(rival)));
    const { code } = await attemptCommand(finding.commands[0], { env: { KUBECONFIG: proxy.kubeconfig } });
    assert.deepEqual([code, await subject.bundle()], [1, rival]);
  });

  test('goes to the cluster that was audited, whatever its kubeconfig and context are called', async () => {
    const { subject } = await wiped();
    const [cwd, config] = [temporaryFolder(), JSON.parse(readFileSync(subject.kubeconfig, 'utf8'))];
    config.contexts[0].name = AWKWARD;
    writeFileSync(join(cwd, AWKWARD), JSON.stringify(config));
    const { finding } = await audit(subject, subject.name, '--kubeconfig', join(cwd, AWKWARD), '--context', AWKWARD);
    await runCommands(finding.commands, { cwd, env: { KUBECONFIG: '/dev/null' } });
    await subject.untilAdmitted();
    assert.deepEqual(readdirSync(cwd), [AWKWARD]);
  });
});

test('a name from the cluster stays one word of text', async () => {
  const { subject } = await wiped();
  const [cwd, secret] = [temporaryFolder(), `-${AWKWARD}\n\u001b[2J`];
  await addPod(subject.objects, 'odd', secret);
  await subject.objects.patch('EndpointSlice', 'svc', [
    { op: 'add', path: '/endpoints/0/targetRef/name', value: 'odd' },
  ]);
  const { commands } = (await audit(subject)).finding;
  assert.ok(!commands[0].includes('\u001b'));
  addProgram('words', `printf '%s\\n' "$@" >&2`);
  const { stderr } = await attemptCommand(commands[0].replaceAll('kubectl', 'words'), { cwd });
  assert.ok(stderr.split('\n').includes(`secret/-${AWKWARD}\\x0a\\x1b[2J`), stderr);
  assert.deepEqual(readdirSync(cwd), []);
});

test('a Service in a namespace that the target does not name is left for a person to check', async () => {
  const [subject, other, shared] = [await subjectWith('first'), await subjectWith(), ca({ until: 900 })];
  const pair = tlsOf(leaf(shared, { names: [dns(`${other.name}.${other.name}.svc`)], until: 400 }));
  await addService(other.objects, other.name, await startServer(pair), 'web');
  const clientConfig = { service: { namespace: subject.name, name: other.name }, caBundle: btoa(shared.pem) };
  await subject.objects.patch(VALIDATING, subject.name, [
    { op: 'add', path: '/webhooks/0/clientConfig', value: clientConfig },
  ]);
  const { fix, commands } = (await audit(subject)).finding;
  assert.deepEqual(commands, []);
  await runCommands([quotedCommand(fix, 'kubectl patch')], subject.options);
  await subject.untilAdmitted();
});

test('for a CRD whose Service is gone it names spec.conversion, and what switching that off costs', async (t) => {
  const subject = await subjectWith();
  const group = `${subject.name}.example.com`;
  const { kind, metadata, spec } = crdOf('items', group, {
    service: { namespace: subject.name, name: subject.name },
    caBundle: btoa(ca().pem),
  });
  await subject.objects.create(kind, metadata.name, { spec });
  t.after(() => subject.objects.delete(kind, metadata.name));
  const item = { apiVersion: `${group}/v2`, kind: 'Item', metadata: { name: 'probe' } };
  const create = () => subject.api.send('POST', `/apis/${group}/v2/items?dryRun=All`, item);
  await until('a failure', async () => /not found/.test((await create()).body.message));
  const { fix, commands } = (await audit(subject, metadata.name)).finding;
  assert.deepEqual(commands, []);
  assert.match(fix, /spec\.conversion.* stored in another version \(v1\)/);
  await runCommands([quotedCommand(fix, 'kubectl patch')], subject.options);
  await until('a request to pass', async () => (await create()).status === 201);
});

describe('of webhook-certs', { concurrency: 2 }, () => {
  async function installed() {
    const subject = await subjectWith('first');
    await helmInstall(
      subject,
      'demo',
      valuesFor(subject, { admissionPolicies: { fill: false }, watch: { enabled: false } }),
    );
    await startLoopbackPod(subject, 'svc', 'tls', 'web');
    await addPod(subject.objects, 'web', 'tls');
    await runCronJob(subject);
    return subject;
  }

  test('it names the release of a wiped bundle, whose reconcile mends it, and warns when that is paused', async () => {
    const subject = await installed();
    assert.partialDeepStrictEqual(await audit(subject), { manager: 'webhook-certs', verdict: 'ok' });
    await subject.objects.patch(VALIDATING, subject.name, [
      { op: 'remove', path: '/webhooks/0/clientConfig/caBundle' },
    ]);
    await until('a refusal', async () => (await tryAdmission(subject.api, subject.name)).outcome === 'refused');
    const { manager, finding } = await audit(subject);
    assert.deepEqual(
      [manager, finding.commands],
      ['webhook-certs', [`webhook-certs reconcile demo -n ${subject.name}`]],
    );
    await runCommands(finding.commands, subject.options);
    await subject.untilAdmitted();

    await subject.objects.patch('CronJob', 'demo-webhook-certs-renew', { spec: { suspend: true } });
    assert.match((await audit(subject)).finding.message, /^Nothing renews it: release demo in \S+ is paused/);
  });

  test("it gives the value that check gives for an entry that is no target, and not cert-manager's advice", async (t) => {
    const subject = await installed();
    const [name, metadata] = [
      `${subject.name}-m`,
      { annotations: { 'cert-manager.io/inject-ca-from': `${subject.name}/gone` } },
    ];
    await subject.addTarget({ kind: MUTATING, name, metadata, webhooks: [subject.webhook(name)] });
    t.after(() => subject.objects.delete(MUTATING, name));
    await until('a refusal', async () => (await tryAdmission(subject.api, subject.name)).outcome === 'refused');
    const value = `--set 'targets.mutatingWebhooks[0]=${name}'`;
    const { fix, commands } = (await audit(subject, name)).finding;
    assert.ok((await typed(subject, ['check', '-n', subject.name], 1)).stdout.includes(value));
    assert.ok(fix.includes(value) && fix.includes('release demo') && !fix.includes('cert-manager'), fix);
    await runCommands(commands, subject.options);
    await subject.untilAdmitted();
  });

  test('it warns when nothing renews our certificate, or says that it could not tell', async (t) => {
    const subject = await subjectWith('first');
    await startLoopbackPod(subject);
    await subject.reconcile();
    const unrenewed = { verdict: 'warning', finding: { reason: 'NotRenewed' } };
    assert.partialDeepStrictEqual(await audit(subject), unrenewed);

    // As certgen does with a Secret that it finds.
    const bundle = await subject.bundle();
    for (const pem of ['', bundle]) await subject.setBundle(pem, 'kube-webhook-certgen');
    const switched = await audit(subject);
    assert.partialDeepStrictEqual(switched, { ...unrenewed, manager: 'certgen' });
    assert.match(switched.finding.fix, /webhook-certs leave.* or delete its Secret/);

    const proxy = await startProxy(t, subject.api);
    proxy.decide = ({ path }) => (path.endsWith('/cronjobs') ? 403 : undefined);
    const blind = await audit(proxy, subject.name);
    assert.equal(blind.verdict, 'ok');
    assert.match(blind.untested.join('\n'), /^Whether a release renews .*may not list CronJobs/m);
  });

  test('beside a certificate of 100 years, as after leave, a CA of ours that is left needs no renewal', async () => {
    const [ours, subject, issuer] = [await subjectWith('first'), await subjectWith('first'), ca({ until: 36500 })];
    await ours.reconcile();
    const pair = tlsOf(leaf(issuer, { names: [dns(subject.host)], until: 36500 }));
    await addService(subject.objects, 'svc', await startServer(pair), 'web');
    await subject.setBundle((await ours.bundle()) + issuer.pem);
    assert.partialDeepStrictEqual(await audit(subject), {
      verdict: 'ok',
      finding: { level: 'info', reason: 'NotRenewed' },
    });
  });

  test("a runner's targets count, with any CA and any Service, but only in its own namespace", async () => {
    const [{ subject }, stranger] = [await wiped(), await Subject.create({ withTarget: false })];
    const flags = ['--service=main', '--secret=main-tls', `--validating-webhook=${subject.name}`];
    await addRunner(subject.api, stranger.name, 'stranger', flags);
    assert.equal((await audit(subject)).manager, 'unknown');
    await addRunner(subject.api, subject.name, `-${AWKWARD}`, flags);
    const { manager, finding } = await audit(subject);
    assert.deepEqual(
      [manager, finding.commands],
      ['webhook-certs', [`webhook-certs reconcile --secret=main-tls -n ${subject.name}`]],
    );
  });
});
