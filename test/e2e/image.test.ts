// The files of the image that test/cluster/build-image builds, with its registry as the build argument.
import { join } from 'node:path';
import { test } from 'node:test';
import { IMAGE, IMAGE_NAME } from '../support/charts.ts';
import { renderShape } from '../support/convert.ts';
import { run, temporaryFolder } from '../support/process.ts';
import { assertImageFrom, assertLicences } from '../support/shipped.ts';

const images = (...args) => run('ctr', ['--namespace', 'k8s.io', 'images', ...args]);

test('the image has the licences, and its convert names the registry that it was built for', async (t) => {
  const root = temporaryFolder();
  await images('mount', IMAGE_NAME, root);
  t.after(() => images('unmount', '--rm', root));
  const app = join(root, 'app');
  assertLicences(app, app);

  // The image has no Helm, so its program runs beside one, as in examples/argo-cd/convert.
  const options = { input: await renderShape({}), env: { HELM_BIN: 'helm4' } };
  const { stdout } = await run(process.execPath, [join(app, 'main.js'), 'convert'], options);
  assertImageFrom(IMAGE.registry, stdout);
});
