import assert from 'node:assert/strict';
import { join } from 'node:path';
import { VALIDATING } from './support/api.ts';
import { CHART, IMAGE, IMAGE_NAME } from './support/charts.ts';
import { printedCommands, runCommands } from './support/fixes.ts';
import { withDeliveryHeld } from './support/kubelet.ts';
import { certificateOf } from './support/pki.ts';
import { startProbe, tryAdmission } from './support/probe.ts';
import { attempt, MAIN, ROOT, run } from './support/process.ts';
import { api, Release } from './support/release.ts';

const release = await Release.create(undefined, 'helm4', 'demo');
Object.assign(release, { chart: CHART, baseValues: [{ image: IMAGE, webhook: { args: ['--no-keep-alive'] } }] });
const fingerprint = async () =>
  certificateOf(await release.objects.get('Secret', 'demo-webhook-certs-tls')).fingerprint256;
const heading = (text) => console.log(`\n== ${text}\n`);

async function underLoad({ probeNamespace }, action) {
  const probe = startProbe(api, probeNamespace);
  await action();
  const { admitted, refused, unchecked } = await probe.finish();
  const absent = unchecked.length > 0 ? `, ${unchecked.length} sent while there was no configuration` : '';
  console.log(`${admitted.length} admitted, ${refused.length} refused${absent}.`);
  assert.deepEqual(refused, []);
}

async function showUpgradeFromLastRelease() {
  const { RELEASED } = await import('./support/released.ts');
  const { chart, image, name } = RELEASED.at(-1);
  const older = await Release.alone(undefined, 'helm4');
  heading(`Another release, installed by ${name}: helm upgrade to this version`);
  await Object.assign(older, { chart }).install({ image }, ['--wait']);
  await underLoad(older, () => Object.assign(older, { chart: CHART }).upgrade({}, ['--wait']));
  heading('webhook-certs rotate --ca');
  await underLoad(older, () => older.cli(['rotate', '--ca']));
  heading(`helm rollback to ${name}`);
  await underLoad(older, () => older.helm(['rollback', older.name, '1', '--wait']));
  await older.remove();
}

heading('helm install demo ./chart');
console.log((await release.install()).stdout.trim());
const before = await fingerprint();

heading('A request through the example webhook, which fails closed');
const { outcome } = await tryAdmission(api, release.probeNamespace);
console.log(`It was ${outcome}. The certificate is ${before}`);
assert.equal(outcome, 'admitted');

heading('helm upgrade demo ./chart, with 20 requests a second, each on a new connection');
await underLoad(release, release.upgrade);
assert.equal(await fingerprint(), before);
console.log('The certificate is unchanged.');

heading('kubectl delete the webhook configuration, and apply it again with no caBundle, under the same load');
const { stdout: manifest } = await release.helm(['get', 'manifest', 'demo']);
const input = manifest.split(/^---$/m).find((document) => document.includes(`\nkind: ${VALIDATING}`));
await underLoad(release, async () => {
  for (const verb of ['delete', 'apply'])
    console.log((await run('kubectl', [verb, '-f', '-'], { input })).stdout.trim());
});

if ((await attempt(join(ROOT, 'test/released/build'), ['--check'])).code === 0) await showUpgradeFromLastRelease();
else heading('The upgrade from the last release is left out, since this copy has no git history to build that from');

heading('Beside it, a chart that uses genCA: helm install legacy, then helm upgrade legacy');
const legacy = await Release.create(undefined, 'helm4', 'legacy');
Object.assign(legacy, { chart: join(ROOT, 'test/bench/baseline'), baseValues: [{ image: IMAGE_NAME }] });
await legacy.install({}, ['--wait']);
await legacy.untilOutcome('admitted');
// Its pods would get the new Secret after a minute or so, and most servers would never load it.
const report = await withDeliveryHeld(await legacy.objects.list('Pod'), async () => {
  await legacy.upgrade();
  await legacy.untilOutcome('refused');
  console.log(
    `Helm reported success, and a request now gets: ${(await tryAdmission(api, legacy.probeNamespace)).message}`,
  );

  heading('webhook-certs audit');
  const { code, stdout, output } = await attempt(process.execPath, [MAIN, 'audit']);
  console.log(stdout);
  assert.equal(code, 1, output);
  assert.match(stdout, /^error +Validating +legacy .* helm .* Untrusted$/m);
  assert.match(stdout, /^ok +Validating +demo\S* .* webhook-certs /m);
  return stdout;
});

heading('The commands that it printed');
console.log((await runCommands(printedCommands(report))).trim());

heading('The same request again');
await legacy.untilOutcome('admitted');
console.log('It was admitted.');
