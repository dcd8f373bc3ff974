// Incidents of webhooks that cert-manager keeps. test/e2e/audit/judge.ts says what each returns.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { test } from 'node:test';
import { judge } from '../../e2e/audit/judge.ts';
import { Scene } from '../../e2e/audit/scene.ts';
import { decode } from '../../support/api.ts';
import { certManagerIn, CMCTL, scaleController } from '../../support/cert-manager.ts';
import { addProgram, runCommands } from '../../support/fixes.ts';
import { attempt, MAIN, until } from '../../support/process.ts';

addProgram('cmctl', CMCTL);

const injectedFrom = (source) => ({ metadata: { annotations: { 'cert-manager.io/inject-ca-from': source } } });

/** The scene's webhook, with its Secret and its caBundle from cert-manager. */
async function install(scene, spec = {}, source = `${scene.namespace}/serving`) {
  const theirs = certManagerIn(scene.namespace);
  await theirs.create('Issuer', 'self', { selfSigned: {} });
  const ca = { isCA: true, commonName: 'ca', secretName: 'ca', duration: '8760h', issuerRef: { name: 'self' } };
  await theirs.create('Certificate', 'ca', ca);
  await theirs.create('Issuer', 'ca', { ca: { secretName: 'ca' } });
  const serving = { secretName: 'hook-tls', dnsNames: [`hook.${scene.namespace}.svc`], issuerRef: { name: 'ca' } };
  await theirs.create('Certificate', 'serving', { ...serving, ...spec });
  await theirs.untilReady('serving');
  await Promise.all([scene.deploy(), scene.expose()]);
  await scene.register('', injectedFrom(source));
  return theirs;
}

const INCIDENTS = {
  // kubernetes-sigs/windows-gmsa#135
  async 'cert-manager has renewed the certificate, and the server never loads it'(scene) {
    const theirs = await install(scene, { duration: '20s' });
    await theirs.change('serving', { duration: '2160h' });
    return {
      fails: /has expired/,
      reason: 'Expired',
      advice: /renewed, and the pods have not loaded/,
      keeps: scene.bundle,
    };
  },

  // Azure/azure-service-operator#3082
  async 'the annotation names a namespace that is fixed in the manifest'(scene) {
    await install(scene, {}, 'operator-system/serving');
    return {
      fails: /unknown authority/,
      reason: 'BundleMissing',
      advice: /names Certificate operator-system\/serving, but/,
    };
  },

  async "a Certificate lacks the Service's name"(scene) {
    await install(scene, { dnsNames: [`former.${scene.namespace}.svc`] });
    return { fails: /valid for former/, reason: 'NameMissing', advice: /to the Certificate's dnsNames/ };
  },

  async "the Issuer's Secret is gone, so the certificate expires"(scene) {
    const theirs = await install(scene, { duration: '20s' });
    await theirs.change('ca', { secretName: 'moved' });
    await scene.objects.delete('Secret', 'ca');
    async function byHand() {
      await theirs.change('serving', { duration: '2160h' });
      await theirs.change('ca', { secretName: 'ca' });
      await theirs.untilReady('serving');
      await runCommands([`kubectl rollout restart deployment/hook -n ${scene.namespace}`]);
    }
    return {
      fails: /has expired/,
      reason: 'Expired',
      advice: /(not ready|its issuer fails).*describe certificate/,
      byHand,
    };
  },
};

async function findingsOf({ target }, ...flags) {
  const { stdout } = await attempt(process.execPath, [MAIN, 'audit', target[1], '-o', 'json', ...flags]);
  return JSON.parse(stdout).entries[0].findings;
}

export function testIncidents() {
  for (const [name, setUp] of Object.entries(INCIDENTS)) test(name, (t) => judge(t, setUp));

  test('a sound webhook has no finding, and one that ends too soon is renewed by the commands', async (t) => {
    const scene = await Scene.create();
    t.after(() => scene.remove());
    await install(scene);
    await scene.untilRequests(1, /^$/, 'pass');
    assert.deepEqual(await findingsOf(scene), []);

    const certificate = async () => decode((await scene.objects.get('Secret', 'hook-tls')).data['tls.crt']);
    const first = new X509Certificate(await certificate());
    const [{ reason, commands }] = await findingsOf(scene, '--expires-within=100d');
    assert.deepEqual([reason, commands[0]], ['Expiring', `cmctl renew -n ${scene.namespace} serving`]);
    await runCommands(commands);
    assert.notEqual(new X509Certificate(await certificate()).serialNumber, first.serialNumber);
    await scene.untilRequests(10, /^$/, 'pass');
  });
}

/** It runs alone, since it stops the controller for everyone. */
export function testStoppedController() {
  test("cert-manager's controller has stopped, and its Certificate still says that it is ready", (t) =>
    judge(t, async (scene) => {
      const theirs = await install(scene, { duration: '20s' });
      await scaleController(0);
      async function byHand() {
        await theirs.change('serving', { duration: '2160h' });
        await scaleController(1);
        await until(
          'a renewal',
          async () => Date.parse((await theirs.get('serving')).status.notAfter) > Date.now() + 1e9,
        );
        await runCommands([`kubectl rollout restart deployment/hook -n ${scene.namespace}`]);
      }
      return {
        fails: /has expired/,
        reason: 'Expired',
        advice: /overdue, so cert-manager's controller does not run/,
        byHand,
      };
    }));
}
