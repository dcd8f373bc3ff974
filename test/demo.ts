import assert from 'node:assert/strict';
import { join } from 'node:path';
import { CHART, IMAGE, IMAGE_NAME } from './support/charts.ts';
import { withDeliveryHeld } from './support/kubelet.ts';
import { certificateOf } from './support/pki.ts';
import { startProbe, tryAdmission } from './support/probe.ts';
import { attempt, MAIN, ROOT } from './support/process.ts';
import { api, Release } from './support/release.ts';

const release = await Release.create(undefined, 'helm4', 'demo');
Object.assign(release, { chart: CHART, baseValues: [{ image: IMAGE, webhook: { args: ['--no-keep-alive'] } }] });
const fingerprint = async () =>
  certificateOf(await release.objects.get('Secret', 'demo-webhook-certs-tls')).fingerprint256;
const heading = (text) => console.log(`\n== ${text}\n`);

heading('helm install demo ./chart');
console.log((await release.install()).stdout.trim());
const before = await fingerprint();

heading('A request through the example webhook, which fails closed');
const { outcome } = await tryAdmission(api, release.probeNamespace);
console.log(`It was ${outcome}. The certificate is ${before}`);
assert.equal(outcome, 'admitted');

heading('helm upgrade demo ./chart, with 20 requests a second, each on a new connection');
const probe = startProbe(api, release.probeNamespace);
await release.upgrade();
const { admitted, refused } = await probe.finish();
const after = await fingerprint();
console.log(
  `${admitted.length} admitted, ${refused.length} refused. The certificate is ${after === before ? 'unchanged' : `now ${after}`}.`,
);
assert.deepEqual([refused, after], [[], before]);

heading('Beside it, a chart that uses genCA: helm install legacy, then helm upgrade legacy');
const legacy = await Release.create(undefined, 'helm4', 'legacy');
Object.assign(legacy, { chart: join(ROOT, 'test/bench/baseline'), baseValues: [{ image: IMAGE_NAME }] });
await legacy.install({}, ['--wait']);
await legacy.untilOutcome('admitted');
// Its pods would get the new Secret after a minute or so, and most servers would never load it.
await withDeliveryHeld(await legacy.objects.list('Pod'), async () => {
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
});
